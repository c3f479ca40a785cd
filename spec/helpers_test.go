package spec_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

// oneState completes a spec whose states do not matter.
const oneState = "\ninitial: idle\nstates: {idle: }\n"

func parseSpec(t testing.TB, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parseErrors(t testing.TB, file, text string) spec.ErrorList {
	t.Helper()
	_, err := spec.Parse(file, []byte(text))
	list, ok := errors.AsType[spec.ErrorList](err)
	if !ok {
		t.Fatalf("got error %v, expected an ErrorList", err)
	}
	return list
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func globFiles(t testing.TB, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

func joinMapped[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, " ")
}

func formatStateNames(states []*spec.State) string {
	return joinMapped(states, func(s *spec.State) string { return s.Name })
}

func formatEventNames(events []*spec.Event) string {
	return joinMapped(events, func(e *spec.Event) string { return e.Name })
}

// newEnv returns the environment of a spec without regions that is in leaf, with the default values.
func newEnv(s *spec.Spec, leaf *spec.State) *spec.Env {
	return &spec.Env{Slots: []uint16{uint16(leaf.Index)}, Values: s.ListDefaults()}
}
