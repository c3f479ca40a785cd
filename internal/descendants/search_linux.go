package descendants

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A search accumulates the running descendants of one child. It sends no signal.
type search struct {
	scope  Scope
	marker marker
	// leader is the child's pid, which also names its group and session. It must be
	// unreaped. It is 0 in a watchdog, where that cannot be ensured.
	leader int
	// start precedes the creation of every descendant.
	start pidCursor
	// markingPending is true while a descendant may exist that was forked before the child was marked.
	markingPending bool
	// markingDeadline is the latest start time of such a descendant. It is 0 in a watchdog.
	markingDeadline uint64
	// provisional is the limit that such a descendant has inherited, or nil.
	provisional *provisionalMarker

	found map[int]process
}

// update removes the descendants that have exited, and adds and returns the new ones.
func (s *search) update() (added []process, complete bool) {
	if !hasOwnProcfs() {
		return nil, true
	}
	s.removeExited()
	candidateCount := 0
	complete = scanPIDs(s.start, func(pid int) {
		if candidateCount++; !s.isCandidate(pid) || !s.isDescendant(pid) {
			return
		}
		// The second test is between two reads of the identity, this one and the one before a signal.
		if current, ok := readStatus(pid); ok && !current.exited && !current.isThread && s.isDescendant(pid) && canSignal(pid) {
			added = append(added, s.add(current.process))
		}
	})
	if s.scope == ScopeAll && candidateCount > 0 {
		added = append(added, s.addChildren()...)
	}
	return added, complete
}

// addChildren finds descendants that have reset their limits, as su does, through their parents.
func (s *search) addChildren() (added []process) {
	parents := slices.Collect(maps.Values(s.found))
	if leader, ok := readStatus(s.leader); ok && !leader.exited {
		parents = append(parents, leader.process)
	}
	knownCount := len(parents)
	for index := 0; index < len(parents); index++ {
		parent := parents[index]
		for _, pid := range listChildren(parent.pid) {
			if !s.isCandidate(pid) {
				continue
			}
			if child, ok := readStatus(pid); ok && !child.exited && child.parent == parent.pid && parent.isRunning() && canSignal(pid) {
				parents = append(parents, s.add(child.process))
			}
		}
	}
	return parents[knownCount:]
}

// isCandidate excludes init and this process whatever their limits are, since their children would follow.
func (s *search) isCandidate(pid int) bool {
	_, found := s.found[pid]
	return !found && pid > 1 && pid != s.leader && pid != hostPID
}

var hostPID = os.Getpid()

func (s *search) add(p process) process {
	if s.found == nil {
		s.found = map[int]process{}
	}
	s.found[p.pid] = p
	if s.scope == ScopeAll {
		s.marker.mark(p.pid)
	}
	return p
}

func (s *search) removeExited() {
	maps.DeleteFunc(s.found, func(_ int, p process) bool { return !p.isRunning() })
}

func (s *search) isDescendant(pid int) bool {
	if s.scope == ScopeGroup {
		group, err := unix.Getpgid(pid)
		return err == nil && s.isLeader(group)
	}
	// A session can be entered only by fork, so all of its members descend from its leader.
	session, err := unix.Getsid(pid)
	switch {
	case err != nil:
		return false
	case s.isLeader(session):
		return true
	case s.scope == ScopeSession || !isMarkerValue(s.marker.value):
		return false
	}
	limit, ok := s.marker.readLimit(pid)
	if ok && s.markingPending && limit == s.marker.hostValue {
		return s.isUnmarkedOrphan(pid, session) || s.provisional.isExclusiveTo(s.leader)
	}
	return ok && limit == s.marker.value
}

// isLeader is false of 0, which is the ID of a group or session outside this pid namespace.
func (s *search) isLeader(id int) bool { return id != 0 && id == s.leader }

// isUnmarkedOrphan recognizes a daemon that detached before the child was marked. An
// environment can be copied to an unrelated process, so it alone is not sufficient.
func (s *search) isUnmarkedOrphan(pid, session int) bool {
	if hostSession, err := unix.Getsid(0); err != nil || session == hostSession {
		return false
	}
	current, ok := readStatus(pid)
	if !ok || current.exited || current.isThread || !canAdoptOrphans(current.parent) {
		return false
	}
	if s.markingDeadline != 0 && current.startTime > s.markingDeadline {
		return false
	}
	oldest, ok := readStatus(cmp.Or(s.leader, hostPID)) // a watchdog starts before the child
	return ok && current.startTime >= oldest.startTime && current.hasEnvironmentEntry(s.marker.formatEnvironmentEntry())
}

// canAdoptOrphans reports whether the orphans of the host's descendants may be reparented to pid.
func canAdoptOrphans(pid int) bool {
	if pid == 1 {
		return true
	}
	if pid == hostPID {
		return isSubreaper()
	}
	for ancestor := os.Getppid(); ancestor > 1; {
		if ancestor == pid {
			return true
		}
		current, _ := readStatus(ancestor) // a failure gives parent 0, which ends the loop
		ancestor = current.parent
	}
	return false
}

func isSubreaper() bool {
	var flag int32
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&flag)), 0)
	return errno == 0 && flag != 0
}

// killAll sends SIGKILL to the descendants found so far, and repeats the search
// until it finds no new one. A process cannot fork once SIGKILL is pending.
func (s *search) killAll() {
	const maxRoundCount = 1000
	targets := slices.Collect(maps.Values(s.found))
	for range maxRoundCount {
		for _, target := range targets {
			target.sendSignals(noGroup, unix.SIGKILL)
		}
		var complete bool
		if targets, complete = s.update(); len(targets) == 0 && complete {
			return
		}
	}
}

// noGroup is the ID of no process group.
const noGroup = -1
