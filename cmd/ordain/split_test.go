package main

import (
	"errors"
	"strings"
	"testing"
)

func TestSplitReportsEncodingProblems(t *testing.T) {
	for script, expected := range map[string]struct {
		note   string
		status error
	}{
		"a; b\n":                        {},
		"a; b\r\n":                      {"CRLF", statusFailure},
		"\ufeffa; b\n":                  {"byte order mark", nil},
		"\xff\xfea\x00;\x00b\x00\n\x00": {"UTF-16", statusFailure},
	} {
		var stdout, stderr strings.Builder
		cmd := newRootCommand()
		cmd.SetArgs([]string{"split"})
		cmd.SetIn(strings.NewReader(script))
		cmd.SetOut(&stdout)
		cmd.SetErr(&stderr)
		err := cmd.Execute()
		if note := stderr.String(); !errors.Is(err, expected.status) || !strings.Contains(note, expected.note) || expected.note == "" && note != "" {
			t.Errorf("%q: got %q, %v; expected %q, %v", script, note, err, expected.note, expected.status)
		}
	}
}
