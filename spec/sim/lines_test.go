package sim_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ordain-go/ordain/spec/sim"
)

func TestEncodings(t *testing.T) {
	utf16 := func(bom unicode.BOMPolicy, text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, bom).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for _, line := range []string{"толчок", `{"event":"толчок"}`} {
		crlf := line + "\r\n"
		for _, form := range []struct{ name, text, expected string }{
			{"Notepad", "\ufeff" + crlf + crlf, ""},
			{"PowerShell's >", utf16(unicode.UseBOM, crlf+crlf), ""},
			{"blank lines, tabs and no last break", "\n \t\n\t" + line + "\t\n\n" + line, ""},
			{"PowerShell's >> onto UTF-8", crlf + utf16(unicode.IgnoreBOM, crlf), "UTF-16"},
			{"UTF-16 with no mark", utf16(unicode.IgnoreBOM, crlf), "UTF-16"},
			{"two files joined", "\ufeff" + crlf + "\ufeff" + crlf, "byte order mark"},
		} {
			var events []string
			script := sim.NewScript(strings.NewReader(form.text))
			step, err := script.Next()
			for ; err == nil; step, err = script.Next() {
				events = append(events, step.Event)
			}
			if form.expected != "" {
				if !strings.Contains(err.Error(), form.expected) {
					t.Errorf("%s, %s: got %v, expected %q", form.name, line, err, form.expected)
				}
			} else if !errors.Is(err, io.EOF) || strings.Join(events, " ") != "толчок толчок" {
				t.Errorf("%s, %s: got %q, %v", form.name, line, events, err)
			}
		}
	}
}
