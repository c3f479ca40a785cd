//go:build linux || darwin

package transport

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func spawnForLines(t *testing.T, script string, options ...Option) *Process {
	t.Helper()
	p, err := Spawn(t.Context(), exec.Command("sh", "-c", script), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Abort() })
	return p
}

const skippedLine = "(too long)"

// readRemainingLines reads to EOF, through timeouts.
func readRemainingLines(t rapid.TB, l *Lines) (lines []string) {
	for {
		switch line, err := l.ReadLine(); {
		case err == nil:
			lines = append(lines, string(line))
		case errors.Is(err, ErrLineTooLong):
			lines = append(lines, skippedLine)
		case errors.Is(err, io.EOF):
			return lines
		case !errors.Is(err, os.ErrDeadlineExceeded):
			t.Fatal(err)
		}
	}
}

// A chunkedReader returns text in reads that cycle through sizes, with a timeout for zero.
type chunkedReader struct {
	text      *strings.Reader
	sizes     []int
	readCount int
}

func (c *chunkedReader) Read(b []byte) (int, error) {
	size := c.sizes[c.readCount%len(c.sizes)]
	if c.readCount++; size == 0 {
		return 0, os.ErrDeadlineExceeded
	}
	return c.text.Read(b[:min(size, len(b))])
}

func TestLinesDoNotDependOnChunking(t *testing.T) {
	p := spawnForLines(t, "true")
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{1, 2, 3, 4095, 4096, 4097, maxReadSize, 3 * maxReadSize})
		fragment := rapid.OneOf(rapid.SampledFrom([]string{"\n", "\r\n", "\r", "b"}),
			rapid.Map(size, func(n int) string { return strings.Repeat("a", n) }))
		text := strings.Join(rapid.SliceOfN(fragment, 0, 20).Draw(t, "pieces"), "")
		limit := rapid.OneOf(size, rapid.SampledFrom([]int{0, math.MaxInt})).Draw(t, "limit")
		var expected []string
		for line := range strings.Lines(text) {
			if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); len(line) > limit {
				line = skippedLine
			}
			expected = append(expected, line)
		}
		l := p.Lines(WithMaxLine(limit))
		sizes := rapid.SliceOf(rapid.OneOf(size, rapid.Just(0))).Draw(t, "reads")
		l.source = &chunkedReader{text: strings.NewReader(text), sizes: append(sizes, size.Draw(t, "last read"))}
		if actual := readRemainingLines(t, l); !slices.Equal(actual, expected) {
			t.Fatalf("got %.20q, expected %.20q", actual, expected)
		}
	})
}

func TestLinesRecoverPastTheDefaultLimit(t *testing.T) {
	l := spawnForLines(t, `head -c 67108864 /dev/zero; printf '\r\n'; head -c 67108865 /dev/zero; printf '\nnext\r\nlast'`).Lines()
	if line, err := l.ReadLine(); len(line) != 64<<20 || err != nil {
		t.Fatalf("got %d bytes, %v", len(line), err)
	}
	if actual := readRemainingLines(t, l); !slices.Equal(actual, []string{skippedLine, "next", "last"}) {
		t.Errorf("got %.20q", actual)
	}
	if len(l.buffer) > DefaultMaxLine+maxReadSize {
		t.Errorf("the buffer grew to %d bytes", len(l.buffer))
	}
}

func TestLinesContinueAfterReadTimeout(t *testing.T) {
	l := spawnForLines(t, `printf 'one\nha'; read x; echo lf`).Lines()
	if line, err := l.ReadLine(); string(line) != "one" || err != nil {
		t.Fatalf("got %q, %v", line, err)
	}
	_ = l.SetReadDeadline(time.Now().Add(10 * time.Millisecond))
	if _, err := l.ReadLine(); !errors.Is(err, os.ErrDeadlineExceeded) || !IsRetryableError(err) {
		t.Fatalf("got %v, expected a timeout", err)
	}
	if err := errors.Join(l.SetReadDeadline(time.Time{}), l.WriteLine(nil)); err != nil {
		t.Fatal(err)
	}
	if actual := readRemainingLines(t, l); !slices.Equal(actual, []string{"half"}) {
		t.Errorf("got %q", actual)
	}
}

