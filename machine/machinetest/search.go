package machinetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A failureSearch is the state of one test's search for a failing run.
type failureSearch struct {
	*conformanceConfig
	suite    *Suite
	t        *testing.T
	buffers  runBuffers
	evidence *evidence // nil unless a property is checked

	// cleanupFailure is the first run whose only error was a leak or a blocked Close. It is
	// deferred, because a system that always leaks would mask every other failure.
	cleanupFailure        *Failure
	reportCleanupFailures bool
	// barriers, if set, makes concurrent events start together, which is slower and exposes more races.
	barriers *barrierFactory
}

// newFailureSearch returns a search that checks property or, if it is nil, conformance.
func (s *Suite) newFailureSearch(t *testing.T, property *spec.Property) *failureSearch {
	t.Helper()
	s.mustInit(t)
	config := &conformanceConfig{spec: s.Spec, hidden: s.hidden, requiresDiscard: s.requiresDiscard, streams: s.streams, tolerance: s.Tolerance}
	fs := &failureSearch{conformanceConfig: config, suite: s, t: t, buffers: runBuffers{scratchModel: sim.New(s.Spec)}}
	if property != nil {
		fs.evidence = newEvidence(s, property)
		config.properties, config.subject = []*spec.Property{property}, fs.evidence.propertySubject
	}
	if len(s.Spec.Guards) > 0 {
		s.probeOnce.Do(func() { s.reportsSteps = fs.runStart().reportsSteps })
	}
	return fs
}

// runStart runs a system with no operations.
func (fs *failureSearch) runStart() *run {
	return fs.executeRun(runConfig{params: fs.suite.resolveParams(nil)}, func(*run) {})
}

// filterFailure returns r's failure, or nil if that is a deferred cleanup failure.
func (fs *failureSearch) filterFailure(r *run) *Failure {
	if r.failure == nil || !r.failure.isCleanupFailure || fs.reportCleanupFailures {
		return r.failure
	}
	if fs.cleanupFailure == nil {
		fs.cleanupFailure = r.failure
	}
	return nil
}

func (fs *failureSearch) runScript(generated script) *Failure {
	return fs.filterFailure(fs.executeRun(generated.runConfig, generated.applyChoices))
}

// checkRandomScripts runs random scripts, and ends the test if one fails.
func (fs *failureSearch) checkRandomScripts(concurrent bool) {
	fs.t.Helper()
	scripts := fs.suite.newScriptGenerator(concurrent)
	var last *Failure
	var lastScript script
	// Rapid ends the test after shrinking a failure, and prints how to reproduce it.
	defer func() {
		if last != nil {
			// T.Log would prefix the position of this deferred call, which is in the runtime.
			fmt.Fprintln(fs.t.Output(), fs.minimizeFailure(last))
			fs.t.Fail()
		}
	}()
	rapid.Check(fs.t, func(rapidT *rapid.T) {
		generated := scripts.Draw(rapidT, "script")
		if last != nil && slices.ContainsFunc(last.operations, operation.isBurst) {
			// A race need not recur, which rapid would report as a flaky test. Leave its shrinking to minimizeFailure.
			if !slices.Equal(generated.choices, lastScript.choices) {
				return
			}
		} else if f := fs.runScript(generated); f != nil {
			last, lastScript = f, generated
		} else {
			return
		}
		rapidT.Fatalf("the run failed; its trace follows")
	})
}

// checkConformance runs random scripts. It runs them again for a deferred cleanup failure,
// so that rapid reports a seed for it.
func (fs *failureSearch) checkConformance(concurrent bool) {
	fs.t.Helper()
	if fs.checkRandomScripts(concurrent); fs.cleanupFailure != nil {
		fs.reportCleanupFailures = true
		fs.checkRandomScripts(concurrent)
		fs.reportFailure(fs.cleanupFailure)
	}
}

// findFailure runs a deterministic set of scripts, and returns the first failure or nil.
func (fs *failureSearch) findFailure() *Failure {
	const attempts = 200
	if paths, err := fs.suite.findPaths(fs.t); err == nil {
		if f := fs.runPaths(paths.Cover); f != nil {
			return f
		}
	}
	for seed := range 2 * attempts {
		if f := fs.runScript(fs.suite.newScriptGenerator(seed >= attempts && fs.properties == nil).Example(seed)); f != nil {
			return f
		}
	}
	return nil
}

// reportFailure ends the test with the minimized f, unless f is nil.
func (fs *failureSearch) reportFailure(f *Failure) {
	if fs.t.Helper(); f != nil {
		fs.t.Fatal(fs.formatFailure(f))
	}
}

func (fs *failureSearch) formatFailure(f *Failure) string {
	return "\n" + fs.minimizeFailure(f).String() + "\n\nTo reproduce: go test -run " + formatRunPattern(fs.t.Name())
}

// formatRunPattern returns the shell-quoted -run pattern that matches only the named test.
func formatRunPattern(name string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
	quoted, _ := syntax.Quote(pattern, syntax.LangBash) // it fails only on NUL, which package testing escapes
	return quoted
}
