package executor

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/machine/toolcall"
)

// callParams are the params of a toolcall machine.
type callParams struct {
	cutOff, needsApproval, idempotent, durable bool
	stored                                     toolcall.Status
}

// A callMachine is a toolcall machine with its hooks. One goroutine at a time uses it, so it is
// a [toolcall.Core], which needs no lock or allocation. The machine has no timers, so its time is zero.
type callMachine struct {
	toolcall.Core
	buffer *toolcall.Buffer
	hooks  toolcall.Hooks // nil until start
}

// A startStep is a machine after its start, and the effects of that step.
type startStep struct {
	core    toolcall.Core
	effects []toolcall.Effect
	err     error
}

// startSteps caches the start steps by callParams.getIndex, since a copy of a Core is an independent instance.
var startSteps = make([]atomic.Pointer[startStep], len(callStatuses)<<4)

func (p callParams) getIndex() int {
	index := int(p.stored)
	for _, isSet := range [...]bool{p.cutOff, p.needsApproval, p.idempotent, p.durable} {
		if index <<= 1; isSet {
			index++
		}
	}
	return index
}

func getStartStep(params callParams) *startStep {
	cached := &startSteps[params.getIndex()]
	if step := cached.Load(); step != nil {
		return step
	}
	step := &startStep{core: toolcall.NewCore(toolcall.WithCutOff(params.cutOff), toolcall.WithNeedsApproval(params.needsApproval),
		toolcall.WithIdempotent(params.idempotent), toolcall.WithDurable(params.durable), toolcall.WithStored(params.stored))}
	step.effects, step.err = step.core.Start(nil, time.Time{})
	cached.Store(step)
	return step
}

func (m *callMachine) startMachine(hooks toolcall.Hooks, params callParams) error {
	step := getStartStep(params)
	m.Core, m.hooks = step.core, hooks
	return m.applyEffects(step.effects, step.err)
}

func (m *callMachine) applyEffects(effects []toolcall.Effect, err error) error {
	for i := range effects {
		effects[i].CallHook(context.Background(), m.hooks)
	}
	return err
}

// A callEvent fires an event that has no fields, as (*toolcall.Core).FireDue does.
type callEvent func(*toolcall.Core, *toolcall.Buffer, time.Time) ([]toolcall.Effect, error)

func (m *callMachine) fireEvent(fire callEvent) error {
	return m.applyEffects(fire(&m.Core, m.buffer, time.Time{}))
}

func (m *callMachine) decideCall(decision toolcall.Decision, reason string) error {
	return m.applyEffects(m.FireDecide(m.buffer, time.Time{}, decision, reason))
}

func (m *callMachine) finishCall(output string, callErr error) error {
	return m.applyEffects(m.FireFinish(m.buffer, time.Time{}, callErr == nil, output, callErr))
}

// isInState is false before the machine has started.
func (m *callMachine) isInState(state toolcall.State) bool { return m.hooks != nil && m.In(state) }

// isIdle reports whether the call has no result, and its tool is not running and has asked no question.
func (m *callMachine) isIdle() bool { return m.isInState(toolcall.StateIdle) }
