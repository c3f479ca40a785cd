package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/verify"
)

// A page requests figures with "<!-- generate KIND GLOB -->". The text between
// that line and closingMarker is replaced by a figure for each spec that matches.
const (
	openingMarker = "<!-- generate "
	closingMarker = "<!-- end generate -->"
)

func rewritePage(path string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := expandMarkers(string(page))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if text == string(page) {
		return nil
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

func expandMarkers(page string) (string, error) {
	parts := strings.Split(page, openingMarker)
	for i := 1; i < len(parts); i++ {
		directive, rest, _ := strings.Cut(parts[i], " -->\n")
		_, after, closed := strings.Cut(rest, closingMarker)
		if !closed {
			return "", fmt.Errorf("figure %d has no %s", i, closingMarker)
		}
		text, err := renderFigures(directive)
		if err != nil {
			return "", fmt.Errorf("%s: %w", directive, err)
		}
		parts[i] = directive + " -->\n" + text + closingMarker + after
	}
	return strings.Join(parts, openingMarker), nil
}

func renderFigures(directive string) (string, error) {
	kind, glob, _ := strings.Cut(directive, " ")
	paths, err := filepath.Glob(glob)
	if err != nil || len(paths) == 0 {
		return "", errors.Join(errors.New("no spec matches"), err)
	}
	texts := make([]string, len(paths))
	for i, path := range paths {
		s, err := spec.Load(filepath.ToSlash(path))
		if err != nil {
			return "", err
		}
		if texts[i], err = renderFigure(kind, s); err != nil {
			return "", err
		}
	}
	return strings.Join(texts, "\n"), nil
}

func renderFigure(kind string, s *spec.Spec) (string, error) {
	switch kind {
	case "diagram":
		return formatMermaidBlock(s, diagram.Options{}), nil
	case "sections": // for a page in docs
		return fmt.Sprintf("## %s\n\n%s\nIts spec is [%s](../%[3]s).\n\n%s",
			s.Name, strings.TrimSpace(s.Doc), s.Pos.File, formatMermaidBlock(s, diagram.Options{})), nil
	case "counterexample":
		return renderCounterexample(s)
	}
	return "", fmt.Errorf("the kind is %q, expected diagram, sections or counterexample", kind)
}

func renderCounterexample(s *spec.Spec) (string, error) {
	report, err := check.Spec(context.Background(), s, check.Options{})
	if err != nil {
		return "", err
	}
	if len(report.Failures) == 0 {
		return "", errors.New("the spec has no counterexample")
	}
	failure := report.Failures[0]
	var path diagram.Options
	err = verify.ReplaySteps(s, slices.Concat(failure.Trace, failure.Cycle), func(f verify.Frame) { path.AddStep(f.Taken, f.Entered, f.Leaves) })
	return "```\n" + strings.TrimSpace(failure.String()) + "\n```\n\n" + formatMermaidBlock(s, path), err
}

func formatMermaidBlock(s *spec.Spec, path diagram.Options) string {
	return "```mermaid\n" + string(diagram.Mermaid(s, path)) + "```\n"
}
