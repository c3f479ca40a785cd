//go:build linux

package transport_test

import (
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

func TestDebugReceivesEachLineWithItsDirection(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	actual := map[transport.Direction][]string{}
	p := spawnShell(t, `cat; printf tail; printf '%09000d\nunfinished' 0 >&2`, transport.WithDebug(func(line string, direction transport.Direction) {
		mu.Lock()
		defer mu.Unlock()
		actual[direction] = append(actual[direction], line)
	}))
	_, err := io.WriteString(p, "one\r\ntw")
	requireNoError(t, err)
	writeLine(t, p, "o")
	requireNoError(t, callWithTimeout(t, p.Close))
	readRemainder(t, p)
	expected := map[transport.Direction][]string{
		transport.Stdin:  {"one", "two"},
		transport.Stdout: {"one", "two", "tail"},
		transport.Stderr: {strings.Repeat("0", 8<<10) + "...", "unfinished"},
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func TestStderrTailIsBoundedAndSanitized(t *testing.T) {
	t.Parallel()
	var lastLines []string
	for i := range 50 {
		lastLines = append(lastLines, strconv.Itoa(951+i))
	}
	for script, expected := range map[string][]string{
		`seq 1000`:                             lastLines,
		`printf '%02048d\r\n%02049d' 0 0`:      {strings.Repeat("0", 2048), strings.Repeat("0", 2048) + "..."},
		`printf '\033[1;31ma\033[0m\tb\007\n'`: {"a\tb"},
		`printf '\033]0;title\007a\033cb\rc'`:  {"ab c"},
		`printf 'a\342\200\256b\377'`:          {"ab\uFFFD"},
		`printf 'key sec\033[0mret'`:           {"key ***"},
	} {
		p := spawnShell(t, script+" >&2; exit 1", transport.WithRedact(strings.NewReplacer("secret", "***").Replace))
		if diff := cmp.Diff(expected, extractExit(t, callWithTimeout(t, p.Wait)).Stderr); diff != "" {
			t.Errorf("%s: %s", script, diff)
		}
	}
}

func TestPausedStderrWriterLosesNoOutputUnderTheLimit(t *testing.T) {
	t.Parallel()
	stderr, steps := newBlockingWriter(t), newStepLog()
	stderr.Limit = 4 << 20
	// Line by line, so that it arrives in many small reads.
	p := spawnShell(t, sequenceScript+` | { for i in $(seq 300); do read n; /bin/echo $n; done; cat; } >&2`,
		transport.WithStderr(stderr), transport.WithObserver(steps), transport.WithDrainTimeout(time.Hour))
	steps.waitForStep(t, "exit")
	stderr.unblock()
	requireNoError(t, callWithTimeout(t, p.Wait))
	assertSequence(t, stderr.String())
}

func TestFailedStderrWriterCausesOneWarning(t *testing.T) {
	t.Parallel()
	var log transport.LockedBuffer
	reader, broken := io.Pipe()
	_ = reader.Close()
	assertExit(t, spawnShell(t, sequenceScript+" >&2", transport.WithStderr(broken), withLogOutput(&log)), 0, child.OutcomeClean)
	assertWarningCount(t, &log, 1)
}

// Reads that time out, with pauses that let spooling begin, alternate the pipe's owner.
func TestOutputKeepsItsOrderThroughTheSpool(t *testing.T) {
	t.Parallel()
	p := spawnShell(t, `for i in $(seq 0 16); do seq ${i}0001 $((i+1))0000; sleep 0.03; done`)
	p.Done()
	var actual []byte
	ticks := time.Tick(50 * time.Millisecond)
	for i, b := 0, make([]byte, 30000); ; i++ {
		if i%8 == 0 {
			<-ticks
		}
		requireNoError(t, p.SetReadDeadline(time.Now().Add(time.Duration(i%3)*time.Millisecond)))
		n, err := p.Read(b)
		if actual = append(actual, b[:n]...); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	assertSequence(t, string(actual))
}

func TestDeadlinesInterruptAndCanBeCleared(t *testing.T) {
	t.Parallel()
	assertTimeout := func(result <-chan error) {
		t.Helper()
		if err := receiveValue(t, result); !errors.Is(err, os.ErrDeadlineExceeded) || !transport.IsRetryableError(err) {
			t.Fatalf("got %v", err)
		}
	}
	p := spawnShell(t, "exec cat")
	read := func() error { _, err := p.Read(make([]byte, 1)); return err }
	first, second := runAsync(read), runAsync(read)
	requireNoError(t, p.SetReadDeadline(time.Now().Add(10*time.Millisecond)))
	assertTimeout(first)
	assertTimeout(second)
	requireNoError(t, p.SetReadDeadline(time.Time{}))
	writeLine(t, p, "ping")
	assertNextLine(t, p, "ping")

	var sent int
	written := runAsync(func() (err error) { sent, err = p.Write(make([]byte, 8<<20)); return err })
	requireNoError(t, p.SetWriteDeadline(time.Now().Add(50*time.Millisecond)))
	assertTimeout(written)
	requireNoError(t, p.CloseWrite())
	if echoed := len(readRemainder(t, p)); echoed != sent {
		t.Errorf("Write counted %d bytes, but the child got %d", sent, echoed)
	}
}