func TestLinesRejectWritesAfterPartialLine(t *testing.T) {
	p := spawnForLines(t, `head -c 1 >/dev/null; echo begun; exec sleep 600`)
	l := p.Lines()
	if err := l.WriteLine([]byte("a\nb")); err == nil {
		t.Error("a line with a line feed was accepted")
	}
	_ = l.SetWriteDeadline(expiredDeadline)
	if err := l.WriteLine([]byte("unsent")); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v, expected a timeout", err)
	}
	_ = l.SetWriteDeadline(time.Time{})
	go func() {
		_, _ = l.ReadLine()
		_ = l.SetWriteDeadline(expiredDeadline)
	}()
	if err := l.WriteLine(make([]byte, 4<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v, expected a timeout", err)
	}
	if err := l.WriteLine([]byte("next")); err == nil || !strings.Contains(err.Error(), "partially written") {
		t.Errorf("after a partial line, got %v", err)
	}
}

func TestLinesAreWrittenAtomically(t *testing.T) {
	p := spawnForLines(t, "exec cat")
	l := p.Lines()
	var writers sync.WaitGroup
	var expected []string
	for i, size := range []int{1, 200, 5000, maxReadSize - 1, maxReadSize, 3 * maxReadSize} {
		line := bytes.Repeat([]byte{'a' + byte(i)}, size)
		for range 10 {
			expected = append(expected, string(line))
			writers.Go(func() {
				if err := l.WriteLine(line); err != nil {
					t.Error(err)
				}
			})
		}
	}
	go func() {
		writers.Wait()
		_ = p.CloseWrite()
	}()
	if actual := slices.Sorted(slices.Values(readRemainingLines(t, l))); !slices.Equal(actual, expected) {
		t.Errorf("the %d lines received are not the %d sent", len(actual), len(expected))
	}
}

func TestLinesLogBanners(t *testing.T) {
	var log LockedBuffer
	p := spawnForLines(t, `printf '\357\273\277{"id":1}\n\033[1mkey secret\n\n[info] up\n42\n[2]\r\n'`,
		WithLogger(slog.New(slog.NewTextHandler(&log, nil))), WithRedact(strings.NewReplacer("secret", "hidden").Replace))
	if actual := readRemainingLines(t, p.Lines(WithBannersLogged())); !slices.Equal(actual, []string{`{"id":1}`, "[2]"}) {
		t.Errorf("got %q", actual)
	}
	for text, count := range map[string]int{"not JSON": 3, `line="key hidden"`: 1, `line="[info] up"`: 1, "line=42": 1} {
		if strings.Count(log.String(), text) != count {
			t.Errorf("expected %d of %s in:\n%s", count, text, log.String())
		}
	}
}

func TestLinesKeepMessagesBesideEscapeSequences(t *testing.T) {
	const message = `{"id":1,"id":"\u001b[1m"}`
	for _, format := range []string{
		`\033]0;title\007%s`, `\033]2;✳ {x}\033\\%s`, `\033[2K\r\033[?25l%s\033[0m`, `\033]0;a\007\357\273\277%s`, `\033ktitle\033\\%s`,
	} {
		p := spawnForLines(t, "printf '"+format+"\\n' '"+message+"'")
		if actual := readRemainingLines(t, p.Lines(WithBannersLogged())); !slices.Equal(actual, []string{message}) {
			t.Errorf("%s: got %q", format, actual)
		}
	}
}

func TestLinesCloseAPeerThatClosedStdout(t *testing.T) {
	p := spawnForLines(t, "exec cat >/dev/null")
	if actual := readRemainingLines(t, p.Lines()); actual != nil {
		t.Errorf("got %q", actual)
	}
	if err := p.Wait(); err != nil {
		t.Error(err)
	}
}

func TestLinesDoNotAllocatePerLine(t *testing.T) {
	l, line := spawnForLines(t, "exec cat").Lines(), make([]byte, 200)
	allocations := testing.AllocsPerRun(1000, func() {
		if err := l.WriteLine(line); err != nil {
			t.Fatal(err)
		}
		if actual, err := l.ReadLine(); err != nil || !bytes.Equal(actual, line) {
			t.Fatalf("got %q, %v", actual, err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations per line", allocations)
	}
}
