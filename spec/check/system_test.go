package check_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// parseSystemArchive parses the text before the first file of a txtar archive as a system, whose specs are the files.
func parseSystemArchive(t *testing.T, text string) *spec.System {
	t.Helper()
	archive := txtar.Parse([]byte(text))
	system, err := spec.ParseSystem("s.yaml", archive.Comment, func(path string) (*spec.Spec, error) {
		return spec.Parse(path, archive.Files[slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == path })].Data)
	})
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func runSystemCheck(t *testing.T, system *spec.System, options check.Options) *check.Report {
	t.Helper()
	report, err := check.System(t.Context(), system, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range report.Failures {
		replayed := sim.NewSystem(system)
		for _, line := range slices.Concat(failure.Trace, failure.Cycle) {
			if actual, err := replayed.Apply(line); err != nil || actual.String() != line.String() {
				t.Fatalf("%s replays as %s, with the error %v, in:\n%s", line, actual, err, failure)
			}
		}
	}
	return report
}

// summarizeFailures lists each failure with the number of its trace lines.
func summarizeFailures(report *check.Report) string {
	var parts []string
	for _, f := range report.Failures {
		name := string(f.Kind)
		if f.Property != nil {
			name = f.Property.Title
		}
		parts = append(parts, fmt.Sprintf("%s %d%s", name, len(f.Trace), strings.Repeat(" and a cycle", min(len(f.Cycle), 1))))
	}
	return strings.Join(parts, ", ")
}

func loadCommit(t *testing.T, file string, participantCount int) *spec.System {
	path := "../../examples/commit/" + file
	system, err := spec.ParseSystem(path, []byte(strings.ReplaceAll(readFile(t, path), " 3", fmt.Sprint(" ", participantCount))), spec.Load)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func TestCommitStateCounts(t *testing.T) {
	for participantCount, expected := range map[int]int{2: 141, 3: 1339, 4: 13017} {
		if report := runSystemCheck(t, loadCommit(t, "commit.yaml", participantCount), check.Options{Unreduced: true}); report.States != expected || !report.HasPassed() {
			t.Errorf("expected a pass with %d states:\n%s", expected, report)
		}
	}
	if report := runSystemCheck(t, loadCommit(t, "commit.yaml", 8), check.Options{MaxStates: 20_000}); !report.HasPassed() || report.GetScope() != check.AllValues {
		t.Error(report)
	}
}

func TestCommitVariantsFail(t *testing.T) {
	for file, expected := range map[string]string{"duplicate-vote-bug.yaml": "the outcome is atomic 12", "lost-decision-bug.yaml": "dead-end 13"} {
		for _, options := range []check.Options{{}, {Unreduced: true}} {
			if report := runSystemCheck(t, loadCommit(t, file, 3), options); summarizeFailures(report) != expected {
				t.Errorf("expected %s:\n%s", expected, report)
			}
		}
	}
}

// In lockSystem the server stores the indexes of clients. With one waiting slot, a client can be denied forever.
const lockSystem = `system: lock
instances:
  server: server.yaml
  client: {spec: client.yaml, count: %d}
links:
  - {from: client.request, to: server.request, with: {id: sender}}
  - {from: client.release, to: server.release}
  - {from: server.grant, to: client.grant, route: {index: action.id}}
  - {from: server.deny, to: client.deny, route: reply}
properties:
  exclusion: always count(client.holding) <= 1
  answer: "for each client: client.request leads to client.grant or client.deny"
  any grant: client.request leads to client.grant
  no starvation: "for each client: client.request leads to client.grant"
-- server.yaml --
machine: server
vars: {next: -1..31}
events: {request: {arrives: true, with: {id: 0..31}}, release: {arrives: locked}}
actions: {grant: {with: {id: int}}, deny: }
initial: free
states:
  free: {on: {request: {do: grant(event.id), to: locked}}}
  locked:
    on:
      request: [{if: next < 0, do: next = event.id}, {do: deny}]
      release: [{if: next >= 0, do: grant(next); next = -1}, free]
-- client.yaml --
machine: client
events: {begin: , finish: {fair: true}, grant: {arrives: waiting}, deny: {arrives: waiting}}
actions: {request: , release: }
initial: idle
states:
  idle: {on: {begin: waiting}}
  waiting: {entry: request, on: {grant: holding, deny: waiting}}
  holding: {on: {finish: {do: release, to: idle}}}
`

func TestSymmetryKeepsLivenessWithIndexesInVars(t *testing.T) {
	for clientCount, hasStarvation := range map[int]bool{2: false, 3: true, 4: true} {
		system := parseSystemArchive(t, fmt.Sprintf(lockSystem, clientCount))
		reduced, unreduced := runSystemCheck(t, system, check.Options{}), runSystemCheck(t, system, check.Options{Unreduced: true})
		summary := summarizeFailures(reduced)
		if summary != summarizeFailures(unreduced) || reduced.States >= unreduced.States || strings.HasPrefix(summary, "no starvation") != hasStarvation || strings.Contains(summary, ",") {
			t.Errorf("with %d clients, the reduced search gives:\n%s\nand the unreduced one:\n%s", clientCount, reduced, unreduced)
		}
	}
}

const pingSpecs = `
-- a.yaml --
machine: a
events: {go: {with: {n: 0..3}}, stop: }
actions: {ping: {with: {n: int}}}
initial: active
states: {active: {on: {go: {do: ping(event.n), to: sent}, stop: done}}, sent: {on: {go: {do: ping(0), to: done}, stop: done}}, done: {final: true}}
-- b.yaml --
machine: b
params: {n: 0..3}
events: {ping: {arrives: not busy, with: {n: 0..2}}, finish: {fair: true}}
initial: idle
states: {idle: {on: {ping: busy, finish: done}}, busy: {on: {finish: done}}, done: {final: true}}
properties: {pinged once: ping at most once}
`

func TestSystemFailureKinds(t *testing.T) {
	for _, test := range []struct{ name, text, expected, message string }{
		{"arrives", "links: [{from: a.ping, to: b.ping, with: {n: 0}}]", "unhandled 6", "its `arrives` condition `not busy` is false"},
		{"capacity", "capacity: 1\nlinks: [{from: a.ping, to: b.ping, with: {n: 0}}]", "unhandled 6, overflow 4", "the queue is full"},
		{"field", "links: [{from: a.ping, to: b.ping}]", "unhandled 6, range 3", "outside"},
		{"index", "links: [{from: a.ping, to: b.ping, with: {n: 0}, route: {index: action.n}}]", "unhandled 6, range 3", "the index is 1, outside 0..0"},
		{"start", "links: [{from: a.ping, starts: b}]", "unhandled 4", "`b` has not ended"},
		{"a property across machines", "links: [{from: a.ping, starts: b, route: any}]\nproperties: {p: always not (b.idle and b.n == 3)}", "p 3, unhandled 4", "is false"},
		{"a lossy link", "links: [{from: a.ping, to: b.ping, with: {n: 0}, lossy: true}]\nproperties: {p: a.ping leads to b.ping}", "p 4, unhandled 6", "can wait forever"},
	} {
		t.Run(test.name, func(t *testing.T) {
			report := runSystemCheck(t, parseSystemArchive(t, "system: s\ninstances: {a: a.yaml, b: b.yaml}\n"+test.text+pingSpecs), check.Options{})
			if summarizeFailures(report) != test.expected || !strings.Contains(report.String(), test.message) {
				t.Errorf("got %q, expected %q and the text %q in:\n%s", summarizeFailures(report), test.expected, test.message, report)
			}
		})
	}
}

func TestOwnLivenessDoesNotAssumeThatALinkIsFair(t *testing.T) {
	report := runSystemCheck(t, parseSystemArchive(t, `system: s
instances: {a: a.yaml, c: c.yaml}
links: [{from: a.ping, to: c.ping}]
-- c.yaml --
machine: c
events: {ping: {fair: true}}
initial: idle
states: {idle: {on: {ping: done}}, done: {final: true}}
properties: {ends: enter idle leads to enter done}`+pingSpecs), check.Options{})
	if actual := summarizeFailures(report); actual != "c: ends 2, dead-end 3" {
		t.Errorf("got %q in:\n%s", actual, report)
	}
}

func TestSystemLimitNamesWhatToShrink(t *testing.T) {
	_, err := check.System(t.Context(), loadCommit(t, "commit.yaml", 8), check.Options{MaxStates: 1000})
	if _, ok := errors.AsType[*check.LimitError](err); !ok || !strings.Contains(err.Error(), "group `participant` has 8 members") ||
		!strings.Contains(err.Error(), "a queue from `coordinator` to `participant` has") {
		t.Errorf("got %v, expected a limit error that names the group and the queue", err)
	}
}
