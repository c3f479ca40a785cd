package machinetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/verify"
)

const (
	maxSystemChoices = 32
	// maxFairRounds bounds the fair events and waits at the end of a run.
	maxFairRounds = 64
)

// A systemChoice selects one of the valid inputs, or a wait.
type systemChoice struct {
	inputIndex int
	fieldSeed  uint64
	// isConcurrent lets the next input race with this one, where both stay valid in any order.
	isConcurrent bool
}

// A systemInput is an environment event or, without an event, a wait.
type systemInput struct {
	instance *spec.Instance
	event    *spec.Event
	with     machine.Fields
	isFair   bool
	duration time.Duration
}

// A systemRun is one run of a [SystemSuite].
type systemRun struct {
	system    *spec.System
	instances Instances
	verifier  *verify.SystemVerifier

	mu    sync.Mutex
	trace []machine.Step
	err   error
}

// Observe verifies a line, unless the run has failed.
func (r *systemRun) Observe(_ context.Context, step machine.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.trace = append(r.trace, step)
		if err := r.verifier.VerifyStep(step); err != nil {
			r.err = r.newFailure(err.Error())
		}
	}
}

func (s *SystemSuite) runChoices(t *testing.T, choices []systemChoice) (err error) {
	r := &systemRun{system: s.System, verifier: verify.NewSystem(s.System)}
	var runBubble bubble
	hasLeaked := runInBubble(t, func(b bubble) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer r.recoverPanic()
		runBubble = b
		if r.instances, err = s.New(ctx, r); err != nil {
			return
		}
		if r.instances.Close != nil {
			defer r.instances.Close()
		}
		if err = r.checkEvents(); err == nil {
			err = r.deliverChoices(choices)
		}
	})
	if err = errors.Join(err, r.err); err != nil {
		return err
	}
	if hasLeaked {
		return fmt.Errorf("goroutines are still blocked after Close:\n\n%s", runBubble.dumpStacks())
	}
	return nil
}

func (r *systemRun) recoverPanic() {
	if value := recover(); value != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.err = errors.Join(r.err, fmt.Errorf("the adapter panicked: %v", value))
	}
}

func listEnvironmentEvents(group *spec.Group) []*spec.Event {
	return slices.DeleteFunc(slices.Clone(group.Spec.Events), func(e *spec.Event) bool { return e.Internal || e.Task != nil || group.IsLinked(e) })
}

func (r *systemRun) checkEvents() error {
	for _, group := range r.system.Groups {
		for _, event := range listEnvironmentEvents(group) {
			if key := group.Name + "." + event.Name; r.instances.Events[key] == nil {
				return fmt.Errorf("Instances.Events has no function for the environment event %q", key)
			}
		}
	}
	return nil
}

// waitUntilIdle reports whether the run has passed so far.
func (r *systemRun) waitUntilIdle() bool {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err == nil
}

func (r *systemRun) countLines() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.trace)
}

func (r *systemRun) deliverChoices(choices []systemChoice) error {
	for len(choices) > 0 && r.waitUntilIdle() {
		var batch []systemInput
		for isOpen := true; isOpen && len(choices) > 0; choices = choices[1:] {
			inputs := r.listInputs(choices[0].fieldSeed)
			if len(inputs) == 0 {
				isOpen = false
				continue
			}
			in := inputs[choices[0].inputIndex%len(inputs)]
			if len(batch) > 0 && !in.isAlwaysValid() {
				break
			}
			batch, isOpen = append(batch, in), choices[0].isConcurrent && in.isAlwaysValid()
		}
		if err := r.deliverInputs(batch...); err != nil {
			return err
		}
	}
	return r.dischargeObligations()
}

// isAlwaysValid reports whether no other step can make the input violate an assumption of its spec.
func (in systemInput) isAlwaysValid() bool {
	return in.event != nil && !in.event.IsFact() && !in.instance.Group.IsStartedByLink &&
		(in.event.Check == nil || in.event.Check.Op == spec.Const)
}

