package check

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

// A footprint that lacks a bit shows here as a different step, even if no report would change.
func TestStepCacheChangesNoStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { compareCachedSteps(t.Context(), t, spectest.GenerateText().Draw(t, "spec")) })
}

// Random specs rarely have these dependencies.
func TestFootprintsHaveIndirectReads(t *testing.T) {
	const header = "machine: m\ninitial: s\nvars: {a: bool, b: bool}\n"
	for name, text := range map[string]string{
		"a guard can enable `always` after any event": `events: {flip: }
guards: {g: }
states: {s: {on: {flip: {do: a = not a}}, always: {if: g and not b, do: b = true}}}
properties: {p: reachable a}`,
		"a property tests a var when a raised event is taken": `events: {flip: , go: , raised: {internal: true}}
states: {s: {on: {flip: {do: a = not a}, go: {do: raise raised}, raised: ignore}}}
properties: {p: never raised while a}`,
		"two timers of another region share a bit": `events: {flip: }
timers: {t: 1s, u: 1s}
states:
  s:
    parallel: true
    states:
      flipping: {on: {flip: {do: a = not a}}}
      timing: {initial: x, states: {x: {after: {t: y}}, y: {after: {u: x}}}}
properties: {p: flip while a leads to t}`,
		"a region completes its parent only if the other is final": `events: {left: , right: }
states:
  s:
    parallel: true
    on-done: s
    states:
      l: {initial: l1, states: {l1: {on: {left: l2}}, l2: {final: true}}}
      r: {initial: r1, states: {r1: {on: {right: r2}}, r2: {final: true}}}`,
	} {
		t.Run(name, func(t *testing.T) { compareCachedSteps(t.Context(), t, header+text) })
	}
}

func compareCachedSteps(ctx context.Context, t rapid.TB, text string) {
	const maxStates = 2000
	s, err := spec.Parse("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	p := compileProgram(analyzeSpec(s).newCheckScope())
	g, err := exploreGraph(ctx, p, Options{MaxStates: maxStates, Workers: 1}.withDefaults())
	if err != nil {
		t.Skip(err)
	}
	if slices.ContainsFunc(g.findings, func(f finding) bool { return f.kind == Loop }) {
		t.Skip("a step that loops can take many milliseconds")
	}
	plain, cached := newWorker(p, g.labels), newWorker(p, g.labels)
	cached.cache.freeBytes, cached.cache.isEager = maxCacheBytes, true
	listFindings := func(w *worker) (findings []string) {
		for _, f := range w.findings {
			findings = append(findings, fmt.Sprint(f.findingKey, f.input))
		}
		return findings
	}
	for n := range node(g.store.count) {
		g.expandNodes(plain, int(n), int(n)+1)
		g.expandNodes(cached, int(n), int(n)+1)
		if !slices.Equal(cached.steps, plain.steps) || !slices.Equal(cached.keys, plain.keys) || cached.stepCount != plain.stepCount {
			t.Fatalf("node %d has the cached steps %v to %x, expected %v to %x", n, cached.steps, cached.keys, plain.steps, plain.keys)
		}
		if actual, expected := listFindings(cached), listFindings(plain); !slices.Equal(actual, expected) {
			t.Fatalf("node %d has the findings %v with the cache, expected %v", n, actual, expected)
		}
	}
}
