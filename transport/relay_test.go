//go:build linux || darwin

package transport_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/transport"
)

// newScriptRelay returns a relay of a shell script, whose steps are verified against
// the spec. The script runs in an empty directory, with its generation in $1.
func newScriptRelay(t *testing.T, script string, options ...transport.Option) *transport.Relay {
	dir, generation := t.TempDir(), -1
	return &transport.Relay{
		Supervisor: transport.Supervisor{
			Command: func(context.Context) *exec.Cmd {
				generation++
				return transport.Config{Command: "sh", Args: []string{"-c", script, "sh", fmt.Sprint(generation)}, Dir: dir}.Cmd()
			},
			SpawnOptions: options,
		},
		Stderr:   new(transport.LockedBuffer),
		Observer: machinetest.Record(t, machinetest.Load(t, "../machine/relay/relay.yaml")),
	}
}

func assertRelayOutcome(ctx context.Context, t *testing.T, r *transport.Relay, expected child.Outcome) transport.Exit {
	t.Helper()
	exit, err := r.Run(ctx)
	if err != nil || exit.Outcome != expected {
		t.Errorf("Run = %v, %v; expected %v", exit.Outcome, err, expected)
	}
	return exit
}

func assertRelayStderr(t *testing.T, r *transport.Relay, expectedLines ...string) {
	t.Helper()
	if actual, expected := fmt.Sprint(r.Stderr), strings.Join(append(expectedLines, ""), "\n"); actual != expected {
		t.Errorf("stderr = %q, expected %q", actual, expected)
	}
}

func generateRandomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

type relayWriterFunc func([]byte) (int, error)

func (f relayWriterFunc) Write(p []byte) (int, error) { return f(p) }

// A relayClient is the other end of a running relay's stdin and stdout.
type relayClient struct {
	*testing.T
	stdin, stdout *os.File
	lines         *bufio.Reader
	done          chan struct{}
	exit          transport.Exit
	err           error
}

func startRelay(t *testing.T, r *transport.Relay) *relayClient {
	stdinReader, stdinWriter := openTestPipe(t)
	stdoutReader, stdoutWriter := openTestPipe(t)
	_ = stdoutReader.SetReadDeadline(time.Now().Add(time.Minute))
	r.Stdin, r.Stdout = stdinReader, stdoutWriter
	c := &relayClient{T: t, stdin: stdinWriter, stdout: stdoutReader, lines: bufio.NewReader(stdoutReader), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.exit, c.err = r.Run(t.Context())
		_ = stdoutWriter.Close()
	}()
	t.Cleanup(func() { <-c.done })
	return c
}

func openTestPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

func (c *relayClient) sendInput(text string) {
	c.Helper()
	if _, err := c.stdin.WriteString(text); err != nil {
		c.Fatal(err)
	}
}

func (c *relayClient) assertLines(expectedLines ...string) {
	c.Helper()
	for _, expected := range expectedLines {
		if actual, err := c.lines.ReadString('\n'); actual != expected+"\n" {
			c.Fatalf("read %q, %v; expected %q", actual, err, expected)
		}
	}
}

// assertEOF waits for Run to return, and fails on any further output.
func (c *relayClient) assertEOF() {
	c.Helper()
	if rest, err := io.ReadAll(c.lines); len(rest) > 0 || err != nil {
		c.Fatalf("read %q, %v; expected EOF", rest, err)
	}
	<-c.done
}

func TestRelayDeliversAllInputToSlowProcess(t *testing.T) {
	t.Parallel()
	// The script outlasts the kill grace both before it reads and after the end of input.
	r := newScriptRelay(t, "sleep 1.2; cat; sleep 0.2; echo done >&2", transport.WithKillGrace(time.Millisecond))
	input := generateRandomBytes(1_000_000)
	var stdout bytes.Buffer
	r.Stdin, r.Stdout = bytes.NewReader(input), &stdout
	assertRelayOutcome(t.Context(), t, r, child.OutcomeClean)
	assertRelayStderr(t, r, "done")
	if !bytes.Equal(stdout.Bytes(), input) {
		t.Errorf("stdout (%d bytes) differs from the input (%d bytes)", stdout.Len(), len(input))
	}
}

