package machinetest

import (
	"cmp"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

const (
	maxShrinkRuns = 5000
	// raceRetries is the number of attempts for concurrent events, which fail only under some schedules.
	raceRetries = 50
)

// minimizeFailure removes and simplifies f's operations while the same failure reproduces.
// Rapid shrinks choices, whose meaning changes when an earlier one is removed; that of
// operations does not.
func (fs *failureSearch) minimizeFailure(f *Failure) *Failure {
	if f == nil {
		return nil
	}
	fs.reportCleanupFailures, fs.barriers = f.isCleanupFailure, newBarrierFactory()
	s, runs := fs.suite, 0
	tryShrink := func(config runConfig, operations []operation) bool {
		attempts := 1
		if slices.ContainsFunc(operations, operation.isBurst) {
			attempts = raceRetries
		}
		for ; attempts > 0 && runs < maxShrinkRuns; attempts, runs = attempts-1, runs+1 {
			if found := fs.replayOperations(config, operations).failure; found != nil && found.isSimplerThan(f) {
				f = found
				return true
			}
		}
		return false
	}
	for improved := true; improved; {
		improved = false
		for count := len(f.operations); count > 0; count = min(count-1, max(count/2, 8)) {
			for i := 0; i+count <= len(f.operations); i++ {
				improved = tryShrink(f.config, slices.Concat(f.operations[:i], f.operations[i+count:])) || improved
			}
		}
		improved = f.config.durations != nil && tryShrink(runConfig{f.config.params, nil, f.config.answers}, f.operations) || improved
		improved = slices.ContainsFunc(shrinkFields(s.Spec.Params, f.config.params), func(params machine.Fields) bool {
			return tryShrink(runConfig{s.resolveParams(params), f.config.durations, f.config.answers}, f.operations)
		}) || improved
		improved = slices.ContainsFunc(shrinkAnswers(f.config.answers), func(answers []machine.Answer) bool {
			return tryShrink(runConfig{f.config.params, f.config.durations, answers}, f.operations)
		}) || improved
		for i := 0; i < len(f.operations); i++ { //nolint:intrange // tryShrink may shorten the slice
			improved = slices.ContainsFunc(s.shrinkOperation(f.operations[i]), func(simpler operation) bool {
				return tryShrink(f.config, slices.Concat(f.operations[:i], []operation{simpler}, f.operations[i+1:]))
			}) || improved
		}
	}
	if f.isCleanupFailure {
		if stacks := f.bubble.dumpStacks(); stacks != "" {
			f.Message += ":\n\n" + stacks
		}
	}
	fs.classifyRace(f)
	return f
}

// replayOperations applies those of operations that are still valid.
func (fs *failureSearch) replayOperations(config runConfig, operations []operation) *run {
	return fs.executeRun(config, func(r *run) {
		for _, op := range operations {
			if r.isActive() && r.canDeliver(op) {
				r.applyOperation(op)
			}
		}
	})
}

// shrinkOperation returns variants of op with one event or answer removed, or one field
// shrunk. For a timer wait, it also returns each event and each wait with no offset.
func (s *Suite) shrinkOperation(op operation) (operations []operation) {
	addEvents := func(events ...input) { operations = append(operations, operation{events: events, answers: op.answers}) }
	if op.timer != nil {
		for _, kind := range s.inputKinds {
			addEvents(kind.getNthInput(0))
		}
		for _, timer := range s.Spec.Timers {
			operations = append(operations, operation{timer: timer, answers: op.answers})
		}
	}
	for i, in := range op.events {
		if len(op.events) > 1 {
			addEvents(slices.Concat(op.events[:i], op.events[i+1:])...)
		}
		for _, with := range shrinkFields(s.Spec.FindEvent(in.event).Fields, in.fields) {
			events := slices.Clone(op.events)
			events[i].fields = with
			addEvents(events...)
		}
	}
	for _, answers := range shrinkAnswers(op.answers) {
		op.answers = answers
		operations = append(operations, op)
	}
	return operations
}

// shrinkFields returns variants of fields with one value at or closer to its default.
func shrinkFields(decls []*spec.Decl, fields machine.Fields) (simpler []machine.Fields) {
	for i, field := range fields {
		d := findDecl(decls, field.Name)
		n, _ := d.Type.EncodeValue(field.Value)
		for offset := getOffsetFromDefault(d, field); offset != 0; offset /= 2 {
			changed := slices.Clone(fields)
			changed[i].Value = d.Type.DecodeValue(n - offset)
			simpler = append(simpler, changed)
		}
	}
	return simpler
}

// getOffsetFromDefault returns field's value minus the first value generated for d.
func getOffsetFromDefault(d *spec.Decl, field machine.Field) int {
	n, _ := d.Type.EncodeValue(field.Value)
	first, _ := d.Type.EncodeValue(getNthValue(d, 0).Value)
	return n - first
}

func (f *Failure) isSameKind(other *Failure) bool {
	return f.Property == other.Property && f.isCleanupFailure == other.isCleanupFailure
}

// isSimplerThan reports whether f is the same kind of failure as other, and smaller.
func (f *Failure) isSimplerThan(other *Failure) bool {
	return f.isSameKind(other) && cmp.Or(len(f.Trace)-len(other.Trace), slices.Compare(f.measureComplexity(), other.measureComplexity())) < 0
}

// measureComplexity returns a sort key: the operation count, the count of waits and
// concurrent events, the distance of the values from their defaults, and the answer count.
func (f *Failure) measureComplexity() []int {
	nonSequentialCount, defaultDistance, answerCount := 0, 0, len(f.config.answers)
	addDistances := func(decls []*spec.Decl, fields machine.Fields) {
		for _, field := range fields {
			offset := getOffsetFromDefault(findDecl(decls, field.Name), field)
			defaultDistance += max(offset, -offset)
		}
	}
	addDistances(f.spec.Params, f.config.params)
	if f.config.durations != nil {
		defaultDistance++
	}
	for _, op := range f.operations {
		answerCount += len(op.answers)
		nonSequentialCount += max(len(op.events)-1, 1-len(op.events))
		if op.timer != nil && op.wait != 0 {
			defaultDistance++
		}
		for _, in := range op.events {
			addDistances(f.spec.FindEvent(in.event).Fields, in.fields)
		}
	}
	return []int{len(f.operations), nonSequentialCount, defaultDistance, answerCount}
}
