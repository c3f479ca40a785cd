package core

import (
	"encoding/binary"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A journalDecoder expands records to steps, by applying them to a frame of its own.
type journalDecoder[S, E Index, F, D any] struct {
	segment    // the steps that are left
	definition *Definition[S, E, F, D]
	frame      Frame[F, D]
	state      stateCells[S]
	recorder   *recorder
	stepError  string
}

// ListRecentSteps implements [machine.Instance].
func (v *instanceView[S, E, F, D]) ListRecentSteps() (steps []machine.Step, stepCount int) {
	d := &journalDecoder[S, E, F, D]{definition: v.definition}
	d.segment, stepCount, d.stepError = v.copySteps()
	d.state = v.definition.bindState(&d.frame.Data)
	d.state.storeVector(d.vector)
	d.recorder = newRecorder(v.definition.BindVars(&d.frame.Data))

	addStep := func() {
		step := d.recorder.close(v.definition.Chart, d.state.Layout)
		if step.ID, step.Time = v.id, v.getTime(d.stepTime); step.IsStart() {
			step.Params = v.params
		}
		steps = append(steps, step)
	}
	if d.stepCount > 0 {
		d.recorder.open(machine.Step{Restored: true})
		addStep()
	}
	for len(d.records) > 0 {
		d.decodeRecord()
		addStep()
	}
	return steps, stepCount
}

func (d *journalDecoder[S, E, F, D]) readNumber[T ~int | ~int64]() T {
	value, length := binary.Varint(d.records)
	d.records = d.records[length:]
	return T(value)
}

// decodeRecord applies the next record to the frame, and leaves its step open in the recorder.
func (d *journalDecoder[S, E, F, D]) decodeRecord() {
	d.stepTime += d.readNumber[time.Duration]()
	input := d.readNumber[int]()
	d.recorder.open(machine.Step{Restored: input == restoreInput})
	step := &d.recorder.step
	if input >= 0 {
		for _, field := range listCells(d.definition.BindFields(&d.frame.Event, E(input))) {
			field.store(d.readNumber[int]())
		}
		step.Event, step.With = d.definition.describeEvent(E(input), &d.frame.Event)
	}
	for tag := d.readNumber[int](); tag != endTag; tag = d.readNumber[int]() {
		switch {
		case tag <= firstChangeTag:
			d.vector[firstChangeTag-tag] = d.readNumber[int]()
		case tag == outcomeTag:
			step.Reason = reasons[d.readNumber[int]()]
			if step.Refused = step.Reason != ""; !step.Refused {
				step.Error = d.stepError
			}
		default:
			d.decodeCall(&d.definition.Hooks[tag])
		}
	}
	d.vector[0] = d.readNumber[int]()
	d.state.storeVector(d.vector)
}

func (d *journalDecoder[S, E, F, D]) decodeCall(hook *Hook) {
	if hook.IsGuard {
		d.recorder.addAnswer(hook.Name, d.readNumber[int]() != 0)
		return
	}
	values := make([]int, len(hook.Arguments))
	for i := range values {
		values[i] = d.readNumber[int]()
	}
	d.recorder.addAction(hook, values)
}
