package main

import (
	"os"
	"strings"
	"testing"
)

func TestPagesAreUpToDate(t *testing.T) {
	t.Chdir("../../..")
	for _, path := range []string{"README.md", "docs/machines.md"} {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		stale := strings.ReplaceAll(string(page), "stateDiagram-v2", "stale")
		if stale == string(page) {
			t.Errorf("%s has no diagram", path)
		}
		if actual, err := expandMarkers(stale); err != nil || actual != string(page) {
			t.Errorf("%s is stale; run make generate (error: %v)", path, err)
		}
	}
}

func TestInvalidMarkers(t *testing.T) {
	t.Chdir("../../../machine/agent")
	const end = "\n" + closingMarker
	for page, expected := range map[string]string{
		"<!-- generate diagram agent.yaml -->\nprose":                                      "has no <!-- end",
		"<!-- generate diagram agent.yaml -->\n<!-- generate diagram agent.yaml -->" + end: "figure 1 has no",
		"<!-- generate diagram absent.yaml -->" + end:                                      "no spec matches",
		"<!-- generate photo agent.yaml -->" + end:                                         "expected diagram",
		"<!-- generate counterexample agent.yaml -->" + end:                                "no counterexample",
	} {
		if _, err := expandMarkers(page); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", page, err, expected)
		}
	}
}
