// Package check proves a spec's properties by exploring every order of events,
// or finds a shortest run that violates each.
//
// In a test, one line does it:
//
//	check.Test(t, "agent.yaml")
//
// One breadth-first search visits every stable state, holding only the values
// that something tests. Properties with monitor states are then checked on
// the graph it found, all in one pass. Where that search cannot try every value,
// the same search runs on an abstraction of the numbers.
package check

import (
	"cmp"
	"context"
	"runtime"

	"github.com/ordain-go/ordain/spec"
)

// The limits that apply unless [Options] sets others.
const (
	DefaultMaxStates = 20_000_000
	DefaultMaxMemory = 2 << 30
)

// Options bound a check and report its progress. The zero value is ready to use.
type Options struct {
	// MaxStates is the maximum number of stable states to visit.
	MaxStates int
	// MaxMemory is the maximum size of the search's tables, in bytes.
	MaxMemory int64
	// Workers is the number of goroutines, GOMAXPROCS by default. It never changes a report.
	Workers int
	// Unreduced turns off the symmetry and partial-order reductions of a system. They change only Report.States.
	Unreduced bool
	// Progress, if set, is called often with the number of states found so far.
	Progress func(states int)

	cachesEagerly bool // see stepCache.isEager
}

func (o Options) withDefaults() Options {
	o.MaxStates = min(cmp.Or(max(o.MaxStates, 0), DefaultMaxStates), maxStateCount)
	o.MaxMemory = cmp.Or(max(o.MaxMemory, 0), DefaultMaxMemory)
	o.Workers = cmp.Or(max(o.Workers, 0), runtime.GOMAXPROCS(0))
	return o
}

// Spec checks a spec and, if it passes, the [Upgrade] from each spec in its `upgrades-from`.
// Its failures are in the report. The error is a [*LimitError] or that of ctx:
// a search that did not finish has no report.
func Spec(ctx context.Context, s *spec.Spec, options Options) (*Report, error) {
	v := newVerification(ctx, analyzeSpec(s), options)
	if err := v.run(); err != nil {
		return nil, err
	}
	report := v.buildReport()
	if len(report.Failures) == 0 { // otherwise the proofs of its upgrades would repeat them
		if err := v.addUpgrades(report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// TB is the part of [testing.TB] that [Test] needs.
type TB interface {
	Helper()
	Context() context.Context
	Fatal(args ...any)
}

// Test checks the spec or system file at path, and fails the test with the report if
// anything fails. A bounded verdict passes.
func Test(t TB, path string) *Report {
	t.Helper()
	s, system, err := spec.LoadSpecOrSystem(path)
	var report *Report
	if system != nil {
		report, err = System(t.Context(), system, Options{})
	} else if s != nil {
		report, err = Spec(t.Context(), s, Options{})
	}
	if err != nil {
		t.Fatal(err)
	} else if !report.HasPassed() {
		t.Fatal("\n", report)
	}
	return report
}
