package segment_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/segment"
)

func TestMessagesFollowTheScript(t *testing.T) {
	runInEachMode(t, "echo a; false && echo never; echo b >&2; exit 3; echo never", func(h *harness) {
		h.runShell("exit status 3")
		h.assertOutput("a\n", "b\n")
		h.assertMessages("hello", "begin 0", "stdout 0 a\n", "end 0 =0", "begin 1", "end 1 =1",
			"begin 3", "stderr 3 b\n", "end 3 =0", "begin 4", "end 4 =3", "done =3")
		var began []bool
		for _, result := range h.report.Results {
			began = append(began, result.Began)
			if result.Began && (result.Timing.ElapsedNS <= 0 || result.Timing.Ended.Before(result.Timing.Started)) {
				h.Errorf("%s has the timing %#v", result.Source, result.Timing)
			}
		}
		assertEqual(h, "began", began, []bool{true, true, false, true, true, false})
	})
}

func TestSharedDestinationKeepsOrder(t *testing.T) {
	runInEachMode(t, "for ((i = 0; i < 500; i++)); do echo out; echo err >&2; done; :", func(h *harness) {
		h.cmd.Stderr = h.cmd.Stdout
		h.runShell(exitSuccess)
		expected := strings.Repeat("out\nerr\n", 500)
		h.assertOutput(expected, "")
		assertEqual(h, "reported", string(h.report.Results[0].Output), expected)
		if i := slices.IndexFunc(h.received, func(m segment.Message) bool { return m.Type == segment.Output && m.Stream != segment.Both }); i >= 0 {
			h.Errorf("output came from %q", h.received[i].Stream)
		}
	})
}

