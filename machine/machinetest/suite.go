package machinetest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// A Suite tests one implementation against one spec. Rapid's flags, such as
// -rapid.checks and -rapid.seed, apply to it.
type Suite struct {
	Spec *spec.Spec
	// New creates and starts a system. It runs inside a synctest bubble, so the system must
	// block on channels and timers, not on real I/O. A panic in New, an event function or
	// Close fails the run; a panic in a goroutine that the system started terminates the test
	// binary.
	New func(r *Recorder) System

	// Params fixes the values of some params. The others are generated.
	Params machine.Fields
	// Durations overrides the spec's default durations, by timer name.
	Durations map[string]time.Duration
	// Hidden lists actions that the adapter cannot observe, and tasks for which it cannot
	// call [Recorder.DiscardResult]. They are assumed to occur as specified.
	Hidden []string
	// Streams lists groups of actions that the system reports independently, as from a
	// listener's goroutine. Within a step, order is checked inside each group and not between
	// groups. The actions that neither Streams nor Unordered lists form one more group.
	Streams [][]string
	// Unordered lists actions that may come at any position in their step.
	Unordered []string
	// Tolerance is how long before or after its deadline a timer may fire.
	Tolerance time.Duration
	// Serialized declares that, as in a generated machine, the system handles one event at a
	// time by construction, and no event's function waits for time or for another event. The
	// suite then runs faster, and [Suite.Concurrent] runs only its random bursts.
	Serialized bool

	initOnce        sync.Once
	initErr         error
	hidden          []bool
	streams         actionStreams
	durations       []time.Duration // by timer
	monitor         *monitor.Monitor
	inputKinds      []inputKind
	requiresDiscard []bool // by task
	hasFinalState   bool

	// reportsSteps is set if the spec has guards and a first run reported complete steps.
	probeOnce    sync.Once
	reportsSteps bool

	pathsOnce sync.Once
	paths     *check.Paths
	pathsErr  error

	// hasOutput is set once the system has reported something.
	hasOutput atomic.Bool

	mu                   sync.Mutex
	taken                []bool // by Rule.Index
	inconclusiveRunCount int    // runs that exceeded the linearization limits
}

// Load reads a spec, or fails the test.
func Load(t testing.TB, path string) *spec.Spec {
	t.Helper()
	s, err := spec.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// LoadGenerated is Load for generated tests. It also fails the test unless the spec's
// digest equals digest, its value when the code was generated.
func LoadGenerated(t testing.TB, path, digest string) *spec.Spec {
	t.Helper()
	s := Load(t, path)
	if s.ComputeDigest() != digest {
		t.Fatalf("%s has changed since the code was generated from it; run `go generate`", path)
	}
	return s
}

func (s *Suite) mustInit(t testing.TB) {
	t.Helper()
	if s.initOnce.Do(func() { s.initErr = s.initFields() }); s.initErr != nil {
		t.Fatalf("machinetest: %v", s.initErr)
	}
}

func (s *Suite) initFields() error {
	if s.Spec == nil || s.New == nil {
		return errors.New("Suite.Spec and Suite.New must not be nil")
	}
	if _, err := sim.New(s.Spec).Start(s.Params); err != nil {
		return fmt.Errorf("in Suite.Params: %w", err)
	}
	s.hidden, s.monitor = make([]bool, len(s.Spec.Actions)), monitor.New(s.Spec)
	for _, name := range s.Hidden {
		i := slices.IndexFunc(s.Spec.Actions, func(a *spec.Action) bool { return a.Name == name })
		if i >= 0 {
			s.hidden[i] = true
		} else if !slices.ContainsFunc(s.Spec.Tasks, func(task *spec.Task) bool { return task.Name == name }) {
			return fmt.Errorf("in Suite.Hidden: the spec has no action %q, and no such task", name)
		}
	}
	var err error
	if s.streams, err = newActionStreams(s.Spec, s.Streams, s.Unordered); err != nil {
		return err
	}
	if s.Tolerance < 0 || s.Tolerance > maxDuration {
		return fmt.Errorf("Suite.Tolerance is %v, expected 0 to %v", s.Tolerance, maxDuration)
	}
	s.inputKinds, s.hasFinalState = listInputKinds(s.Spec), slices.ContainsFunc(s.Spec.States, (*spec.State).IsTerminal)
	for _, task := range s.Spec.Tasks {
		mayHoldResource := slices.ContainsFunc(task.Succeeded.Fields, func(d *spec.Decl) bool { return d.Type.Kind == spec.OpaqueKind })
		s.requiresDiscard = append(s.requiresDiscard, mayHoldResource && !slices.Contains(s.Hidden, task.Name))
	}
	for _, timer := range s.Spec.Timers {
		s.durations = append(s.durations, timer.Duration)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Durations)) {
		timer := s.Spec.FindEvent(name)
		if timer == nil || !timer.Timer {
			return fmt.Errorf("in Suite.Durations: the spec has no timer %q", name)
		}
		if s.Durations[name] < 0 {
			return fmt.Errorf("in Suite.Durations: the duration of timer %q is %v, expected 0 or more", name, s.Durations[name])
		}
		s.durations[getTimerIndex(s.Spec, timer)] = s.Durations[name]
	}
	return nil
}

