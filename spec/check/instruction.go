package check

import (
	"math"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
)

// An op is a compiled instruction. It reports false if it took a value out of its range.
type op func(*frame) bool

// A rangeViolation is a value outside its range.
type rangeViolation struct {
	statement *spec.Stmt
	target    *spec.Decl
	value     int
}

// maxInlinedOps bounds the procedures whose ops are copied into their callers.
const maxInlinedOps = 16

func runOps(ops []op, f *frame) bool {
	for _, op := range ops {
		if !op(f) {
			return false
		}
	}
	return true
}

func (p *program) compileBlock(block spec.Block) (ops []op) {
	for _, instruction := range block {
		ops = append(ops, p.compileInstruction(instruction)...)
	}
	return ops
}

func (p *program) compileInstruction(instruction spec.Instruction) []op {
	switch i := instruction.(type) {
	case *spec.Stmt:
		return p.compileStatement(i)
	case spec.Observation:
		return p.compileObservation(i)
	case spec.Call:
		return p.compileCall(i.Procedure)
	case spec.If:
		condition, then := p.compileCondition(i.Condition), p.compileBlock(i.Then)
		return []op{func(f *frame) bool { return !condition(f) || runOps(then, f) }}
	case spec.Switch:
		return p.compileSwitch(i)
	case spec.IfRecorded:
		field, recorded, unrecorded := p.slotFields[i.Slot], p.compileCase(i.Then), p.compileCase(i.Else)
		return []op{func(f *frame) bool {
			if field.get(f.key) != field.lo {
				return runOps(recorded, f)
			}
			return runOps(unrecorded, f)
		}}
	case spec.SetSlot:
		return setField(p.slotFields[i.Slot], i.State.Index)
	case spec.ClearSlots:
		fields := p.slotFields[i.First:][:i.Count]
		return []op{func(f *frame) bool {
			for _, field := range fields {
				field.set(f.key, field.lo)
			}
			return true
		}}
	case spec.CopySlots:
		targets, sources := p.slotFields[i.To:][:i.Count], p.slotFields[i.From:]
		return []op{func(f *frame) bool {
			for offset, target := range targets {
				target.set(f.key, sources[offset].get(f.key))
			}
			return true
		}}
	case spec.StartTimer:
		field, slot := p.getRunningField(i.Timer), i.Timer.Slot
		return []op{func(f *frame) bool {
			field.set(f.key, 1)
			f.startedTimers[slot] = true
			return true
		}}
	case spec.CancelTimer:
		return setField(p.getRunningField(i.Timer), 0)
	case spec.ConsumeTimer:
		return setField(p.getRunningField(i.Timer), 0)
	case spec.ActivateTask: // a restart discharges the task's fairness
		return append(setField(p.taskFields[i.Task.Index], 1), p.compileDischarge(i.Task.Succeeded, nil)...)
	case spec.CancelTask:
		return setField(p.taskFields[i.Task.Index], 0)
	case spec.FinishTask:
		return setField(p.taskFields[i.Task.Index], 0)
	case spec.Complete:
		return []op{func(f *frame) bool { f.raised.Complete(i.Event.Index); return true }}
	}
	panic("check: unknown instruction")
}

func setField(field bitField, value int) []op {
	return []op{func(f *frame) bool { field.set(f.key, value); return true }}
}

// compileDischarge marks the step as keeping the promise of an event, if liveness needs
// to know. An occurrence with fields that the promise does not allow keeps nothing.
func (p *program) compileDischarge(event *spec.Event, isPromised condition) []op {
	if !p.needsFairness || p.spec.Program.Dispatches[event.Index].Promise == nil {
		return nil
	}
	group := event.GetFairnessGroup().Index
	return []op{func(f *frame) bool {
		if isPromised.holds(f) {
			f.marks.add(dischargeMark, group)
		}
		return true
	}}
}

func (p *program) compileCall(procedure *spec.Procedure) []op {
	ops, isCompiled := p.procedures[procedure]
	if isCompiled {
		return ops
	}
	if ops = p.compileBlock(procedure.Body); len(ops) > maxInlinedOps {
		body := ops
		ops = []op{func(f *frame) bool { return runOps(body, f) }}
	}
	p.procedures[procedure] = ops
	return ops
}

