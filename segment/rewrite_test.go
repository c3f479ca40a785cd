package segment_test

import (
	"regexp"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/ordain-go/ordain/segment"
)

func TestRewritePutsAMarkBeforeEachSegment(t *testing.T) {
	mark := regexp.MustCompile(`\{ __ordain_mark (\d+) .*?2>/dev/null`)
	for script, expected := range map[string]string{
		"a; b && c || d # e":           "T; a; M1; b && M2 && c || M3 || d # e",
		"# note\na <<E\n1\nE\nb":       "# note\nT; a <<E\n1\nE\nM1; b",
		"a\nb && c":                    "T; a\n{ M1; b; } && M2 && c",
		"a & b":                        "T; a & { M1; b; }",
		"a | b; c & echo $PIPESTATUS":  "T; a | b; { c & } 2>&2$(M1); { echo $PIPESTATUS; } 2>&2$(M2)",
		"a; echo $PIPESTATUS; program": "T; a; { echo $PIPESTATUS; } 2>&2$(M1); M2; program",
	} {
		actual, err := segment.Rewrite(script, "T")
		if actual = mark.ReplaceAllString(actual, "M$1"); actual != expected {
			t.Errorf("%q: got %q, %v; expected %q", script, actual, err, expected)
		}
	}
	if _, err := segment.Rewrite("a", "T"); err == nil {
		t.Error("a single command was rewritten")
	}
}

func FuzzRewrite(f *testing.F) {
	for _, script := range readAgentScripts(f) {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		segments, ok := segment.Split(script)
		if !ok {
			return
		}
		end := 0
		for _, s := range segments {
			if s.Start < end || s.End <= s.Start || !strings.HasPrefix(s.Source, script[s.Start:s.End]) {
				t.Fatalf("bad segment %+v", s)
			}
			end = s.End
		}
		rewritten, err := segment.Rewrite(script, segment.Tracker("/it's here"))
		if err == nil {
			_, err = syntax.NewParser().Parse(strings.NewReader(rewritten), "")
		}
		if err != nil || strings.Count(rewritten, "\n") != strings.Count(script, "\n") {
			t.Fatalf("%q became %q: %v", script, rewritten, err)
		}
	})
}
