package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

// repeatNumbered repeats format, with # counting up from 0 and @ one ahead of it.
func repeatNumbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(format, "#", fmt.Sprint(i)), "@", fmt.Sprint(i+1)))
	}
	return text.String()
}

func buildNestedStates(levels int) string {
	return "{machine: m, " + repeatNumbered(levels, "initial: s#, states: {s#: {") + strings.Repeat("}}", levels) + "}"
}

func TestLimitsAreExact(t *testing.T) {
	const header = "machine: m" + oneState
	for _, test := range []struct {
		name     string
		limit    int
		text     func(n int) string
		expected string
	}{
		{"file size", spec.MaxFileSize, func(n int) string {
			return header + strings.Repeat("#", n-len(header))
		}, "the file is larger than 8 MiB"},
		{"indicators", spec.MaxIndicators, func(n int) string {
			return header + "# " + strings.Repeat(":", n-strings.Count(header, ":")-strings.Count(header, "{"))
		}, "more than 1000000 YAML indicators"},
		{"flow indicators", spec.MaxFlowIndicators, func(n int) string {
			return header + "# " + strings.Repeat(",", n-strings.Count(header, "{"))
		}, "more than 250000 YAML indicators"},
		{"levels of states", (spec.MaxDepth - 1) / 2, buildNestedStates, "nested more than 256 deep"},
		{"states", spec.MaxNames, func(n int) string {
			return "machine: m\ninitial: s0\nstates:\n" + repeatNumbered(n, "  s#:\n")
		}, "more than 50000 states"},
		{"events and timers", spec.MaxNames, func(n int) string {
			return header + "timers: {t: 1s}\nevents:\n" + repeatNumbered(n-1, "  e#:\n")
		}, "more than 50000 events and timers"},
		{"tokens", spec.MaxTokens, func(n int) string {
			return header + "events: {e: {arrives: " + strings.Repeat("not ", n-1) + "idle}}"
		}, "more than 1000 tokens"},
		{"integers", spec.MaxInt, func(n int) string {
			return header + fmt.Sprintf("vars: {n: %d..%d}", -n, n)
		}, "is too large"},
		{"times", spec.MaxTimes, func(n int) string {
			return header + fmt.Sprintf("properties: {p: enter idle at most %d times}", n)
		}, "can count up to 10000"},
		// In each leaf, 40 rules count 1 each and 99 for their guard.
		{"table", spec.MaxProgramSize / 4000, func(n int) string {
			return "machine: m\nevents: {e: }\ninitial: s0\nstates:\n" + repeatNumbered(n, "  s#:\n") +
				"on:\n  e:\n" + strings.Repeat("  - if: "+strings.Repeat("not ", 98)+"true\n", 40)
		}, "more than 4000000 entries"},
	} {
		t.Run(test.name, func(t *testing.T) {
			parseSpec(t, test.text(test.limit))
			if actual := parseErrors(t, "m.yaml", test.text(test.limit+1))[0]; !strings.Contains(actual.Message, test.expected) {
				t.Errorf("got %v, expected %q", actual, test.expected)
			}
		})
	}
}