// compileCase also records that the search has reached the case.
func (p *program) compileCase(c *spec.Case) []op {
	index := len(p.caseIndexes)
	p.caseIndexes[c] = index
	return append([]op{func(f *frame) bool { f.tookCase[index] = true; return true }}, p.compileBlock(c.Body)...)
}

func (p *program) compileSwitch(s spec.Switch) []op {
	field, owner := p.slotFields[s.Slot], p.spec.Program.SlotOwners[s.Slot]
	bodies := make([][]op, owner.Last+1-field.lo)
	for _, c := range s.Cases {
		body := p.compileCase(c)
		for _, state := range c.States {
			bodies[state.Index-field.lo] = body
		}
	}
	return []op{func(f *frame) bool { return runOps(bodies[field.get(f.key)-field.lo], f) }}
}

func (p *program) compileStatement(statement *spec.Stmt) (ops []op) {
	for _, use := range listAssignments(statement) {
		checksOverflow := p.abstraction != nil && p.mayOverflow[use]
		if !p.tracked[use.target.Slot] && !use.mayLeaveRange() && !checksOverflow {
			continue
		}
		if d := p.findSymbolicDomain(use); d != nil {
			ops = append(ops, d.compileAssignment(use, !p.isEarlierStatement(statement), checksOverflow))
		} else {
			ops = append(ops, p.compileStore(statement, use.target, use.value.Simplify(nil)))
		}
	}
	if event := statement.Raises; event != nil {
		fields := p.filterTracked(event.Fields)
		ops = append(ops, func(f *frame) bool {
			values := make([]int, len(fields))
			for i, field := range fields {
				values[i] = f.raisedValues[field.Slot]
			}
			f.raised.Raise(event.Index, values)
			return true
		})
	}
	return slices.Clip(ops)
}

// findSymbolicDomain returns the domain that holds the numbers of an assignment, or nil if they are concrete.
func (p *program) findSymbolicDomain(use assignment) *packDomain {
	switch {
	case p.isSymbolic(use.target):
		return p.abstraction.domainOf[use.target]
	case use.target.Type.IsNumber():
		return p.abstraction.findDomain(use.value)
	}
	return nil
}

func (p *program) compileStore(statement *spec.Stmt, target *spec.Decl, e *spec.Expr) op {
	window, isRaised := p.getWindow(target), statement.Raises != nil
	field, isStored := p.declFields[target]
	if isStored && e.Op == spec.Const && window.contains(e.Value) {
		return setField(field, e.Value)[0]
	}
	if !isStored && !isRaised && !target.Type.IsBounded() { // no sum follows from an argument, so it may be larger
		window.Range = spec.Range{Lo: math.MinInt, Hi: math.MaxInt}
	}
	value := p.compileNumber(e)
	return func(f *frame) bool {
		switch n := value(f); {
		case !window.contains(n):
			if f.violation = (rangeViolation{}); !target.Type.AllowsValue(n) {
				f.violation = rangeViolation{statement, target, n}
			} else {
				f.leftScope = true
			}
			return false
		case isStored:
			field.set(f.key, n)
		case isRaised:
			f.raisedValues[target.Slot] = n
		default:
			f.temps[target.Slot] = n
		}
		return true
	}
}

// compileObservation returns the ops that mark the observation's roles in each property.
func (p *program) compileObservation(observation spec.Observation) (ops []op) {
	for _, subscription := range p.subscriptions[observation] {
		conditions := make([]condition, len(subscription.Conditions))
		for i, c := range subscription.Conditions {
			conditions[i] = p.compileOptional(c.While.Simplify(nil))
		}
		ops = append(ops, func(f *frame) bool {
			var roles monitor.Roles
			for i, condition := range conditions {
				if condition.holds(f) {
					roles |= subscription.Conditions[i].Role
				}
			}
			if roles != 0 {
				f.marks.add(markKind(roles), subscription.Property)
			}
			return true
		})
	}
	return ops
}
