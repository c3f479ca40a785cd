package descendants

import (
	"maps"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// markingDelay is the time from the start of a child to the last search for
// descendants that were forked before it was marked.
const markingDelay = 100 * time.Millisecond

// A Tracker covers the descendants of one child. Any goroutine may call its methods.
type Tracker struct {
	watchdog *watchdog

	mu           sync.Mutex
	search       search
	markingTimer *time.Timer
	// searchEnded is set when the child is about to be reaped, or no process is left that could fork.
	searchEnded bool
}

// startMutex keeps one child from inheriting the marker of another.
var startMutex sync.Mutex

// Start starts cmd, which must be configured to lead a new session.
func Start(cmd *exec.Cmd, config Config) (_ *Tracker, err error) {
	startMutex.Lock()
	unlockStart := sync.OnceFunc(startMutex.Unlock)
	defer unlockStart()
	t := &Tracker{search: search{scope: config.Scope}}
	startTime := time.Now()
	if config.Scope == ScopeAll {
		err = t.startMarked(cmd, config)
	} else {
		err = cmd.Start()
	}
	if unlockStart(); err != nil {
		t.Release()
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.search.leader, t.search.start = cmd.Process.Pid, pidCursor{cmd.Process.Pid, startTime}
	if t.search.markingPending {
		// The child has been running since its exec. The first search marks what it has
		// forked, and the second what it was forking at the moment that it was marked.
		t.search.update()
		t.search.markingDeadline = computeStartTime(markingDelay)
		t.markingTimer = time.AfterFunc(markingDelay, t.finishMarking)
	}
	return t, nil
}

func (t *Tracker) startMarked(cmd *exec.Cmd, config Config) (err error) {
	marker, exclusive := newMarker(), isExclusive.Load()
	if !exclusive {
		t.search.provisional = newProvisionalMarker(marker)
	}
	if t.search.provisional != nil {
		marker.hostValue = t.search.provisional.value
	}
	if t.search.marker = marker; config.Watchdog && hasOwnProcfs() {
		if t.watchdog, err = startWatchdog(marker); err != nil {
			return err
		}
	}
	// Limits belong to a whole process, so any process that the host starts meanwhile inherits this one.
	if exclusive && marker.mark(hostPID) {
		defer marker.unmark(hostPID)
		t.watchdog.reportMarked()
		return cmd.Start()
	}
	if provisional := t.search.provisional; provisional != nil && provisional.mark(hostPID) {
		defer provisional.unmark(hostPID)
	}
	environment := cmd.Env
	defer func() { cmd.Env = environment }()
	if environment == nil {
		cmd.Env = cmd.Environ()
	}
	cmd.Env = append(slices.Clip(cmd.Env), marker.formatEnvironmentEntry())
	if err := cmd.Start(); err != nil {
		return err
	}
	marker.mark(cmd.Process.Pid)
	t.search.markingPending = true
	return nil
}

func (t *Tracker) finishMarking() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.searchEnded {
		t.search.marker.mark(t.search.leader) // the first attempt fails if the child was inside its own Start
		t.search.update()
		t.search.markingPending = false
		t.watchdog.reportMarked()
	}
}

// Terminate sends SIGTERM once to the child and each descendant, and then SIGCONT,
// since a stopped process cannot handle it. The child must be unreaped.
func (t *Tracker) Terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.searchEnded {
		t.search.update() // before any parent exits
	}
	signalGroup(t.search.leader, syscall.SIGTERM)
	signalGroup(t.search.leader, syscall.SIGCONT)
	for _, descendant := range t.search.found {
		descendant.sendSignals(t.search.leader, syscall.SIGTERM, syscall.SIGCONT)
	}
}

// Kill sends SIGKILL to the child and each descendant. The child must be unreaped.
func (t *Tracker) Kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.searchEnded {
		t.search.update() // before any parent exits
		defer t.search.killAll()
	}
	signalGroup(t.search.leader, syscall.SIGKILL)
}

// HasSurvivors reports whether a descendant that the host may signal is running.
// The child must have exited.
func (t *Tracker) HasSurvivors() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for pid, descendant := range t.search.found {
		if descendant.isRunning() {
			return true
		}
		delete(t.search.found, pid)
	}
	if t.searchEnded {
		return false
	}
	added, complete := t.search.update()
	t.searchEnded = complete && len(added) == 0
	return len(added) > 0
}

// List returns the running descendants that the host may signal, in order of pid.
func (t *Tracker) List() (running []Descendant) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.searchEnded {
		t.search.update()
	}
	for _, pid := range slices.Sorted(maps.Keys(t.search.found)) {
		if command := readCommandLine(pid); t.search.found[pid].isRunning() {
			running = append(running, Descendant{pid, command})
		}
	}
	return running
}

// Release ends the search and the watchdog. Call it before the child is reaped.
// From then on, HasSurvivors covers only the descendants that have been found.
func (t *Tracker) Release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.searchEnded = true; t.markingTimer != nil {
		t.markingTimer.Stop()
	}
	t.watchdog.stop()
	t.watchdog = nil
}
