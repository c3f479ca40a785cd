//go:build unix

package segment_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/segment"
)

// Bash's pretty printer parses a script without running it, so the scripts here can be
// arbitrary. It normalizes the spaces between words, and keeps those in quotes and here-documents.
func TestBashParsesEverySegmentAsACommand(t *testing.T) {
	if exec.Command("bash", "--pretty-print", "/dev/null").Run() != nil {
		t.Skip("this Bash has no --pretty-print")
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 { // many of the scripts do not parse
			assertSegmentsAreCommands(t, expandGrammar(t, "«ambiguous»", 6))
		}
	})
}

func assertSegmentsAreCommands(t *rapid.T, script string) {
	segments, ok := segment.Split(script)
	if !ok {
		return
	}
	probed, copied := "", 0
	for i, s := range segments {
		probed += fmt.Sprintf("%sprobe   %d && ", script[copied:s.Start], i)
		copied = s.Start
	}
	printed, err := formatScript(probed + script[copied:])
	if err != nil {
		t.Fatalf("%q is tracked, and Bash rejects it: %v\n%s", script, err, printed)
	}
	if count := len(probeCommand.FindAllString(printed, -1)); count != len(segments) {
		t.Fatalf("%q has %d segments, of which Bash parses %d as commands:\n%s", script, len(segments), count, printed)
	}
}

var probeCommand = regexp.MustCompile(`probe \d+ &&`)

func formatScript(script string) (string, error) {
	cmd := exec.Command("bash", "--pretty-print", "/dev/stdin")
	cmd.Stdin = strings.NewReader(script)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}