func TestRelayDeliversToWritersBlockedUntilExit(t *testing.T) {
	published := make(chan struct{})
	blockUntilExit := func(w io.Writer) io.Writer {
		return relayWriterFunc(func(p []byte) (int, error) { <-published; return w.Write(p) })
	}
	r := newScriptRelay(t, "tee copy; cat copy >&2", transport.WithObserver(machine.ObserverFunc(func(_ context.Context, step machine.Step) {
		if !step.Refused && step.State == child.StatePublished.String() {
			close(published)
		}
	})))
	input := generateRandomBytes(8 << 20)
	var stdout, stderr bytes.Buffer
	r.Stdin, r.Stdout, r.Stderr = bytes.NewReader(input), blockUntilExit(&stdout), blockUntilExit(&stderr)
	assertRelayOutcome(t.Context(), t, r, child.OutcomeClean)
	if !bytes.Equal(stdout.Bytes(), input) || !bytes.Equal(stderr.Bytes(), input) {
		t.Errorf("stdout (%d bytes) or stderr (%d) differs from the input (%d)", stdout.Len(), stderr.Len(), len(input))
	}
}

func TestRelayWithGraceTerminatesProcessThatReadsNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		stdin  io.Reader
	}{
		"never reads":     {"sleep 60", bytes.NewReader(generateRandomBytes(2 << 20))},
		"closes stdin":    {"exec sleep 60 <&-", bytes.NewReader(generateRandomBytes(2 << 20))},
		"unbounded input": {"sleep 60", rand.NewChaCha8([32]byte{})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newScriptRelay(t, c.script)
			r.Stdin, r.Grace = c.stdin, time.Millisecond
			assertRelayOutcome(t.Context(), t, r, child.OutcomeTerminated)
			assertRelayStderr(t, r,
				"no input was read for 1s; closing the stdin of sh before the end of input",
				"no input was read for 1s; terminated sh, which was still running")
		})
	}
}

func TestRelayReportsCancellation(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	r := newScriptRelay(t, "echo up; sleep 60", transport.WithKillGrace(time.Millisecond))
	r.Stdin, _ = openTestPipe(t)
	r.Stdout = relayWriterFunc(func(p []byte) (int, error) { cancel(errors.New("host shutdown")); return len(p), nil })
	assertRelayOutcome(ctx, t, r, child.OutcomeTerminated)
	assertRelayStderr(t, r,
		"host shutdown; closing the stdin of sh before the end of input",
		"host shutdown; terminated sh, which was still running")
}

func TestRelayDetectsClosedReaderWithoutOutput(t *testing.T) {
	r := newScriptRelay(t, "cat >/dev/null")
	c := startRelay(t, r)
	_ = c.stdout.Close()
	if <-c.done; c.err != nil {
		t.Error(c.err)
	}
	assertRelayStderr(t, r, "the reader of stdout has closed; closing the stdin of sh before the end of input")
}

func TestRelayAbortsWhileWriterIsBlocked(t *testing.T) {
	r := newScriptRelay(t, "echo up; sleep 60", transport.WithKillGrace(time.Hour))
	abort := make(chan struct{})
	r.Abort, r.Stdout = abort, relayWriterFunc(func([]byte) (int, error) {
		close(abort)
		<-t.Context().Done()
		return 0, io.ErrClosedPipe
	})
	assertRelayOutcome(t.Context(), t, r, child.OutcomeTerminated)
}

func TestRelayReturnsReadErrorAfterRelayingEarlierInput(t *testing.T) {
	r, readErr := newScriptRelay(t, "cat"), errors.New("I/O error")
	var stdout bytes.Buffer
	r.Stdin, r.Stdout = io.MultiReader(strings.NewReader("partial"), iotest.ErrReader(readErr)), &stdout
	if _, err := r.Run(t.Context()); !errors.Is(err, readErr) || stdout.String() != "partial" {
		t.Errorf("Run = %v, with output %q", err, &stdout)
	}
}

func TestRelayGivesUnwrittenInputToNextProcess(t *testing.T) {
	r := newScriptRelay(t, `test "$1" = 0 && exit 1; exec cat`)
	stdinReader, stdinWriter := io.Pipe()
	var stdout bytes.Buffer
	r.Stdin, r.Stdout, r.Supervisor.MaxRestarts = stdinReader, &stdout, 1
	r.Supervisor.OnRestart = func(int, error) {
		_, _ = io.WriteString(stdinWriter, "during the restart")
		_ = stdinWriter.Close()
	}
	if exit := assertRelayOutcome(t.Context(), t, r, child.OutcomeClean); exit.Generation != 1 || stdout.String() != "during the restart" {
		t.Errorf("generation %d wrote %q", exit.Generation, &stdout)
	}
}