// measureAllocation returns the bytes that f allocates, a cost that does not depend on CPU load.
func measureAllocation(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestOversizedInputsAreRejectedWithBoundedAllocation(t *testing.T) {
	const deep = 100_000
	for _, test := range []struct{ name, text, expected string }{
		{"aliases", "a0: &a0 [x]\n" + repeatNumbered(60, "a@: &a@ [*a#, *a#]\n"), "larger than 16 MiB"},
		{"merge keys", "a0: &a0 {x: y}\n" + repeatNumbered(60, "a@: &a@ {<<: [*a#, *a#]}\n"), "larger than 16 MiB"},
		{"a long text, aliased", "a: &a " + strings.Repeat("x", deep) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "larger than 16 MiB"},
		{"depth through aliases", "a0: &a0 [x]\n" + repeatNumbered(1000, "a@: &a@ [*a#]\n"), "nested more than"},
		{"brackets", strings.Repeat("[", deep), "nested more than"},
		{"dashes", strings.Repeat("- ", deep), "nested more than"},
		{"JSON", strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000), "nested more than"},
		{"parentheses", "machine: m" + oneState + "properties:\n  p: always " + strings.Repeat("(", deep), "tokens"},
		{"a Go type", "machine: m" + oneState + "vars: {v: '" + strings.Repeat("*", deep) + "int'}", "at most 1000 characters"},
		{
			"every event in every state",
			"machine: m\ninitial: s0\nstates:\n" + repeatNumbered(1200, "  s#:\n") + "events:\n" + repeatNumbered(1200, "  e#:\n") + "on:\n" + repeatNumbered(1200, "  e#: s#\n"),
			"lowered program",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			var actual spec.ErrorList
			if cost := measureAllocation(func() { actual = parseErrors(t, "m.yaml", test.text) }); cost > 32<<20 {
				t.Errorf("refusing %d bytes allocated %d", len(test.text), cost)
			}
			if len(actual) != 1 || !strings.Contains(actual[0].Message, test.expected) {
				t.Errorf("got %v, expected only %q", actual, test.expected)
			}
		})
	}
}

func TestDenseFilesAreRejectedBeforeParsing(t *testing.T) {
	for name, parts := range map[string][3]string{
		"flow list":    {"[", "a,", "a]"},
		"flow mapping": {"{", "a,", "a}"},
		"nested lists": {"[", "[[[[[[[[]]]]]]]],", "a]"},
		"block list":   {"", "- a\n", ""},
		"JSON":         {`{"a":[`, "1,", "1]}"},
	} {
		text := parts[0] + strings.Repeat(parts[1], (spec.MaxFileSize-16)/len(parts[1])) + parts[2]
		var actual spec.ErrorList
		if bytes := measureAllocation(func() { actual = parseErrors(t, "m.yaml", text) }); bytes > 12*spec.MaxFileSize {
			t.Errorf("%s: rejecting %d bytes allocated %d", name, len(text), bytes)
		}
		if expected := "more than 1000000 YAML indicators"; len(actual) != 1 || !strings.Contains(actual[0].Message, expected) {
			t.Errorf("%s: got %v, expected only %q", name, actual, expected)
		}
	}
}

func TestSizeErrorDoesNotMentionAliasesUnlessTheyCauseIt(t *testing.T) {
	// Each key has an implicit null value, so an entry counts as 28 bytes.
	text := "a: &a x\nb: *a\n" + strings.Repeat("abcdefghijkl:\n", spec.MaxFileSize/14-1)
	text = strings.Replace(text, "abcdefghijkl:\n", "a:\nb:\nc:\nd:\n", 1000)
	actual := parseErrors(t, "m.yaml", text)
	if expected := "the YAML nodes of the spec are larger than 16 MiB"; len(actual) != 1 || actual[0].Message != expected {
		t.Errorf("got %v, expected only %q", actual, expected)
	}
}

func TestErrorsAreCapped(t *testing.T) {
	actual := parseErrors(t, "m.yaml", repeatNumbered(5000, "key#: 1\n"))
	if last := actual[len(actual)-1]; len(actual) != spec.MaxErrors+1 || last.Message != "too many errors" {
		t.Errorf("got %d errors, ending with %v", len(actual), last)
	}
}

func TestLoadReadsNoMoreThanTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.yaml")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, 32*spec.MaxFileSize); err != nil {
		t.Fatal(err)
	}
	var err error
	cost := measureAllocation(func() { _, err = spec.Load(path) })
	if err == nil || !strings.Contains(err.Error(), "larger than 8 MiB") || cost > 8*spec.MaxFileSize {
		t.Errorf("got %v after allocating %d bytes", err, cost)
	}
}
