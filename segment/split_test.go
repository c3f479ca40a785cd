package segment_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/segment"
)

func TestSplitFindsSpansAndSources(t *testing.T) {
	// Each expected value is a span's text, and then " => " and the source if that differs.
	for script, expected := range map[string][]string{
		"a && b || c; d | e":                   {"a", "b", "c", "d | e"},
		"echo é日本 ;  echo '✅;' # note":         {"echo é日本", "echo '✅;'"},
		"! a && { b; c; } >f\n(d; e)":          {"! a", "{ b; c; } >f", "(d; e)"},
		"a && b & c":                           {"a && b => a && b &", "c"},
		">f a \\\n b &&\n c":                   {">f a \\\n b", "c"},
		"cat <<E >f\né\nE\nb":                  {"cat <<E >f => cat <<E >f\né\nE", "b"},
		"a <<A && b <<-'B'\n$x\nA\n\t2\n\tB\n": {"a <<A => a <<A\n$x\nA", "b <<-'B' => b <<-'B'\n\t2\n\tB"},
		"a <<'E' | b; c\nE":                    {"a <<'E' | b => a <<'E' | b\nE", "c"},
		"{ a <<E\n1\nE\n}; b":                  {"{ a <<E\n1\nE\n}", "b"},
		"a <<A; b\n$(c <<C\n1\nC\n)\nA":        {"a <<A => a <<A\n$(c <<C\n1\nC\n)\nA", "b"},
		"time a <<E; b\n1\nE":                  {"time a <<E => time a <<E\n1\nE", "b"},
		"coproc a <<E; b\n1\nE":                {"coproc a <<E => coproc a <<E\n1\nE", "b"},
		"f() { a; } && f || b":                 {"f() { a; }", "f", "b"},
	} {
		segments, err := segment.Explain(script)
		var actual []string
		for _, s := range segments {
			text := script[s.Start:s.End]
			if text != s.Source {
				text += " => " + s.Source
			}
			actual = append(actual, text)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%q: %v (-expected +actual):\n%s", script, err, diff)
		}
	}
}

// readAgentScripts returns scripts that a language model wrote. The file's first paragraph describes its format.
func readAgentScripts(t testing.TB) (scripts []string) {
	text, err := os.ReadFile("testdata/agent-scripts.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(string(text), "\n\n")[1:] {
		if lines, ok := strings.CutPrefix(paragraph, "#lines\n"); ok {
			scripts = append(scripts, strings.Split(lines, "\n")...)
		} else {
			scripts = append(scripts, paragraph)
		}
	}
	return scripts
}

func TestNearlyAllAgentScriptsAreTracked(t *testing.T) {
	scripts, tracked := readAgentScripts(t), 0
	for _, script := range scripts {
		if _, err := segment.Explain(script); err != nil {
			t.Logf("%q: %v", script, err)
		} else {
			tracked++
		}
	}
	if t.Logf("%d of %d tracked", tracked, len(scripts)); tracked*100 < len(scripts)*99 {
		t.Error("expected at least 99%")
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, opening := range []string{"( ", "{ ", "$(", `"${a:-`, "if ", "time ", "f() ", "$((", "[[ ! ( "} {
		if _, err := segment.Explain("a; " + strings.Repeat(opening, 1<<16)); err == nil {
			t.Errorf("65,536 levels of %q were accepted", opening)
		}
	}
	for _, link := range []string{"a | ", "a && "} {
		if _, err := segment.Explain("a; { " + strings.Repeat(link, 5000) + "a; }"); err == nil || !strings.Contains(err.Error(), "too deeply") {
			t.Errorf("a long nested chain of %q: %v", link, err)
		}
	}
}

// largeScripts generate scripts of n repetitions.
var largeScripts = map[string]func(n int) string{
	"list":     func(n int) string { return strings.Repeat("make test 2>&1 | tail\n", n) },
	"chain":    func(n int) string { return strings.Repeat("a && ", n) + "b" },
	"heredocs": func(n int) string { return "b; a" + strings.Repeat(" <<E", n) + strings.Repeat("\ntext\nE", n) },
	"nesting": func(n int) string {
		return strings.Repeat(strings.Repeat("a $(", 100)+"b"+strings.Repeat(")", 100)+"\n", n/50)
	},
}

func TestLargeScriptsAreTracked(t *testing.T) {
	for shape, script := range largeScripts {
		if _, err := segment.Rewrite(script(9000), ":"); err != nil {
			t.Errorf("%s: %v", shape, err)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	for _, shape := range []string{"list", "chain", "heredocs", "nesting"} {
		for _, n := range []int{90, 900, 9000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				script := largeScripts[shape](n)
				b.SetBytes(int64(len(script)))
				for b.Loop() {
					if _, ok := segment.Split(script); !ok {
						b.Fatal("refused")
					}
				}
			})
		}
	}
}
