//go:build linux

package transport_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

// testTimeout turns a hang into a failure. It is not a performance target.
const testTimeout = 30 * time.Second

// daemonScript prints the pid of a process that has left the group with the
// child's stdout and stderr, and waits for a line.
const daemonScript = `setsid sh -c 'echo $$; exec sleep 100' & read go; `

func newShellCommand(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

func spawnShell(t *testing.T, script string, options ...transport.Option) *transport.Process {
	t.Helper()
	return spawnCommand(context.Background(), t, newShellCommand(script), options...)
}

func spawnCommand(ctx context.Context, t *testing.T, cmd *exec.Cmd, options ...transport.Option) *transport.Process {
	t.Helper()
	p, err := transport.Spawn(ctx, cmd, options...)
	requireNoError(t, err)
	t.Cleanup(func() { _ = callWithTimeout(t, p.Abort) })
	return p
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runAsync[T any](f func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- f() }()
	return result
}

func receiveValue[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(testTimeout):
		t.Fatal("no value was received within testTimeout")
		panic("unreachable")
	}
}

func callWithTimeout[T any](t *testing.T, f func() T) T {
	t.Helper()
	return receiveValue(t, runAsync(f))
}

// readOneLine reads no further than the line.
func readOneLine(r io.Reader) (string, error) {
	var line []byte
	for b := make([]byte, 1); ; line = append(line, b[0]) {
		if _, err := io.ReadFull(r, b); err != nil || b[0] == '\n' {
			return string(line), err
		}
	}
}

func requireLine(t *testing.T, r io.Reader) (line string) {
	t.Helper()
	requireNoError(t, callWithTimeout(t, func() (err error) { line, err = readOneLine(r); return err }))
	return line
}

func assertNextLine(t *testing.T, r io.Reader, expected string) {
	t.Helper()
	if actual := requireLine(t, r); actual != expected {
		t.Fatalf("read %q, expected %q", actual, expected)
	}
}

func readRemainder(t *testing.T, r io.Reader) string {
	t.Helper()
	var remainder []byte
	requireNoError(t, callWithTimeout(t, func() (err error) { remainder, err = io.ReadAll(r); return err }))
	return string(remainder)
}

func writeLine(t *testing.T, w io.Writer, line string) {
	t.Helper()
	_, err := io.WriteString(w, line+"\n")
	requireNoError(t, err)
}

func assertExit(t *testing.T, p *transport.Process, code int, outcome child.Outcome) transport.Exit {
	t.Helper()
	exit := callWithTimeout(t, p.Exit)
	if exit.Code != code || exit.Outcome != outcome {
		t.Fatalf("the exit is %+v, expected code %d and %v", exit, code, outcome)
	}
	return exit
}

func extractExit(t *testing.T, err error) transport.Exit {
	t.Helper()
	failure, ok := errors.AsType[*transport.ExitError](err)
	if !ok {
		t.Fatalf("got %v, expected an ExitError", err)
	}
	return failure.Exit
}

// A processHandle is a pidfd, so it cannot refer to another process after pid reuse.
type processHandle int

// runIDVariable is a variable whose value only this run's processes have.
const runIDVariable = "TRANSPORT_TEST_RUN"

func init() { _ = os.Setenv(runIDVariable, cmp.Or(os.Getenv(runIDVariable), rand.Text())) }

// openNextProcess reads the pid of a live descendant, and kills it when the test ends.
func openNextProcess(t *testing.T, r io.Reader) processHandle {
	t.Helper()
	pid, err := strconv.Atoi(requireLine(t, r))
	requireNoError(t, err)
	fd, err := unix.PidfdOpen(pid, 0)
	requireNoError(t, err)
	// If it had exited, the pid could have been reused. During an exec the environment reads as empty.
	if !waitUntil(func() bool {
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		return slices.Contains(strings.Split(string(environment), "\x00"), runIDVariable+"="+os.Getenv(runIDVariable))
	}) {
		_ = unix.Close(fd)
		t.Fatalf("process %d is not a descendant of the test", pid)
	}
	t.Cleanup(func() {
		_ = processHandle(fd).signal(syscall.SIGKILL)
		_ = unix.Close(fd)
	})
	return processHandle(fd)
}

func (h processHandle) signal(s syscall.Signal) error { return unix.PidfdSendSignal(int(h), s, nil, 0) }

func (h processHandle) exitsWithin(limit time.Duration) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(h), Events: unix.POLLIN}}, int(limit.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

func (h processHandle) assertExits(t *testing.T) {
	t.Helper()
	if !h.exitsWithin(testTimeout) {
		t.Error("a descendant is still running")
	}
}

// isReaped is false of a live child and of a zombie.
func isReaped(pid int) bool {
	return errors.Is(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil), syscall.ECHILD)
}

// A stepLog records the names of a machine's events and actions, in order.
type stepLog struct {
	mu      sync.Mutex
	names   []string
	changed chan struct{}
}

func newStepLog() *stepLog { return &stepLog{changed: make(chan struct{}, 1)} }

func (l *stepLog) Observe(_ context.Context, step machine.Step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.names = append(append(l.names, step.Event), step.Actions...)
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *stepLog) filterNames(names ...string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.names), func(name string) bool { return !slices.Contains(names, name) })
}

func (l *stepLog) waitForStep(t *testing.T, name string) {
	t.Helper()
	for len(l.filterNames(name)) == 0 {
		receiveValue(t, l.changed)
	}
}

// assertOrder checks the order of the names in expected, and that those in absent never occurred.
func (l *stepLog) assertOrder(t *testing.T, expected string, absent ...string) {
	t.Helper()
	if actual := strings.Join(l.filterNames(append(strings.Fields(expected), absent...)...), " "); actual != expected {
		t.Errorf("the steps are %q, expected %q", actual, expected)
	}
}

func withLogOutput(w io.Writer) transport.Option {
	return transport.WithLogger(slog.New(slog.NewTextHandler(w, nil)))
}

func assertWarningCount(t *testing.T, log fmt.Stringer, expected int) {
	t.Helper()
	if text := log.String(); strings.Count(text, "level=WARN") != expected {
		t.Errorf("expected %d warnings in the log:\n%s", expected, text)
	}
}

// A blockingWriter blocks until unblock is called, or the test ends.
type blockingWriter struct {
	transport.LockedBuffer
	unblocked <-chan struct{}
	unblock   func()
}

func newBlockingWriter(t *testing.T) *blockingWriter {
	ctx, cancel := context.WithCancel(t.Context())
	return &blockingWriter{unblocked: ctx.Done(), unblock: cancel}
}

func (w *blockingWriter) Write(b []byte) (int, error) {
	<-w.unblocked
	return w.LockedBuffer.Write(b)
}

// A slowReader reads 4 KiB per tick.
type slowReader struct {
	io.Reader
	ticks <-chan time.Time
}

func (r slowReader) Read(b []byte) (int, error) {
	<-r.ticks
	return r.Reader.Read(b[:min(len(b), 4<<10)])
}

// sequenceScript writes over 1 MB in which no two lines are equal.
const sequenceScript = "seq 170000"

func assertSequence(t *testing.T, actual string) {
	t.Helper()
	var expected []byte
	for i := range int64(170000) {
		expected = append(strconv.AppendInt(expected, i+1, 10), '\n')
	}
	if actual != string(expected) {
		t.Errorf("got %d bytes that differ from the %d written", len(actual), len(expected))
	}
}
