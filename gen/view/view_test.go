package view

import (
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// The rendered page is tested in Chromium, in test/browser.

func TestEveryCounterexampleHasAllItsSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := spectest.GenerateSpec().Draw(t, "spec")
		report, err := check.Spec(t.Context(), s, check.Options{MaxStates: 5000})
		if err != nil {
			t.Skip(err)
		}
		p := &Page{spec: s}
		if err := p.SetReport(report); err != nil {
			t.Fatal(err)
		}
		var failed []finding
		for _, f := range append(p.data.Check.Properties, p.data.Check.Others...) {
			if f.Verdict == check.Failed {
				failed = append(failed, f)
			}
		}
		if len(failed) != len(report.Failures) {
			t.Fatalf("%d failures are shown, expected %d", len(failed), len(report.Failures))
		}
		for i, failure := range report.Failures {
			for row, step := range append(failure.Trace, failure.Cycle...) {
				if r := failed[i].Run; row >= r.countRows() || formatRowLeaves(s, r, row) != formatLeaves(step) {
					t.Fatalf("step %d is missing or has another state in the run of\n%s", row, failure)
				}
			}
		}
	})
}

// A repeatReader yields its line indefinitely.
type repeatReader string

func (r repeatReader) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(r), len(p)/len(r))), nil
}

func TestTraceLimit(t *testing.T) {
	s, err := spec.Parse("m.yaml", []byte("{machine: m, initial: a, states: {a: {final: true}}}"))
	if err != nil {
		t.Fatal(err)
	}
	const line = `{"params":{},"state":"a"}` + "\n"
	p := &Page{spec: s}
	if err := p.setTraceWithLimit("t", strings.NewReader(strings.Repeat(line, 3)), 3); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for _, trace := range []io.Reader{strings.NewReader(strings.Repeat(line, 4)), repeatReader(line)} {
		if err := p.setTraceWithLimit("t", trace, 3); err == nil || !strings.Contains(err.Error(), "limit of 3 steps") {
			t.Errorf("above the limit: got %v", err)
		}
	}
}

func formatRowLeaves(s *spec.Spec, r *run, row int) string {
	var leaves []*spec.State
	for _, index := range r.Leaves.Values[r.Leaves.Rows[row]] {
		leaves = append(leaves, s.States[index])
	}
	return spec.FormatStates(leaves)
}

func TestBoundedReportIsNotShownAsProved(t *testing.T) {
	s, err := spec.Parse("m.yaml", []byte(`machine: m
vars: {n: {type: int, check: 0..4}}
events: {add: }
initial: a
states: {a: {on: {add: {do: n = n + 2}}}}
properties: {even: always n != 101}`))
	if err != nil {
		t.Fatal(err)
	}
	report, err := check.Spec(t.Context(), s, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p := &Page{spec: s}
	if err := p.SetReport(report); err != nil {
		t.Fatal(err)
	}
	if data := p.data.Check; data.Verdict != check.Bounded || data.Properties[0].Verdict != check.Bounded || len(data.Warnings) != 1 {
		t.Errorf("got %+v, expected bounded verdicts and one bound", data)
	}
}

func TestEverySystemCounterexampleHasAllItsLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		system, err := spectest.ParseSystemArchive(spectest.GenerateSystemText().Draw(t, "system"))
		if err != nil {
			t.Fatal(err)
		}
		report, err := check.System(t.Context(), system, check.Options{MaxStates: 2000})
		if err != nil {
			t.Skip(err)
		}
		p := &Page{system: system}
		for _, failure := range report.Failures {
			var f finding
			if err := p.setCounterexample(&f, failure); err != nil {
				t.Fatal(err)
			}
			for row, line := range append(failure.Trace, failure.Cycle...) {
				r := f.Run
				if row >= r.countRows() || r.Sequence.Lanes[r.Sequence.Lane[row]].ID != line.ID ||
					formatRowLeaves(system.FindInstance(line.ID).Group.Spec, r, row) != formatLeaves(line) {
					t.Fatalf("line %d is missing or has another instance or state in the run of\n%s", row, failure)
				}
			}
		}
	})
}
