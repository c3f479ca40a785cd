//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"
)

// A runProcess is `ordain run` with a shell script, with its stdin held open.
type runProcess struct {
	*testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	stderr io.Reader
	lines  *bufio.Reader
}

func startRun(t *testing.T, script string, flags ...string) runProcess {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	args := slices.Concat([]string{"run", "--grace=1h", "--restarts=1"}, flags, []string{"sh", "-c", script})
	r := runProcess{T: t, cmd: exec.CommandContext(ctx, "ordain", args...)}
	var err error
	r.stdin, err = r.cmd.StdinPipe()
	r.requireNoError(err)
	r.stdout, err = r.cmd.StdoutPipe()
	r.requireNoError(err)
	r.stderr, err = r.cmd.StderrPipe()
	r.requireNoError(err)
	r.lines = bufio.NewReader(r.stdout)
	r.requireNoError(r.cmd.Start())
	return r
}

func (r runProcess) requireNoError(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r runProcess) assertLine(expected string) {
	r.Helper()
	if actual, err := r.lines.ReadString('\n'); actual != expected+"\n" {
		r.Fatalf("read %q, %v; expected %q", actual, err, expected)
	}
}

func (r runProcess) assertStatus(expected int) {
	r.Helper()
	if err := r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != expected {
		r.Fatalf("ended with %v, expected status %d", err, expected)
	}
}

func TestRunShutsDownOnSignal(t *testing.T) {
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			if sig == syscall.SIGHUP && signal.Ignored(sig) {
				t.Skip("ordain would inherit that SIGHUP is ignored")
			}
			r := startRun(t, "echo up; cat; echo bye; exit 4")
			r.assertLine("up")
			r.requireNoError(r.cmd.Process.Signal(sig))
			r.assertLine("bye")
			if rest, _ := io.ReadAll(r.lines); len(rest) > 0 {
				t.Errorf("it was restarted, and wrote %q", rest)
			}
			r.assertStatus(4)
		})
	}
}

func TestRunAbortsOnSecondSignal(t *testing.T) {
	r := startRun(t, "trap '' TERM; echo up; cat; echo eof; sleep 60")
	r.assertLine("up")
	r.requireNoError(r.cmd.Process.Signal(syscall.SIGTERM))
	r.assertLine("eof")
	r.requireNoError(r.cmd.Process.Signal(syscall.SIGINT))
	r.assertStatus(0)
}

func TestRunShutsDownWhenStdoutIsClosed(t *testing.T) {
	r := startRun(t, "cat && echo discarded && exit 4")
	r.requireNoError(r.stdout.Close())
	r.assertStatus(4)
}