func TestRelayEndsBackoffAtEndOfInput(t *testing.T) {
	r := newScriptRelay(t, "read line; exit 3")
	stdinReader, stdinWriter := io.Pipe()
	r.Stdin, r.Supervisor.MaxRestarts = io.MultiReader(strings.NewReader("only\n"), stdinReader), 1
	r.Supervisor.Backoff = func(int) time.Duration { _ = stdinWriter.Close(); return time.Hour }
	if exit := assertRelayOutcome(t.Context(), t, r, child.OutcomeCrashed); exit.Code != 3 || exit.Generation != 0 {
		t.Errorf("exit = %+v", exit)
	}
}

func TestRelayRestartsOnLineBoundaries(t *testing.T) {
	r := newScriptRelay(t, `test "$1" = 1 && exec cat; dd bs=1 count=9 2>/dev/null; printf error >&2; exit 1`)
	r.Supervisor.MaxRestarts = 1
	c := startRelay(t, r)
	c.sendInput("first\nsec")
	c.assertLines("first", "sec")
	c.sendInput("ond\n")
	c.assertLines("second")
	_ = c.stdin.Close()
	c.assertEOF()
	assertRelayStderr(t, r, "error", "sh exited with code 1; restart 1")
}

func TestRelayResendsUnreadLines(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reports how much of a pipe is unread")
	}
	for name, lineCount := range map[string]int{"after stdin is closed": 5, "with a full pipe": 500_000} {
		t.Run(name, func(t *testing.T) {
			var input, stdout bytes.Buffer
			for i := range lineCount {
				fmt.Fprintln(&input, "line", i)
			}
			// Each of the first three processes copies one line, and reads part of the next.
			r := newScriptRelay(t, `test "$1" = 3 && exec cat; read line; echo "$line"; dd bs=1 count=2 >/dev/null 2>&1; exit 1`)
			r.Stdin, r.Stdout, r.Supervisor.MaxRestarts = bytes.NewReader(input.Bytes()), &stdout, 3
			if assertRelayOutcome(t.Context(), t, r, child.OutcomeClean); stdout.String() != input.String() {
				t.Errorf("stdout (%d bytes) differs from the input (%d bytes): %.60q", stdout.Len(), input.Len(), &stdout)
			}
		})
	}
}

func TestRelayDoesNotRestartAfterAllInputWasRead(t *testing.T) {
	r := newScriptRelay(t, "cat >/dev/null; exit 3")
	r.Stdin, r.Supervisor.MaxRestarts = strings.NewReader("first\nunterminated"), 1
	assertRelayOutcome(t.Context(), t, r, child.OutcomeCrashed)
	assertRelayStderr(t, r)
}

// The observer verifies each run against the spec, whichever step the request follows.
func TestRelayShutsDownAfterAnyStep(t *testing.T) {
	t.Parallel()
	for stepIndex := range 14 {
		for _, isAbort := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			r := newScriptRelay(t, `read line; echo "$line"; exit 1`)
			if isAbort {
				r.Abort, ctx = ctx.Done(), t.Context()
			}
			recorder, stepCount := r.Observer, 0
			r.Observer = machine.ObserverFunc(func(ctx context.Context, step machine.Step) {
				if recorder.Observe(ctx, step); stepCount == stepIndex {
					cancel()
				}
				stepCount++
			})
			var stdout transport.LockedBuffer
			r.Stdin, r.Stdout, r.Supervisor.MaxRestarts = strings.NewReader("a\nb\nc\n"), &stdout, 5
			if _, err := r.Run(ctx); err != nil && !errors.Is(err, context.Canceled) {
				t.Errorf("step %d, abort %v: Run returned %v", stepIndex, isAbort, err)
			}
			if cancel(); !strings.HasPrefix("a\nb\nc\n", strings.TrimSpace(stdout.String())) {
				t.Errorf("step %d, abort %v: stdout = %q", stepIndex, isAbort, stdout.String())
			}
		}
	}
}
