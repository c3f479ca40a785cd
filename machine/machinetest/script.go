package machinetest

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A script is a generated test case. Its choices are resolved to operations during
// execution, so each stays valid however shrinking changes the preceding ones.
type script struct {
	runConfig
	choices []choice
}

// GoString shortens rapid's log of the value. The failure's trace has the details.
func (s script) GoString() string { return fmt.Sprintf("a script of %d choices", len(s.choices)) }

type choice struct {
	index      int    // into the input kinds, followed by the waits
	seed       uint64 // for the event's fields
	answerSeed uint64
	// concurrentCount is the number of following choices to deliver concurrently with this one.
	concurrentCount int
}

// unboundedSampleRange is the range sampled for an int that has no check range.
var unboundedSampleRange = spec.Range{Lo: -100, Hi: 100}

func getSampleRange(d *spec.Decl) spec.Range {
	if values, ok := d.GetDomain(); ok {
		return values
	}
	return unboundedSampleRange
}

// getNthValue returns the nth value of d, starting at its default and wrapping around.
func getNthValue(d *spec.Decl, n uint64) machine.Field {
	values := getSampleRange(d)
	size := uint64(values.Len())
	first := uint64(min(max(d.Default, values.Lo), values.Hi) - values.Lo)
	return d.BuildField(values.Lo + int((first+n%size)%size))
}

// getNthFields returns the nth combination of values for decls.
func getNthFields(decls []*spec.Decl, n uint64) (fields machine.Fields) {
	for _, d := range decls {
		if d.Type.Kind != spec.OpaqueKind {
			fields = append(fields, getNthValue(d, n))
			n /= uint64(getSampleRange(d).Len())
		}
	}
	return fields
}

// resolveParams returns every param, taking its value from Suite.Params, else overrides, else its default.
func (s *Suite) resolveParams(overrides machine.Fields) machine.Fields {
	params := getNthFields(s.Spec.Params, 0)
	values := slices.Concat(s.Params, overrides)
	for i, param := range params {
		if value, ok := values.Get(param.Name); ok {
			params[i].Value = value
		}
	}
	return params
}

func (s *Suite) newScriptGenerator(concurrent bool) *rapid.Generator[script] {
	indexes := rapid.IntRange(0, max(s.countChoices(), 1)-1)
	seeds, concurrentCounts, scales := rapid.Uint64(), rapid.IntRange(0, maxConcurrentEvents-1), rapid.IntRange(0, 3)
	hasFields := slices.ContainsFunc(s.Spec.Events, func(e *spec.Event) bool { return len(e.Fields) > 0 })
	return rapid.Custom(func(t *rapid.T) (generated script) {
		generated.params = s.resolveParams(getNthFields(s.Spec.Params, seeds.Draw(t, "params")))
		// Scale the durations, so that a system that calls Recorder.Duration runs with other timer orders.
		durations := make([]time.Duration, len(s.durations))
		for i, duration := range s.durations {
			base := min(max(duration, deadlineMargin), maxDuration)
			durations[i] = [...]time.Duration{duration, duration, base * 10, base / 10}[scales.Draw(t, "duration scale")]
		}
		if !slices.Equal(durations, s.durations) {
			generated.durations = func(timer *spec.Event, _ int) time.Duration { return durations[getTimerIndex(s.Spec, timer)] }
		}
		drawAnswerSeed := func(t *rapid.T) uint64 {
			if len(s.Spec.Guards) == 0 {
				return 0
			}
			return seeds.Draw(t, "answers")
		}
		generated.answers = generateAnswers(s.Spec.Guards, drawAnswerSeed(t))
		generated.choices = make([]choice, 0, typicalChoiceCount)
		t.Repeat(map[string]func(*rapid.T){"operation": func(t *rapid.T) {
			c := choice{index: indexes.Draw(t, "index"), answerSeed: drawAnswerSeed(t)}
			if hasFields {
				c.seed = seeds.Draw(t, "fields")
			}
			if concurrent {
				c.concurrentCount = concurrentCounts.Draw(t, "concurrent count")
			}
			generated.choices = append(generated.choices, c)
		}})
		return generated
	})
}

const (
	deadlineMargin = time.Millisecond
	// maxDuration prevents the virtual clock from overflowing.
	maxDuration         = 24 * time.Hour
	maxConcurrentEvents = 4
	typicalChoiceCount  = 32
)

// deadlineOffsets are the ends of a wait relative to a timer's deadline: at, before and after it.
var deadlineOffsets = [...]time.Duration{0, -deadlineMargin, deadlineMargin}

func (s *Suite) countChoices() int {
	return len(s.inputKinds) + len(deadlineOffsets)*len(s.Spec.Timers)
}

func (s script) applyChoices(r *run) {
	for rest := s.choices; len(rest) > 0 && r.isActive() && !r.isFinal(); {
		c := rest[0]
		op, ok := r.resolveChoice(c)
		if rest = rest[1:]; !ok {
			continue
		}
		op.answers = generateAnswers(r.spec.Guards, c.answerSeed)
		if unpolled, ok := r.appendUnpolledEvent(op, rest); ok {
			r.applyOperation(unpolled)
			rest = rest[1:]
			continue
		}
		for ; op.events != nil && c.concurrentCount > 0 && len(rest) > 0; c.concurrentCount, rest = c.concurrentCount-1, rest[1:] {
			if other, ok := r.findNextValidInput(rest[0], true); ok && r.canDeliver(operation{events: append(slices.Clip(op.events), other), answers: op.answers}) {
				op.events = append(op.events, other)
			}
		}
		r.applyOperation(op)
	}
	r.endCancelledTasks()
	r.deliverRefusedRequests()
	// A system in a final state must perform no further action.
	if r.isActive() && r.isFinal() {
		r.applyOperation(operation{wait: r.computeIdleTimeout()})
	}
}

// resolveChoice converts c to a valid operation. It replaces an invalid event with the
// next valid one, so that runs reach deep states.
func (r *run) resolveChoice(c choice) (operation, bool) {
	if wait := c.index - len(r.suite.inputKinds); wait >= 0 && len(r.spec.Timers) > 0 {
		op := operation{timer: r.spec.Timers[wait/len(deadlineOffsets)], wait: deadlineOffsets[wait%len(deadlineOffsets)]}
		// For a timer that is not armed in the model, use only the zero offset.
		if r.computeWait(op) > 0 && (op.wait == 0 || r.candidates[0].model.IsArmed(op.timer)) {
			return op, true
		}
	}
	// Refusals do not follow one another, since they would keep a run in its first states.
	if c.index < len(r.suite.inputKinds) && !r.wasRefused() {
		if in, ok := r.findRefusedRequest(r.suite.inputKinds[c.index], c.seed); ok {
			return operation{events: []input{in}}, true
		}
	}
	in, isValid := r.findNextValidInput(c, false)
	if i := slices.IndexFunc(r.spec.Timers, r.candidates[0].model.IsArmed); !isValid && i >= 0 {
		return operation{timer: r.spec.Timers[i]}, true
	}
	if !isValid {
		in, isValid = r.findNextValidInput(c, true)
	}
	return operation{events: []input{in}}, isValid
}
