//go:build unix

package segment

import (
	"cmp"
	"os/exec"
	"time"

	"github.com/ordain-go/ordain/internal/proxy"
)

// A Shell is a Bash that has been started and not yet waited for.
type Shell struct {
	tracker *scriptTracker
	host    *directHost
}

// Run runs cmd, which is any Bash command line, instead of cmd.Run, and returns the
// same error. The script may be the argument of -c or a file. The report is nil only
// if Bash did not start.
//
// If onMessage is not nil it receives each message as it occurs, on the caller's
// goroutine, and the script waits for it.
//
// Run returns when Bash exits, even if a background job holds its output. What
// that job writes later still reaches a Stdout or Stderr that is an [*os.File].
// For a pipe use [os.Pipe]: cmd.StdoutPipe is closed before the last output arrives.
func Run(cmd *exec.Cmd, onMessage func(Message)) (*Report, error) {
	shell, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	return shell.Wait(onMessage)
}

// Start is the first half of [Run], for a caller that needs cmd.Process. The
// script does not get past its first segment until Wait is called.
func Start(cmd *exec.Cmd) (*Shell, error) { return StartWith(cmd, startCommand) }

// A Launcher starts Bash instead of cmd.Start, for example in a sandbox. Its wait
// is called once, and returns the status: 128 plus the signal number for a fatal signal.
type Launcher func(cmd *exec.Cmd) (wait func() (status int, err error), err error)

func startCommand(cmd *exec.Cmd) (func() (int, error), error) {
	return func() (int, error) {
		err := cmd.Wait()
		return proxy.GetStatus(cmd.ProcessState), err
	}, cmd.Start()
}

// StartWith is [Start] for a caller that starts the process itself. While launcher
// runs, cmd has the rewritten script, and the pipes that receive its output.
func StartWith(cmd *exec.Cmd, launcher Launcher) (*Shell, error) {
	host := &directHost{cmd: cmd, launcher: launcher}
	t, err := newScriptTracker(cmd, instrumentCommand(cmd, nil), host)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(t.runUntilStarted(), host.err); err != nil {
		t.releaseResources()
		return nil, err
	}
	return &Shell{t, host}, nil
}

// Wait is the second half of [Run].
func (s *Shell) Wait(onMessage func(Message)) (*Report, error) {
	s.host.onMessage = onMessage
	if err := s.tracker.runUntilClosed(); err != nil {
		return &s.host.report, err
	}
	return &s.host.report, cmp.Or(s.host.err, s.host.process.err)
}

// A directHost runs Bash as a child of this process, and builds its report.
type directHost struct {
	cmd       *exec.Cmd
	launcher  Launcher
	process   *shellProcess
	report    Report
	onMessage func(Message)
	err       error // the first failure to start Bash, write its output or add a message
}

func (h *directHost) startShell(t *scriptTracker) (time.Time, error) {
	cmd, startTime := h.cmd, time.Now()
	args, env, stdout, stderr := cmd.Args, cmd.Env, cmd.Stdout, cmd.Stderr
	cmd.Args, cmd.Env, cmd.Stdout, cmd.Stderr = t.command.args, t.command.env, t.stdout, t.stderr
	h.process, h.err = startShellProcess(cmd, h.launcher, nil)
	cmd.Args, cmd.Env, cmd.Stdout, cmd.Stderr = args, env, stdout, stderr
	t.relay.closeWriters()
	return startTime, h.err
}

func (h *directHost) listExitFDs() []int { return []int{h.process.getExitFD()} }

func (h *directHost) readStatus() (status int, proxyKilled bool) {
	return h.process.waitForStatus(), false
}

func (h *directHost) sendMessage(m Message) {
	if err := h.report.Add(m); err != nil {
		h.err = cmp.Or(h.err, err)
	} else if h.onMessage != nil {
		h.onMessage(m)
	}
}

func (h *directHost) handleWriteError(_ Stream, err error) { h.err = cmp.Or(h.err, err) }

func (h *directHost) closeFiles() {
	if h.process != nil {
		h.process.exitReader.Close()
	}
}

// There is no router.

func (*directHost) offerScript(Message) bool { return true }
func (*directHost) disconnectRouter()        {}
