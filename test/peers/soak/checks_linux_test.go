package soak

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/segment"
)

// Each trial here has one injected fault, which the soak must detect.
func TestEachCheckCanFail(t *testing.T) {
	_, text := buildSeqCommand(0, 10)
	for name, c := range map[string]struct {
		expected, machine string
		injectFault       func(*testing.T, *trial)
	}{
		"process": {expected: "leaked: process", injectFault: func(_ *testing.T, t *trial) { t.requireNoError(newBashCommand("sleep 100 &").Run()) }},
		"zombie": {expected: "leaked: zombie", injectFault: func(test *testing.T, t *trial) {
			cmd := exec.Command("true")
			t.requireNoError(cmd.Start())
			test.Cleanup(func() { _ = cmd.Wait() })
			for unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
			}
		}},
		"descriptor": {expected: "leaked: descriptor", injectFault: func(test *testing.T, t *trial) {
			file, err := os.Open(os.DevNull)
			t.requireNoError(err)
			test.Cleanup(func() { file.Close() })
		}},
		"directory": {expected: "leaked: temporary file", injectFault: func(_ *testing.T, t *trial) { t.requireNoError(os.Mkdir(os.TempDir()+"/leaked", 0o700)) }},
		"goroutine": {expected: "TestEachCheckCanFail", injectFault: func(test *testing.T, _ *trial) { go func() { <-test.Context().Done() }() }},
		"hang": {expected: "did not return within", injectFault: func(_ *testing.T, t *trial) {
			t.runWithTimeout(time.Millisecond, "it", func() { <-t.ctx.Done() })
		}},
		"missing suffix": {expected: "stdout has 79 bytes", injectFault: func(_ *testing.T, t *trial) { t.assertEqual("stdout", text[:79], text) }},
		"missing middle": {expected: "at byte 14", injectFault: func(_ *testing.T, t *trial) { t.assertPrefix("stdout", text[:8]+text[16:], text, 0) }},
		"long gap":       {expected: "stdout has 64 bytes", injectFault: func(_ *testing.T, t *trial) { t.assertEqualExceptGap("stdout", text[16:], text, 8) }},
		"mismatched step": {expected: "the spec expects", machine: "child", injectFault: func(_ *testing.T, t *trial) {
			t.traces["child"].Observe(t.ctx, machine.Step{State: "starting", Actions: []string{"reap"}})
		}},
		"no steps": {expected: "ordain verify", machine: "loop", injectFault: func(*testing.T, *trial) {}},
		"messages out of order": {expected: "refuse", machine: "report", injectFault: func(_ *testing.T, t *trial) {
			s := newShellRun(t)
			s.recordMessage(segment.Message{Type: segment.Hello, Segments: []string{"a", "b"}})
			s.recordMessage(segment.Message{Type: segment.Begin})
			s.recordMessage(segment.Message{Type: segment.Output, Index: 1})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSoak(t, strings.Fields(c.machine)...)
			s.leakTimeout = 100 * time.Millisecond
			if failures := strings.Join(s.runTrials(0, 1, func(trial *trial) { c.injectFault(t, trial) }), "\n"); !strings.Contains(failures, c.expected) {
				t.Errorf("the failures do not contain %q:\n%s", c.expected, failures)
			}
		})
	}
}
