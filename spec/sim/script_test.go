package sim_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ordain-go/ordain/spec/sim"
)

// readInputs returns each input or error of a script, after its line number.
func readInputs(r io.Reader) (lines []string) {
	for script := sim.NewScript(r); ; {
		step, err := script.Next()
		switch {
		case errors.Is(err, io.EOF):
			return lines
		case err != nil:
			lines = append(lines, fmt.Sprintf("%d: error: %v", script.GetLineNumber(), err))
		default:
			lines = append(lines, fmt.Sprintf("%d: %s", script.GetLineNumber(), step.Input()))
		}
	}
}

const script = `# A comment.
spawned

  exit	code=-1 clean=false how=größe  # another
{"params":{},"actions":[],"state":"a"}
{"event":"exit","with":{"code":1},"refused":true,"future":[1]}
exit code
exit =1
{"state":"params"}
{"event":
stop`

func TestScript(t *testing.T) {
	expected := []string{
		"2: spawned",
		"4: exit code=-1 clean=false how=größe",
		"5: (start)",
		"6: exit code=1",
		"7: error: expected NAME=VALUE, found `code`",
		"8: error: expected NAME=VALUE, found `=1`",
		"9: error: a trace line needs `event` or `params`",
		"10: error: bad trace line: unexpected end of JSON input",
		"11: stop",
	}
	encodeUTF16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(script)
		return text
	}
	for name, text := range map[string]string{
		"UTF-8":    script,
		"BOM":      "\uFEFF" + script,
		"CRLF":     strings.ReplaceAll(script+"\n", "\n", "\r\n"),
		"UTF-16LE": encodeUTF16(unicode.LittleEndian),
		"UTF-16BE": encodeUTF16(unicode.BigEndian),
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if diff := cmp.Diff(expected, readInputs(r)); diff != "" {
				t.Errorf("%s (-expected +actual):\n%s", name, diff)
			}
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestScriptDoesNotReadAhead(t *testing.T) {
	stdin := readerFunc(func([]byte) (int, error) {
		t.Error("the script waited for a second line")
		return 0, io.EOF
	})
	if step, err := sim.NewScript(io.MultiReader(strings.NewReader("go\n"), stdin)).Next(); step.Event != "go" {
		t.Errorf("got %v, %v", step, err)
	}
}

func TestScriptStopsAtAnUnboundedLine(t *testing.T) {
	spaces := strings.Repeat(" ", 4096)
	infinite := readerFunc(func(p []byte) (int, error) { return copy(p, spaces), nil })
	actual := readInputs(io.MultiReader(strings.NewReader("go\n"), infinite))
	if diff := cmp.Diff([]string{"1: go", "2: error: the line is longer than 64 MiB"}, actual); diff != "" {
		t.Error(diff)
	}
}

func TestScriptReportsAReadError(t *testing.T) {
	actual := readInputs(io.MultiReader(strings.NewReader("go\n"), iotest.ErrReader(errors.New("unplugged"))))
	if diff := cmp.Diff([]string{"1: go", "2: error: unplugged"}, actual); diff != "" {
		t.Error(diff)
	}
}

// Whatever a script accepts must read the same from the trace line it becomes.
func FuzzScript(f *testing.F) {
	f.Add(script)
	f.Add("\xff\xfeg\x00o\x00")
	for line := range strings.Lines(script) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for script := sim.NewScript(strings.NewReader(text)); ; {
			step, err := script.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil || !utf8.ValidString(step.Input()) || step.Time.UTC().Year() < 0 || step.Time.UTC().Year() > 9999 {
				continue
			}
			line := strings.TrimSpace(string(step.AppendLine(nil)))
			if again, err := sim.NewScript(strings.NewReader(line)).Next(); err != nil || again.Input() != step.Input() {
				t.Fatalf("%q became %s, which reads as %q, %v", step.Input(), line, again.Input(), err)
			}
		}
	})
}