// Run runs Properties, Conformance and Paths as subtests, and Concurrent if the last two
// pass. If all pass, it logs the transition coverage.
func (s *Suite) Run(t *testing.T) {
	t.Helper()
	s.Properties(t)
	conforms := t.Run("conformance", s.Conformance)
	// Concurrent would find a sequential failure again, and take far longer to shrink it.
	if t.Run("paths", s.Paths) && conforms {
		t.Run("concurrent", s.Concurrent)
	}
	if !t.Failed() { // a failing transition would be listed as uncovered
		t.Log(s.FormatCoverage())
	}
}

// Properties checks, in one subtest for each property, that the system's actions satisfy
// it. They need not equal the actions of the spec's transitions, unless the system reports
// complete steps. A subtest is skipped, with the reason, if the adapter cannot observe its
// property or no run exercised it.
func (s *Suite) Properties(t *testing.T) {
	t.Helper()
	s.mustInit(t)
	var cleanupSearch *failureSearch
	for _, p := range s.Spec.Properties {
		t.Run(p.Title, func(t *testing.T) {
			search := s.newFailureSearch(t, p)
			defer func() { // checkProperty may skip the test
				if search.cleanupFailure != nil && !t.Failed() {
					cleanupSearch = search
				}
			}()
			search.checkProperty(p)
		})
	}
	// A cleanup failure belongs to no property, so the parent test reports it.
	if cleanupSearch != nil {
		cleanupSearch.t = t
		t.Error(cleanupSearch.formatFailure(cleanupSearch.cleanupFailure))
	}
	if len(s.Spec.Properties) > 0 {
		s.requireOutput(t)
	}
}

func (fs *failureSearch) checkProperty(p *spec.Property) {
	fs.t.Helper()
	if p.Cond != nil {
		fs.reportFailure(fs.filterFailure(fs.runStart()))
		if reason := fs.evidence.explainUnobservable(); reason != "" {
			fs.t.Skip(reason)
		}
	}
	paths, err := fs.suite.findPaths(fs.t)
	switch {
	case p.Form != spec.Reachable:
		// If the spec is too large to explore, run only the random scripts.
		if err == nil {
			fs.reportFailure(fs.runPaths(paths.Cover))
		}
		fs.checkRandomScripts(false)
	case err != nil:
		fs.t.Skip(err)
	case paths.Witnesses[p] == nil:
		fs.t.Fatalf("`%s` is false in every reachable stable state of the spec", p.Cond)
	default:
		reached := false
		r := fs.runPath(paths.Witnesses[p], nil, func(r *run) { reached = r.candidates[0].model.Holds(p.Cond) })
		if fs.reportFailure(fs.filterFailure(r)); !reached {
			fs.t.Skip("the system's fixed params or durations exclude the shortest path that satisfies the condition")
		}
	}
	if reason := fs.evidence.explainInsufficiency(); reason != "" {
		fs.t.Skip(reason)
	}
	fs.t.Logf("%d of %d runs exercised the property", fs.evidence.exercisedRunCount, fs.evidence.runCount)
}

