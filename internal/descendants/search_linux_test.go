package descendants

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// These tests send no signal. Each process exits when its descriptor 3 reaches EOF, at the end of the test.

// memberScript prints its pid and waits for that EOF.
const memberScript = `sh -c 'echo $$; read line <&3'`

type fixture struct {
	*Tracker
	output *bufio.Reader
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startScript(t *testing.T, script string, start func(*exec.Cmd) error) *bufio.Reader {
	t.Helper()
	lifetimeReader, lifetimeWriter, err := os.Pipe()
	requireNoError(t, err)
	defer lifetimeReader.Close()
	cmd := exec.Command("bash", "-c", script+"\nread line <&3")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{lifetimeReader}, &syscall.SysProcAttr{Setsid: true}
	stdout, err := cmd.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, start(cmd))
	t.Cleanup(func() {
		lifetimeWriter.Close()
		_ = cmd.Wait() // read fails at EOF
	})
	return bufio.NewReader(stdout)
}

func startTracked(t *testing.T, script string, config Config) (f fixture) {
	t.Helper()
	f.output = startScript(t, script, func(cmd *exec.Cmd) (err error) {
		f.Tracker, err = Start(cmd, config)
		return err
	})
	t.Cleanup(f.Release)
	return f
}

func declareExclusive(t *testing.T) {
	DeclareExclusive()
	t.Cleanup(func() { isExclusive.Store(false) })
}

func readPID(t *testing.T, output *bufio.Reader) (pid int) {
	t.Helper()
	_, err := fmt.Fscanln(output, &pid)
	requireNoError(t, err)
	return pid
}

// assertFound retries while intermediate processes of the script are still exiting.
func (f fixture) assertFound(t *testing.T, expected ...int) {
	t.Helper()
	slices.Sort(expected)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		f.mu.Lock()
		f.search.update()
		found := slices.Sorted(maps.Keys(f.search.found))
		f.mu.Unlock()
		if slices.Equal(found, expected) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("found the pids %v, expected %v", found, expected)
		}
	}
}

func TestSearchFindsExactlyTheDescendantsInScope(t *testing.T) {
	const script = memberScript + " &\nset -m; " + memberScript + " & set +m\n(setsid " + memberScript + " &)"
	startScript(t, script, (*exec.Cmd).Start)
	startTracked(t, script, Config{})
	for scope, expectedCount := range map[Scope]int{ScopeGroup: 1, ScopeSession: 2, ScopeAll: 3} {
		f := startTracked(t, script, Config{Scope: scope})
		var expected []int
		for range 3 {
			pid := readPID(t, f.output)
			group, _ := unix.Getpgid(pid)
			session, _ := unix.Getsid(pid)
			if scope == ScopeAll || scope == ScopeSession && session == f.search.leader || group == f.search.leader {
				expected = append(expected, pid)
			}
		}
		if f.assertFound(t, expected...); len(expected) != expectedCount {
			t.Errorf("scope %d has %d processes, expected %d", scope, len(expected), expectedCount)
		}
		// Without a cursor, the search lists /proc.
		f.mu.Lock()
		f.search.start, f.search.found = pidCursor{}, nil
		f.mu.Unlock()
		f.assertFound(t, expected...)
	}
}

func TestSearchFindsDaemonWithoutEnvironment(t *testing.T) {
	declareExclusive(t)
	f := startTracked(t, "(env -i setsid "+memberScript+" &)", Config{})
	f.assertFound(t, readPID(t, f.output))
	if hostMarker := newMarker(); hostMarker.hostValue != f.search.marker.hostValue || hostMarker.limitIndex != f.search.marker.limitIndex {
		t.Errorf("the host's limit changed: marker %v follows %v", hostMarker, f.search.marker)
	}
}

func TestSearchFindsUnmarkedChildOfDescendant(t *testing.T) {
	declareExclusive(t)
	f := startTracked(t, "(ulimit -S -x hard -m hard -R hard; exec env -i setsid "+memberScript+") &", Config{})
	f.assertFound(t, readPID(t, f.output))
}

func TestSearchMarksDaemonThatDetachedBeforeMarking(t *testing.T) {
	marker := newMarker()
	output := startScript(t, "(env "+marker.formatEnvironmentEntry()+" setsid "+memberScript+" &)", (*exec.Cmd).Start)
	pid := readPID(t, output)
	f := fixture{Tracker: &Tracker{search: search{marker: marker}}}
	f.assertFound(t)
	f.search.markingPending, f.search.markingDeadline = true, 1
	f.assertFound(t)
	f.search.markingDeadline = computeStartTime(0)
	f.assertFound(t, pid)
	if limit, _ := marker.readLimit(pid); limit != marker.value {
		t.Errorf("the limit is %d, expected %d", limit, marker.value)
	}
}

