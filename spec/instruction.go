package spec

import "slices"

// A Block is a sequence of instructions.
type Block []Instruction

// An Instruction is a [*Stmt], an [Observation], or one of the types in this file.
type Instruction interface{ isInstruction() }

// A Procedure is a block that several others call, such as the entry of a state.
type Procedure struct {
	Name string // in the form of a spec's names, and not unique
	Body Block
}

type (
	// Call runs a procedure.
	Call struct{ *Procedure }
	// If runs Then if Condition holds.
	If struct {
		Condition *Expr
		Then      Block
	}
	// Switch runs the case that lists the state in Slot, if there is one.
	Switch struct {
		Slot  int
		Cases []*Case
	}
	// IfRecorded runs Then if the history slot is not empty, and otherwise Else.
	IfRecorded struct {
		Slot       int
		Then, Else *Case
	}

	// SetSlot stores a state in a slot.
	SetSlot struct {
		Slot  int
		State *State
	}
	// ClearSlots empties Count slots from First.
	ClearSlots struct{ First, Count int }
	// CopySlots copies Count slots.
	CopySlots struct{ To, From, Count int }

	// StartTimer starts a timer.
	StartTimer struct{ Timer *Event }
	// CancelTimer stops a timer, if it is running.
	CancelTimer struct{ Timer *Event }
	// ConsumeTimer marks a timer that has fired as not running.
	ConsumeTimer struct{ Timer *Event }

	// ActivateTask marks a task as running. The statement that follows starts it.
	ActivateTask struct{ Task *Task }
	// CancelTask ends a task's context, and marks it as not running.
	CancelTask struct{ Task *Task }
	// FinishTask marks a task whose outcome has arrived as not running.
	FinishTask struct{ Task *Task }

	// Complete queues the completion of a state.
	Complete struct{ Event *Event }
)

// A Case is one branch of a [Switch] or an [IfRecorded].
type Case struct {
	States []*State
	Body   Block
}

func (*Stmt) isInstruction()        {}
func (Observation) isInstruction()  {}
func (Call) isInstruction()         {}
func (If) isInstruction()           {}
func (Switch) isInstruction()       {}
func (IfRecorded) isInstruction()   {}
func (SetSlot) isInstruction()      {}
func (ClearSlots) isInstruction()   {}
func (CopySlots) isInstruction()    {}
func (StartTimer) isInstruction()   {}
func (CancelTimer) isInstruction()  {}
func (ConsumeTimer) isInstruction() {}
func (ActivateTask) isInstruction() {}
func (CancelTask) isInstruction()   {}
func (FinishTask) isInstruction()   {}
func (Complete) isInstruction()     {}

// Run interprets the block's control flow and slot instructions in env, and
// passes every other instruction to execute. It stops if that returns false.
func (b Block) Run(env *Env, execute func(Instruction) bool) (completed bool) {
	for _, instruction := range b {
		var nested Block
		switch i := instruction.(type) {
		case Call:
			nested = i.Body
		case If:
			if i.Condition.Holds(env) {
				nested = i.Then
			}
		case Switch:
			nested = i.findBody(int(env.Slots[i.Slot]))
		case IfRecorded:
			if nested = i.Else.Body; env.Slots[i.Slot] != 0 {
				nested = i.Then.Body
			}
		case SetSlot:
			env.Slots[i.Slot] = uint16(i.State.Index)
		case ClearSlots:
			clear(env.Slots[i.First:][:i.Count])
		case CopySlots:
			copy(env.Slots[i.To:][:i.Count], env.Slots[i.From:])
		default:
			if !execute(instruction) {
				return false
			}
		}
		if nested != nil && !nested.Run(env, execute) {
			return false
		}
	}
	return true
}

func (s Switch) findBody(state int) Block {
	for _, c := range s.Cases {
		if slices.ContainsFunc(c.States, func(candidate *State) bool { return candidate.Index == state }) {
			return c.Body
		}
	}
	return nil
}