func (h *harness) openTerminal() *os.File {
	controller, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		h.Skip("cannot open a pseudo-terminal:", err)
	}
	h.requireNoError(unix.IoctlSetPointerInt(int(controller.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(controller.Fd()), unix.TIOCGPTN)
	h.requireNoError(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	h.requireNoError(err)
	h.Cleanup(func() { controller.Close(); terminal.Close() })
	return terminal
}

func TestTerminalGetsStatusesOnly(t *testing.T) {
	runInEachMode(t, "test -t 1; echo a; echo b >&2", func(h *harness) {
		h.cmd.Stdout = h.openTerminal()
		h.runShell(exitSuccess)
		h.assertOutput("", "b\n")
		h.assertMessages("hello", "begin 0", "end 0 =0", "begin 1", "end 1 =0", "begin 2", "end 2 =0", "done =0")
		assertEqual(h, "tty", h.received[0].Terminal, true)
	})
}

func TestReportedOutputIsBoundedAndAllIsRelayed(t *testing.T) {
	for name, c := range map[string]struct {
		command  string
		relayed  int
		reported int
	}{
		"one byte over":   {"yes | head -c 4194305", segment.MaxOutput + 1, segment.MaxOutput},
		"in a character":  {`yes € | tr -d '\n' | head -c 4500000`, 4500000, segment.MaxOutput - 1},
		"grown by U+FFFD": {`head -c 1500000 /dev/zero | tr '\0' '\377'`, 1500000, segment.MaxOutput - 1},
	} {
		t.Run(name, func(t *testing.T) {
			runInEachMode(t, c.command+"; echo late; false", func(h *harness) {
				h.runShell("exit status 1")
				output, messages := h.report.Results[0].Output, h.formatMessages()
				assertEqual(h, "bytes relayed", h.stdout.Len(), c.relayed+len("late\n"))
				assertEqual(h, "bytes reported", len(output), c.reported)
				assertEqual(h, "valid and lossy", utf8.Valid(output) && h.report.Lossy, true)
				assertEqual(h, "last messages", messages[len(messages)-7:], []string{"lossy", "end 0 =0", "begin 1", "end 1 =0", "begin 2", "end 2 =1", "done =1"})
			})
		})
	}
}

func TestCharacterStaysWholeAcrossReads(t *testing.T) {
	runInEachMode(t, `{ printf 'a\342\202'; read; printf '\254'; }; printf '\342'`, func(h *harness) {
		h.startShell()
		h.waitForMessage("stdout 0 a")
		h.resumeScript()
		h.waitForExit()
		h.assertOutput("a€\342", "")
		h.assertMessages("hello", "begin 0", "stdout 0 a", "stdout 0 €", "end 0 =0", "begin 1", "stdout 1 \uFFFD", "end 1 =0", "done =0")
	})
}

func TestBackgroundJobOutlivesTheShell(t *testing.T) {
	runInEachMode(t, "{ read; seq 30000; } <&0 3>&- & echo early", func(h *harness) {
		output, stdout := h.openPipe()
		extraReader, extra := h.openPipe()
		h.cmd.Stdout, h.cmd.Stderr, h.cmd.ExtraFiles = stdout, stdout, []*os.File{extra}
		h.startShell()
		stdout.Close()
		extra.Close()
		assertEqual(h, "process state", h.waitForExit(), exitSuccess)
		h.readAll(extraReader) // hangs if one of our processes holds what the job closed
		h.resumeScript()
		var expected strings.Builder
		for i := range 30000 {
			fmt.Fprintln(&expected, i+1)
		}
		assertEqual(h, "output", h.readAll(output), "early\n"+expected.String())
	})
}

func TestBrokenPipeKillsTheScript(t *testing.T) {
	runInEachMode(t, "read; while :; do echo a; done; echo never >&2", func(h *harness) {
		reader, writer := h.openPipe()
		h.cmd.Stdout = writer
		reader.Close()
		h.startShell()
		h.resumeScript()
		assertEqual(h, "process state", h.waitForExit(), "signal: broken pipe")
		h.assertOutput("", "")
		assertEqual(h, "status", *h.report.Code, 141)
	})
}

func TestFirstWriteToABrokenPipeFails(t *testing.T) {
	h := newHarness(t, false, ":; echo a; echo never >&2")
	reader, writer := h.openPipe()
	h.cmd.Stdout = writer
	reader.Close()
	h.runShell("signal: broken pipe")
	h.assertMessages("hello", "begin 0", "end 0 =0", "begin 1", "end 1 =141", "done =141")
}

func TestWriteErrorFailsTheRun(t *testing.T) {
	runInEachMode(t, "echo a; :", func(h *harness) {
		full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
		h.requireNoError(err)
		defer full.Close()
		h.cmd.Stdout = full
		h.startShell()
		if h.hooked {
			assertEqual(h, "process state", h.waitForExit(), "exit status 1")
			h.assertOutput("", "ordain: write stdout: no space left on device\n")
		} else if err := h.wait(); !errors.Is(err, syscall.ENOSPC) {
			h.Errorf("the error is %v", err)
		}
	})
}

func TestOutputPastMaxOutputIsRelayedUntilTheReaderCloses(t *testing.T) {
	expected, err := exec.Command("seq", "2000000").Output()
	reader, writer, pipeErr := os.Pipe()
	if err := errors.Join(err, pipeErr); err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	actual, read := make([]byte, len(expected)), make(chan error)
	go func() {
		_, err := io.ReadFull(reader, actual)
		read <- errors.Join(err, reader.Close())
	}()
	cmd := exec.Command("bash", "-c", "seq 2000000; yes; exit $?")
	cmd.Stdout = writer
	report, _ := segment.Run(cmd, nil)
	if err := <-read; err != nil || !bytes.Equal(actual, expected) {
		t.Errorf("the output differs: %v", err)
	}
	if !report.Lossy || *report.Code != 128+int(syscall.SIGPIPE) {
		t.Errorf("lossy %t, status %d; expected true and SIGPIPE's", report.Lossy, *report.Code)
	}
}
