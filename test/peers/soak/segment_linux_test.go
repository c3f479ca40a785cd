package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/internal/proxy"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/segment"
)

func TestSegment(t *testing.T) { newSoak(t, "report").runAndReport(t, runDirectTrial, runHookedTrial) }

// A scriptSegment is a segment, and its output and status if no fault is injected.
type scriptSegment struct {
	source, stdout, stderr string
	status                 int
}

// A script has at least two segments, so that it is tracked.
type script []scriptSegment

func (r randomSource) drawScript(maxSegmentLines int, extras ...scriptSegment) (s script) {
	for lines := 0; len(s) < 2 || len(s) < 7 && !r.drawOneIn(4); {
		n := min(r.drawUpTo(maxSegmentLines), maxLines-lines)
		command, output := buildSeqCommand(lines, n)
		lines += n
		s = append(s, pickItem(r, append([]scriptSegment{
			{source: command, stdout: output}, {source: command, stdout: output}, {source: command + " >&2", stderr: output},
			{source: "(exit 3)", status: 3}, {source: "sleep 0.02"}, {source: "sleep 0.1 &"},
		}, extras...)...))
	}
	return append(s, pickItem(r, scriptSegment{source: ":"}, scriptSegment{source: "exit 4", status: 4}, scriptSegment{source: `kill -KILL "$$"`, status: 137}))
}

func (s script) String() string {
	return s.joinSegments(func(p scriptSegment) string { return p.source + "\n" })
}
func (s script) getStdout() string {
	return s.joinSegments(func(p scriptSegment) string { return p.stdout })
}
func (s script) getStderr() string {
	return s.joinSegments(func(p scriptSegment) string { return p.stderr })
}
func (s script) getStatus() int { return s[len(s)-1].status }

func (s script) joinSegments(text func(scriptSegment) string) string {
	var all strings.Builder
	for _, p := range s {
		all.WriteString(text(p))
	}
	return all.String()
}

// A shellRun is one run of a script.
type shellRun struct {
	*trial
	script         script
	signalFault    signalFault
	cmd            *exec.Cmd
	stdout, stderr *stallingWriter
	listenerStall  stall
	state          string // of machine/report
}

func newShellRun(t *trial) *shellRun {
	s := &shellRun{trial: t, script: t.drawScript(pickItem(t.randomSource, 1000, 50_000, 700_000)), stdout: t.newStallingWriter(), stderr: t.newStallingWriter(), listenerStall: t.drawStall(20)}
	s.signalFault = t.drawSignalFault(0, 0, syscall.SIGSTOP, syscall.SIGSTOP, syscall.SIGKILL, syscall.SIGTERM)
	s.cmd = newBashCommand(s.script.String())
	s.cmd.Stdout, s.cmd.Stderr = s.stdout, s.stderr
	t.description = fmt.Sprintf("%q, %+v", s.script, s.signalFault)
	return s
}

// recordMessage writes a message to the trace as an accepted event, for verification against the spec.
func (s *shellRun) recordMessage(m segment.Message) {
	trace, index := s.traces["report"], machine.Fields{machine.Int("index", m.Index)}
	step := machine.Step{ID: s.id}
	switch m.Type {
	case segment.Hello:
		trace.Observe(s.ctx, machine.Step{ID: s.id, State: "awaiting-hello"})
		step.Event, step.With, s.state = "hello", machine.Fields{machine.Int("segments", len(m.Segments))}, "between"
	case segment.Begin:
		step.Event, step.With, s.state = "begin", index, "in-segment"
	case segment.Output:
		step.Event, step.With = "output", index
	case segment.End:
		step.Event, step.With, s.state = "end", index, "between"
	case segment.Lossy:
		step.Event = "lossy"
		s.incrementCount("lossy reports")
	case segment.Done:
		step.Event, s.state = "done", "finished"
	}
	step.State = s.state
	trace.Observe(s.ctx, step)
	s.listenerStall.consumeCount(1)
}

// checkKilledByFault reports whether the injected signal killed the shell. If not, it
// checks that the exit status is the script's.
func (s *shellRun) checkKilledByFault() bool {
	status := proxy.GetStatus(s.cmd.ProcessState)
	killed := s.signalFault.isFatal() && status == 128+int(s.signalFault.signal)
	if !killed && status != s.script.getStatus() {
		s.reportError("the shell ended with %v; stderr ends %q", s.cmd.ProcessState, s.stderr.String()[max(len(s.stderr.String())-200, 0):])
	}
	return killed
}

// assertReport checks report, and returns the segments that it shows as completed.
func (s *shellRun) assertReport(report *segment.Report, killed bool) (finished script) {
	for i, result := range report.Results {
		p := s.script[i]
		if nextBegan := i+1 < len(report.Results) && report.Results[i+1].Began; !nextBegan && (killed || report.Code == nil) {
			s.assertPrefix("the last segment's output", string(result.Output), p.stdout+p.stderr, 0)
			break
		}
		if finished = append(finished, p); result.Code == nil || *result.Code != p.status {
			s.reportError("segment %d does not have the status %d", i, p.status)
		}
		if report.Lossy {
			s.assertPrefix("a segment's output", string(result.Output), p.stdout+p.stderr, 0)
		} else {
			s.assertEqual("a segment's output", string(result.Output), p.stdout+p.stderr)
		}
	}
	// A signal may reach the shell proxy after Bash has exited.
	if code := report.Code; code != nil && *code != proxy.GetStatus(s.cmd.ProcessState) && (!killed || *code != s.script.getStatus()) {
		s.reportError("the report has the status %d, and the shell %v", *code, s.cmd.ProcessState)
	}
	return finished
}

