package segment_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/segment"
)

// A harness runs one script as a host would. The script can block in `read` until resumeScript.
type harness struct {
	*testing.T
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	stdin          *os.File
	// tempDir is TMPDIR, which must be empty again at the end.
	tempDir string

	hooked bool
	config segment.HookConfig
	handle func(*segment.Call)
	router *segment.Router

	messages  chan segment.Message
	received  []segment.Message
	report    *segment.Report
	acceptErr error // from Accept
	wait      func() error
}

func newHarness(t *testing.T, hooked bool, script string) *harness {
	// t.TempDir's name is too long for a socket.
	tempDir, err := os.MkdirTemp("/tmp", "t") //nolint:usetesting
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(tempDir) })
	h := &harness{T: t, cmd: exec.CommandContext(t.Context(), "bash", "-c", script), tempDir: tempDir, hooked: hooked, messages: make(chan segment.Message, 1<<14)}
	h.cmd.Dir, h.cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
	h.cmd.Stdin, h.stdin = h.openPipe()
	h.cmd.Stdout, h.cmd.Stderr = &h.stdout, &h.stderr
	h.config.Helper = getHelperCommand()
	h.handle = func(call *segment.Call) { h.report, h.acceptErr = call.Accept(h.recordMessage) }
	t.Setenv("BASH_ENV", "")
	return h
}

func runInEachMode(t *testing.T, script string, test func(*harness)) {
	t.Run("direct", func(t *testing.T) { test(newHarness(t, false, script)) })
	t.Run("hooked", func(t *testing.T) { test(newHarness(t, true, script)) })
}

func (h *harness) requireNoError(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func assertEqual[T any](h *harness, subject string, actual, expected T) {
	h.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		h.Errorf("%s (-expected +actual):\n%.2000s", subject, diff)
	}
}

func (h *harness) openPipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	h.requireNoError(err)
	h.Cleanup(func() { reader.Close(); writer.Close() })
	return reader, writer
}

func (h *harness) recordMessage(m segment.Message) { h.messages <- m }

func (h *harness) startRouter() {
	h.Setenv("TMPDIR", h.tempDir)
	var err error
	h.router, err = segment.Listen(h.config, h.handle)
	h.requireNoError(err)
	h.cmd.Env = append(append(h.cmd.Env, h.router.Env()...), "TMPDIR="+h.tempDir)
}

func (h *harness) startShell() {
	h.Helper()
	if h.hooked {
		if h.router == nil {
			h.startRouter()
		}
		h.requireNoError(h.cmd.Start())
		h.wait = h.cmd.Wait
		return
	}
	h.Setenv("TMPDIR", h.tempDir)
	shell, err := segment.Start(h.cmd)
	h.requireNoError(err)
	result := make(chan error, 1)
	go func() {
		report, err := shell.Wait(h.recordMessage)
		h.report = report
		result <- err
	}()
	h.wait = func() error { return <-result }
}

// waitForExit returns the shell's process state, once its report is complete.
func (h *harness) waitForExit() string {
	h.Helper()
	if err := h.wait(); !errors.As(err, new(*exec.ExitError)) {
		h.requireNoError(err)
	}
	if h.hooked {
		h.requireNoError(h.router.Close(context.Background()))
	}
	for len(h.messages) > 0 {
		h.received = append(h.received, <-h.messages)
	}
	h.waitUntilTempDirIsEmpty()
	return h.cmd.ProcessState.String()
}

// waitUntilTempDirIsEmpty polls, since a cleanup process removes the directory of a killed process.
func (h *harness) waitUntilTempDirIsEmpty() {
	h.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		entries, _ := os.ReadDir(h.tempDir)
		if len(entries) == 0 {
			return
		} else if time.Now().After(deadline) {
			h.Fatalf("TMPDIR contains %v, expected nothing", entries)
		}
	}
}

func (h *harness) runShell(expectedState string) {
	h.Helper()
	h.startShell()
	assertEqual(h, "process state", h.waitForExit(), expectedState)
}

const exitSuccess = "exit status 0"

func (h *harness) resumeScript() {
	_, err := h.stdin.WriteString("\n")
	h.requireNoError(err)
}

// waitForMessage returns once a message comes that formats as expected.
func (h *harness) waitForMessage(expected string) {
	for m := range h.messages {
		if h.received = append(h.received, m); formatMessage(m) == expected {
			return
		} else if m.Type == segment.Done {
			h.Fatalf("no %q among %q", expected, h.formatMessages())
		}
	}
}

func formatMessage(m segment.Message) string {
	switch m.Type {
	case segment.Begin:
		return fmt.Sprint("begin ", m.Index)
	case segment.Output:
		return fmt.Sprintf("%s %d %.40s", m.Stream, m.Index, m.Data)
	case segment.End:
		return fmt.Sprintf("end %d =%d", m.Index, *m.Code)
	case segment.Done:
		return fmt.Sprint("done =", *m.Code)
	}
	return m.Type
}

func (h *harness) formatMessages() (lines []string) {
	for _, m := range h.received {
		lines = append(lines, formatMessage(m))
	}
	return lines
}

func (h *harness) assertMessages(expected ...string) {
	h.Helper()
	assertEqual(h, "messages", h.formatMessages(), expected)
}

func (h *harness) assertOutput(stdout, stderr string) {
	h.Helper()
	assertEqual(h, "stdout", h.stdout.String(), stdout)
	assertEqual(h, "stderr", h.stderr.String(), stderr)
}

func (h *harness) writeFile(name, content string) {
	h.requireNoError(os.WriteFile(filepath.Join(h.cmd.Dir, name), []byte(content), 0o700))
}

func (h *harness) readAll(r io.Reader) string {
	text, err := io.ReadAll(r)
	h.requireNoError(err)
	return string(text)
}

// listChildren returns the command line of each child, by pid.
func listChildren(parent int) map[int]string {
	children := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		if status, _ := os.ReadFile(path + "/status"); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
			pid, _ := strconv.Atoi(filepath.Base(path))
			line, _ := os.ReadFile(path + "/cmdline")
			children[pid] = string(line)
		}
	}
	return children
}

// findHelper returns nil if there is none. It checks again once it has a handle, which
// therefore cannot refer to a process that reused the pid.
func (h *harness) findHelper() *os.Process {
	isHelper := func(line string) bool { return strings.Contains(line, "\x00hook\x00report\x00") }
	for pid, line := range listChildren(h.cmd.Process.Pid) {
		if !isHelper(line) {
			continue
		}
		if process, err := os.FindProcess(pid); err == nil && isHelper(listChildren(h.cmd.Process.Pid)[pid]) {
			h.Cleanup(func() { _ = process.Release() })
			return process
		}
	}
	return nil
}
