package machinetest

import (
	"slices"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

// findPaths explores the spec on the first call, and caches the result.
func (s *Suite) findPaths(t *testing.T) (*check.Paths, error) {
	s.pathsOnce.Do(func() { s.paths, s.pathsErr = check.FindPaths(t.Context(), s.Spec, check.Options{}) })
	return s.paths, s.pathsErr
}

// runPath drives the system along path. It calls beforeStep, unless that is nil, and then
// atEnd if every step was valid. A step can be invalid if the system's params or durations
// are fixed at other values.
func (fs *failureSearch) runPath(path []machine.Step, beforeStep func(*run, operation), atEnd func(*run)) *run {
	s := fs.suite
	config := runConfig{s.resolveParams(path[0].Params), scheduleTimers(s.Spec, path, time.Second+4*s.Tolerance), path[0].Guards}
	return fs.executeRun(config, func(r *run) {
		for _, step := range path[1:] {
			if r.deliverRefusedRequests(); !r.isActive() {
				return
			}
			op := operation{answers: step.Guards}
			switch event, in := r.spec.FindEvent(step.Event), newInput(step.Event, step.With); {
			case event.Timer && r.candidates[0].model.IsArmed(event):
				op.timer = event
			case !event.Timer && r.isValidInput(in):
				op.events = []input{in}
			default:
				return
			}
			if beforeStep != nil {
				beforeStep(r, op)
			}
			r.applyOperation(op)
		}
		if r.isActive() {
			atEnd(r)
		}
	})
}

// extendPath exercises what no transition needs: late results, refusals, and a repeating timer's next firing.
func (r *run) extendPath() {
	r.endCancelledTasks()
	r.deliverRefusedRequests()
	for _, timer := range r.spec.Timers {
		if model := r.candidates[0].model; r.isActive() && slices.ContainsFunc(timer.RepeatingStates, model.IsActive) {
			r.applyOperation(operation{timer: timer})
		}
	}
}

// runPaths returns the first failure on paths, or nil.
func (fs *failureSearch) runPaths(paths [][]machine.Step) *Failure {
	for _, path := range paths {
		if f := fs.filterFailure(fs.runPath(path, nil, (*run).extendPath)); f != nil {
			return f
		}
	}
	return nil
}

// scheduleTimers returns durations with which only the timers in path fire, in path order,
// one in each interval.
func scheduleTimers(s *spec.Spec, path []machine.Step, interval time.Duration) durationFunc {
	p := &timerScheduler{unreachableDuration: time.Duration(len(path)) * interval, durations: map[*spec.Event][]time.Duration{}, startTimes: map[*spec.Event]time.Duration{}}
	model := sim.New(s)
	model.Listener = p
	// These calls cannot fail: the checker built path with the same ones.
	_, _ = model.Apply(path[0])
	for _, step := range path[1:] {
		if timer := s.FindEvent(step.Event); timer.Timer {
			p.now += interval
			p.durations[timer][len(p.durations[timer])-1] = p.now - p.startTimes[timer]
		}
		_, _ = model.Apply(step)
	}
	return func(timer *spec.Event, nth int) time.Duration {
		if durations := p.durations[timer]; nth < len(durations) {
			return durations[nth]
		}
		return p.unreachableDuration
	}
}

// A timerScheduler records each timer start along a path.
type timerScheduler struct {
	sim.NopListener
	now, unreachableDuration time.Duration
	durations                map[*spec.Event][]time.Duration
	startTimes               map[*spec.Event]time.Duration
}

func (p *timerScheduler) OnTimerStart(_ *sim.Machine, timer *spec.Event) {
	p.durations[timer], p.startTimes[timer] = append(p.durations[timer], p.unreachableDuration), p.now
}
