package machinetest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A Recorder gives an adapter the settings of one run, and records the system's actions.
// It is safe for concurrent use.
type Recorder struct {
	spec      *spec.Spec
	hidden    []bool // by Action.Index
	ctx       context.Context
	params    Values
	startTime time.Time
	durations durationFunc
	closing   chan struct{} // closed just before the system is

	mu           sync.Mutex
	records      []record
	steps        []machine.Step // all those of the run
	startCounts  []int          // by timer
	adapterError string
	// answers are those of the running operation, and guardCallCounts has the running step's calls by name.
	answers         []machine.Answer
	guardCallCounts map[string]int
}

// A record is one call to the Recorder. Exactly one of call, isStep, timer, started,
// cancelled, discarded and refusal is set.
type record struct {
	at       time.Duration
	call     call
	isStep   bool // it stands for the next of Recorder.steps
	timer    *spec.Event
	duration time.Duration // returned for timer

	started, cancelled *taskRun
	discarded          *spec.Task
	refusal            *refusal
}

// A call is an action with its arguments.
type call struct {
	action *spec.Action
	args   machine.Fields
}

func (c call) isEqual(other call) bool {
	return c.action == other.action && slices.Equal(c.args, other.args)
}

// A durationFunc returns the duration of a timer's nth start.
type durationFunc func(timer *spec.Event, nth int) time.Duration

// Params returns the params with which to construct the system.
func (r *Recorder) Params() Values { return r.params }

// Context returns a context that is cancelled after the system's Close returns.
func (r *Recorder) Context() context.Context { return r.ctx }

// Duration returns the duration to use for timer. A system that calls it at each timer
// start lets the suite try every timer order; one that calls it once must keep using the
// result. If it is never called, the suite expects [Suite.Durations] or the spec's
// default.
func (r *Recorder) Duration(timer string) time.Duration {
	t := r.spec.FindEvent(timer)
	if t == nil || !t.Timer {
		r.Errorf("the spec has no timer %q", timer)
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	nth := &r.startCounts[getTimerIndex(r.spec, t)]
	duration := r.durations(t, *nth)
	*nth++
	r.addRecordLocked(record{timer: t, duration: duration})
	return duration
}

func getTimerIndex(s *spec.Spec, timer *spec.Event) int { return timer.Index - len(s.Events) }

// Action records that the system performed one of the spec's actions. Construct args with
// [machine.Int], [machine.Bool] and [machine.Enum].
func (r *Recorder) Action(name string, args ...machine.Field) {
	c, err := newCall(r.spec, name, args)
	if err != nil {
		r.Errorf("%v", err)
		return
	}
	if r.hidden[c.action.Index] {
		r.Errorf("action %s was recorded, but Suite.Hidden lists it", name)
		return
	}
	r.addRecord(record{call: c})
}

// Observe implements [machine.Observer] by recording a complete step. A system that
// reports steps need not call Action, and its states and vars are also compared with the
// spec's.
func (r *Recorder) Observe(_ context.Context, step machine.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.steps = append(r.steps, step)
	r.addRecordLocked(record{isStep: true})
	clear(r.guardCallCounts)
}

// Errorf fails the run, which then shrinks like any other failure. Adapters use it instead
// of a [testing.T].
func (r *Recorder) Errorf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.adapterError == "" {
		r.adapterError = fmt.Sprintf(format, args...)
	}
}

func (r *Recorder) addRecord(e record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addRecordLocked(e)
}

func (r *Recorder) addRecordLocked(e record) {
	e.at = time.Since(r.startTime)
	r.records = append(r.records, e)
}

// drainRecords returns the new records, every step so far and the first Errorf message. It
// reuses buffer for later records.
func (r *Recorder) drainRecords(buffer []record) (records []record, steps []machine.Step, adapterError string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	records, r.records = r.records, buffer[:0]
	return records, r.steps, r.adapterError
}

// newCall validates an action against the spec, and sorts args into declaration order.
func newCall(s *spec.Spec, name string, args machine.Fields) (call, error) {
	action := s.FindAction(name)
	if action == nil {
		return call{}, fmt.Errorf("the spec has no action %q", name)
	}
	args, err := sortArguments("action "+name, action.Args, args)
	return call{action, args}, err
}

// sortArguments validates the arguments of subject, and returns them in the order of decls.
func sortArguments(subject string, decls []*spec.Decl, args machine.Fields) (sorted machine.Fields, err error) {
	for _, d := range decls {
		if d.Type.Kind == spec.OpaqueKind {
			continue
		}
		value, found := args.Get(d.Name)
		if _, valid := d.Type.EncodeValue(value); !found || !valid {
			return nil, fmt.Errorf("%s was recorded with (%s), expected the argument %s of type %s", subject, args, d.Name, d.Type)
		}
		sorted = append(sorted, machine.Field{Name: d.Name, Value: value})
	}
	if len(args) > len(sorted) {
		return nil, fmt.Errorf("%s was recorded with (%s), expected only (%s)", subject, args, sorted)
	}
	return sorted, nil
}