func TestProvisionalMarkerIdentifiesDaemonUnlessShared(t *testing.T) {
	const daemonScript = "(env -i setsid " + memberScript + " &)"
	for name, test := range map[string]struct {
		// runSibling runs while the host has the provisional marker.
		runSibling func(t *testing.T)
		isFound    bool
	}{
		"no sibling":      {func(*testing.T) {}, true},
		"running sibling": {func(t *testing.T) { readPID(t, startScript(t, daemonScript, (*exec.Cmd).Start)) }, false},
		"reaped sibling":  {func(t *testing.T) { requireNoError(t, exec.Command("true").Run()) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			earlierChild := exec.Command("true")
			requireNoError(t, earlierChild.Start())
			final := newMarker()
			provisional := newProvisionalMarker(final)
			if provisional == nil || !provisional.mark(hostPID) {
				t.Skip("the limits do not allow a marker")
			}
			defer provisional.unmark(hostPID)
			final.hostValue = provisional.value
			f := fixture{Tracker: &Tracker{search: search{marker: final, provisional: provisional, markingPending: true}}}
			daemon := readPID(t, startScript(t, daemonScript, func(cmd *exec.Cmd) error {
				if err := cmd.Start(); err != nil {
					return err
				}
				f.search.leader = cmd.Process.Pid
				return nil
			}))
			test.runSibling(t)
			provisional.unmark(hostPID)
			Reap(earlierChild)
			if isFound := f.search.isDescendant(daemon); isFound != test.isFound {
				t.Errorf("isDescendant is %v for the daemon, expected %v", isFound, test.isFound)
			}
		})
	}
}

func TestStartCoversDaemonWithoutEnvironmentAndRestoresHostLimit(t *testing.T) {
	before := newMarker()
	f := startTracked(t, "(env -i setsid "+memberScript+" &)", Config{})
	f.assertFound(t, readPID(t, f.output))
	if after := newMarker(); after.hostValue != before.hostValue || after.limitIndex != before.limitIndex {
		t.Errorf("the host's limit changed: marker %v follows %v", after, before)
	}
}

func TestSearchIgnoresCopiedEnvironment(t *testing.T) {
	marker := newMarker()
	output := startScript(t, "setsid "+memberScript+" & echo $$", func(cmd *exec.Cmd) error {
		cmd.Env = append(os.Environ(), marker.formatEnvironmentEntry())
		return cmd.Start()
	})
	readPID(t, output)
	readPID(t, output)
	fixture{Tracker: &Tracker{search: search{marker: marker, markingPending: true}}}.assertFound(t)
}

func TestSearchWithoutLeaderOrMarkerFindsNothing(t *testing.T) {
	readPID(t, startScript(t, "ulimit -S -x 0; "+memberScript, (*exec.Cmd).Start))
	for _, scope := range []Scope{ScopeAll, ScopeSession, ScopeGroup} {
		fixture{Tracker: &Tracker{search: search{scope: scope, markingPending: true}}}.assertFound(t)
	}
}

func TestSearchIgnoresMarkedHostAndItsChildren(t *testing.T) {
	readPID(t, startScript(t, memberScript, (*exec.Cmd).Start))
	marker := newMarker()
	if !marker.mark(hostPID) {
		t.Skip("the hard limits do not allow a marker")
	}
	defer marker.unmark(hostPID)
	fixture{Tracker: &Tracker{search: search{marker: marker}}}.assertFound(t)
}

func TestReusedPIDIsNotTheSameProcess(t *testing.T) {
	self, ok := readStatus(os.Getpid())
	if !ok || !self.isRunning() || self.parent != os.Getppid() || self.group != unix.Getpgrp() {
		t.Fatalf("the status of this process is %+v", self)
	}
	if predecessor := (process{self.pid, self.startTime - 1}); predecessor.isRunning() {
		t.Error("a process with the same pid and an earlier start time is reported as running")
	}
}

func TestCursorRangeIsRejectedIfPIDsMayHaveWrapped(t *testing.T) {
	now := time.Now()
	for name, start := range map[string]pidCursor{"unknown": {}, "wrapped": {2000, now}, "expired": {900, now.Add(-time.Hour)}} {
		if start.canEnumerateUntil(pidCursor{1000, now}) {
			t.Errorf("the range from the %s cursor is accepted", name)
		}
	}
}

func TestParseMarkerRejectsOrdinaryLimits(t *testing.T) {
	expected := newMarker()
	if parsed, err := parseMarker(expected.String()); parsed != expected || err != nil {
		t.Errorf("got %v and %v, expected %v", parsed, err, expected)
	}
	for _, invalid := range []marker{{value: unix.RLIM_INFINITY}, {value: 1024}, {limitIndex: len(markerLimits), value: expected.value}} {
		if _, err := parseMarker(invalid.String()); err == nil {
			t.Errorf("marker %v is accepted", invalid)
		}
	}
}