// Conformance checks that in each step the system's actions and their arguments
// equal the spec's.
func (s *Suite) Conformance(t *testing.T) {
	t.Helper()
	s.newFailureSearch(t, nil).checkConformance(false)
	s.requireOutput(t)
}

// Concurrent is Conformance with events delivered concurrently, each from its own
// goroutine. The system's actions must match some sequential order of the events. It
// repeats each pair of events that can meet at a transition, released together on two cores,
// and then runs random bursts. Run it with -race too.
func (s *Suite) Concurrent(t *testing.T) {
	t.Helper()
	search := s.newFailureSearch(t, nil)
	search.reportFailure(search.findRace())
	search.checkConformance(true)
	s.requireOutput(t)
}

// Paths is Conformance on a fixed set of runs that takes every reachable
// transition, as far as the system's params and durations allow. It also delivers each event
// while each timer is running, and checks the deadline that follows.
func (s *Suite) Paths(t *testing.T) {
	t.Helper()
	search := s.newFailureSearch(t, nil)
	paths, err := s.findPaths(t)
	if err != nil {
		t.Skip(err)
	}
	search.reportFailure(search.runPaths(paths.Cover))
	search.reportFailure(search.probeTimers(paths.Cover))
	search.reportFailure(search.cleanupFailure)
	s.requireOutput(t)
}

// Fuzz is Conformance as a target for `go test -fuzz`. Add -fuzzminimizetime 0: the suite
// shrinks failures itself, so Go's minimizer only wastes time.
func (s *Suite) Fuzz(f *testing.F) {
	f.Helper()
	s.mustInit(f)
	scripts := s.newScriptGenerator(false)
	for seed := range uint64(8) {
		input := make([]byte, 8<<10)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(input) // it never fails
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		rapid.MakeFuzz(func(rapidT *rapid.T) {
			search := s.newFailureSearch(t, nil)
			search.reportFailure(search.runScript(scripts.Draw(rapidT, "script")))
			search.reportFailure(search.cleanupFailure)
		})(t, input)
		s.requireOutput(t)
	})
}

// FindViolation returns a minimal run that violates the property with the given title, or
// nil. It is deterministic and does not fail the test, so a test can assert that a known
// fault is detected. A run that fails before the property can be checked, as by a panic,
// is returned with a nil Property. If nil is no evidence, it logs why.
func (s *Suite) FindViolation(t *testing.T, title string) *Failure {
	t.Helper()
	s.mustInit(t)
	p := s.Spec.FindProperty(title)
	if p == nil {
		t.Fatalf("machinetest: the spec has no property %q", title)
	}
	if p.Form == spec.Reachable {
		t.Fatalf("machinetest: a single run cannot violate the `reachable` property %q", title)
	}
	search := s.newFailureSearch(t, p)
	f := search.findFailure()
	if reason := search.evidence.explainInsufficiency(); f == nil && reason != "" {
		t.Log(reason)
	}
	return search.minimizeFailure(f)
}

// FindDifference is FindViolation for conformance, with sequential and then concurrent
// events. If there is no other failure, it returns a run that leaks goroutines or blocks
// in Close. Only its search for races depends on the scheduler.
func (s *Suite) FindDifference(t *testing.T) *Failure {
	t.Helper()
	search := s.newFailureSearch(t, nil)
	f := search.findFailure()
	if paths, err := s.findPaths(t); f == nil && err == nil {
		f = search.probeTimers(paths.Cover)
	}
	if f == nil {
		f = search.findRace()
	}
	return search.minimizeFailure(cmp.Or(f, search.cleanupFailure))
}