func (s *shellRun) assertOutput(completed script) {
	s.assertPrefix("stdout", s.stdout.String(), s.script.getStdout(), len(completed.getStdout()))
	s.assertPrefix("stderr", s.stderr.String(), s.script.getStderr(), len(completed.getStderr()))
}

func (s *shellRun) requireExited(err error) {
	if _, ended := errors.AsType[*exec.ExitError](err); !ended {
		s.requireNoError(err)
	}
}

func runDirectTrial(t *trial) {
	s := newShellRun(t)
	started, err := segment.Start(s.cmd)
	t.requireNoError(err)
	t.goroutines.Go(func() { t.injectSignal(s.signalFault, s.cmd.Process) })
	report, err := started.Wait(s.recordMessage)
	s.requireExited(err)
	if report.Code == nil || len(report.Results) != len(s.script) {
		t.reportError("the report has no status, or only %d segments: %s", len(report.Results), report.Untracked)
	}
	s.assertOutput(s.assertReport(report, s.checkKilledByFault()))
}

func runHookedTrial(t *trial) {
	s := newShellRun(t)
	routerFault := pickItem(t.randomSource, "none", "declines", "answers late", "stops reading", "disconnects", "helper killed", "helper stalled", "helper stalled early")
	delay := t.drawDelay()
	lateDelay := 400*time.Millisecond + delay // close to the helper's timeout
	if routerFault == "helper killed" && s.signalFault.isFatal() {
		s.signalFault.signal = 0 // if both are killed, no process remains to relay output or clean up
	}
	t.description += fmt.Sprintf(", hooked, %s, %v", routerFault, delay)
	t.incrementCount("router: " + routerFault)

	var report *segment.Report
	var acceptErr error
	ended := make(chan struct{})
	self, err := os.Executable()
	t.requireNoError(err)
	router, err := segment.Listen(segment.HookConfig{Helper: []string{self, "hook"}}, func(call *segment.Call) {
		switch routerFault {
		case "declines":
			return
		case "answers late":
			t.sleepUnlessDone(lateDelay)
		case "helper stalled early":
			s.forEachHelper(func(helper signalTarget) { _ = helper.Signal(syscall.SIGSTOP) })
			t.goroutines.Go(func() {
				t.sleepUnlessDone(lateDelay)
				s.forEachHelper(func(helper signalTarget) { _ = helper.Signal(syscall.SIGCONT) })
			})
		}
		report, acceptErr = call.Accept(func(m segment.Message) {
			if s.recordMessage(m); m.Type != segment.Begin || m.Index > 0 {
				return
			}
			switch routerFault {
			case "stops reading":
				<-ended
			case "helper killed":
				t.goroutines.Go(func() {
					s.forEachHelper(func(target signalTarget) { t.injectSignal(signalFault{syscall.SIGKILL, delay / 4, 0}, target) })
				})
			case "helper stalled":
				t.goroutines.Go(func() {
					s.forEachHelper(func(target signalTarget) { t.injectSignal(signalFault{syscall.SIGSTOP, delay / 4, delay}, target) })
				})
			}
		})
	})
	t.requireNoError(err)
	if routerFault == "disconnects" {
		t.runAfterDelay(delay, func() {
			now, cancel := context.WithCancel(t.ctx)
			cancel()
			_ = router.Close(now) // the second Close is checked
		})
	}
	s.cmd.Env = append(append(os.Environ(), router.Env()...), "ORDAIN_THREAD="+t.id)
	t.requireNoError(s.cmd.Start())
	t.goroutines.Go(func() { t.injectSignal(s.signalFault, s.cmd.Process) })
	s.requireExited(s.cmd.Wait())
	close(ended)
	t.mustRunWithTimeout(10*time.Second, "the router's Close", func() { err = router.Close(t.ctx) })
	t.requireNoError(err)

	killed, completed := s.checkKilledByFault(), script{}
	switch {
	case report == nil || report.Untracked != "":
		t.incrementCount("hooked, untracked")
	case acceptErr != nil && !killed && routerFault != "disconnects" && routerFault != "helper killed":
		t.reportError("Accept: %v", acceptErr)
	default:
		t.incrementCount("hooked, tracked")
		completed = s.assertReport(report, killed)
	}
	switch {
	case routerFault == "helper killed":
		const oneRead = 128 << 10
		t.assertEqualExceptGap("stdout", s.stdout.String(), s.script.getStdout(), oneRead)
		t.assertEqualExceptGap("stderr", s.stderr.String(), s.script.getStderr(), oneRead)
	case killed:
		s.assertOutput(completed)
	default:
		s.assertOutput(s.script)
	}
}

func (s *shellRun) forEachHelper(callback func(signalTarget)) {
	s.forEachDescendant(func(p process) bool {
		return strings.Contains(p.readProcFile("cmdline"), "\x00hook\x00report\x00") && p.hasVariable("ORDAIN_THREAD="+s.id)
	}, callback)
}