// listInputs returns the valid events, and then a wait for each armed timer.
func (r *systemRun) listInputs(fieldSeed uint64) (inputs []systemInput) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var waits []systemInput
	for _, instance := range r.system.Instances {
		if !r.verifier.GetModel().IsLive(instance) {
			continue
		}
		model := r.verifier.GetModel().GetMachine(instance).Clone()
		for _, event := range listEnvironmentEvents(instance.Group) {
			if in, ok := (inputKind{event: event}).findInput(fieldSeed, func(in input) bool {
				return isAllowedByModel(model, event, in.fields, false)
			}); ok {
				inputs = append(inputs, systemInput{instance: instance, event: event, with: in.fields, isFair: event.Fair != nil && model.Holds(event.Fair)})
			}
		}
		for _, timer := range instance.Group.Spec.Timers {
			if model.IsArmed(timer) {
				waits = append(waits, systemInput{instance: instance, duration: max(timer.Duration, time.Millisecond)})
			}
		}
	}
	return append(inputs, waits...)
}

// deliverInputs waits until the system is idle again, and fails if it reported no line for the events.
func (r *systemRun) deliverInputs(inputs ...systemInput) error {
	lineCount := r.countLines()
	for _, in := range inputs {
		if in.event == nil {
			time.Sleep(in.duration)
			continue
		}
		go func() {
			defer r.recoverPanic()
			r.instances.Events[in.instance.Group.Name+"."+in.event.Name](in.instance.Member, Values{in.event.Fields, in.with})
		}()
	}
	// One line suffices for concurrent events, since the first to run may end the system.
	if len(inputs) > 0 && inputs[0].event != nil && r.waitUntilIdle() && r.countLines() == lineCount {
		return r.newFailure(fmt.Sprintf("`%s` was sent to `%s`, but the trace has no line for it", inputs[0].event.Name, inputs[0].instance.ID))
	}
	return nil
}

// dischargeObligations delivers fair events and waits for timers, and then fails if the system owes a step.
func (r *systemRun) dischargeObligations() error {
	for round := 0; round < maxFairRounds && r.waitUntilIdle(); round++ {
		inputs := slices.DeleteFunc(r.listInputs(uint64(round)), func(in systemInput) bool { return in.event != nil && !in.isFair })
		if len(inputs) == 0 {
			return r.findPendingWork()
		}
		in, lineCount := inputs[round%len(inputs)], r.countLines()
		if err := r.deliverInputs(in); err != nil {
			return err
		}
		if r.waitUntilIdle() && in.event == nil && r.countLines() == lineCount {
			return r.newFailure(fmt.Sprintf("a timer of `%s` is armed, but has not fired after %s", in.instance.ID, in.duration))
		}
	}
	r.waitUntilIdle()
	return nil
}

// findPendingWork checks a system in which no timer or fair event is enabled.
func (r *systemRun) findPendingWork() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	model := r.verifier.GetModel()
	if instance := model.GetPendingStart(); instance != nil {
		return r.newFailure(fmt.Sprintf("`%s` has not started", instance.ID))
	}
	for _, queue := range model.ListQueues() {
		for _, message := range queue.Messages {
			if !message.Link.IsLossy && model.IsLive(queue.To) {
				return r.newFailure(fmt.Sprintf("`%s` from `%s` is never delivered to `%s`", message.Link.Event.Name, queue.From.ID, queue.To.ID))
			}
		}
	}
	for _, instance := range r.system.Instances {
		// A running task may still discharge an obligation.
		if m := model.GetMachine(instance); model.IsLive(instance) && slices.ContainsFunc(m.ListAcceptableEvents(), func(e *spec.Event) bool { return e.Task != nil }) {
			return nil
		}
	}
	replay := monitor.NewSystemRun(r.system)
	for _, step := range r.trace {
		if _, _, err := replay.Apply(step); err != nil {
			return err
		}
	}
	if pending := replay.ListPendingSubjects(); len(pending) > 0 {
		p := r.system.Properties[pending[0].Property]
		return r.newFailure(fmt.Sprintf("%s: `%s` is still pending, and no timer or fair event is enabled", p.Title, p.B.Text))
	}
	return nil
}

func (r *systemRun) newFailure(message string) error {
	failure := check.Failure{Kind: "the implementation does not conform to the system", Pos: r.system.Pos, Message: message, Trace: r.trace, Call: -1}
	return errors.New(failure.String())
}
