package spec

import (
	"slices"

	"github.com/ordain-go/ordain/machine/core"
)

// FindDomain returns the nearest state that is not parallel, is at or above the
// handler (strictly above under `reenter`), and is strictly above every target.
func (r *Rule) FindDomain() *State {
	domain := r.State
	if r.Reenter && domain.Parent != nil {
		domain = domain.Parent
	}
	for domain.Parallel || slices.ContainsFunc(r.To, func(target *State) bool { return !domain.Contains(target.Parent) }) {
		domain = domain.Parent
	}
	return domain
}

// lowerRule returns the transition of a rule in one atom, without its guard.
func (l *lowerer) lowerRule(rule *Rule, atom *State) *Transition {
	shared := l.entries[rule]
	if shared == nil {
		if shared = (&Transition{}); rule.To != nil {
			shared = l.lowerEntry(rule.FindDomain(), rule.To)
		}
		shared.Rule, shared.Phases[core.Do], l.entries[rule] = rule, l.lowerStatements(rule.Do), shared
	}
	t := *shared
	if t.Atom = atom; rule.Event != nil && rule.Event.Task != nil {
		t.Phases[core.Exit] = Block{FinishTask{rule.Event.Task}}
	}
	if t.Domain == nil {
		return &t
	}
	// Every region of the outermost parallel state below the domain is exited, whichever has the handler.
	for state := atom; state != t.Domain; state = state.Parent {
		if state.Parallel {
			atom = state
		}
	}
	t.Phases[core.Exit] = append(t.Phases[core.Exit], l.lowerExitPath(atom, t.Domain)...)
	if first, count := atom.getNestedSlots(); count > 0 {
		t.Phases[core.Move] = append(Block{ClearSlots{first, count}}, t.Phases[core.Move]...)
	}
	return &t
}

// lowerEntry returns a transition with the Move and Enter phases that lead from domain to targets.
func (l *lowerer) lowerEntry(domain *State, targets []*State) *Transition {
	t := &Transition{Domain: domain}
	var deepest *State
	t.Phases[core.Move], deepest = l.lowerMove(domain, targets)
	t.Phases[core.Enter] = l.lowerEnterPath(domain, deepest)
	if deepest.IsAtom() {
		t.Destination = deepest
	} else {
		t.Phases[core.Enter] = append(t.Phases[core.Enter], l.callProcedure("enter-below", deepest, func(s *State) Block {
			return l.switchOnAtom(s, func(atom *State) Block { return l.lowerEnterPath(s, atom) })
		}))
	}
	return t
}

func (l *lowerer) lowerRegionEntry(region *State) *Transition {
	t := &Transition{Domain: region.Parent}
	t.Phases[core.Move], _ = l.lowerMove(region, nil)
	t.Phases[core.Enter] = Block{l.callEnterRegion(region)}
	return t
}

// lowerMove sets the slots of state and its descendants, so that targets are active
// and defaults apply elsewhere. It also returns the deepest state in the region of
// state that is then known to be active: an atom, unless history decides.
func (l *lowerer) lowerMove(state *State, targets []*State) (move Block, deepest *State) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(target *State) bool { return !state.Contains(target.Parent) })
	if state.IsAtom() {
		move = Block{SetSlot{state.Slot, state}}
	}
	switch {
	case state.IsLeaf():
		return move, state
	case len(targets) == 1 && targets[0].History != NoHistory && targets[0].Parent == state:
		return append(move, l.callProcedure("restore", targets[0], l.lowerRestore)), state
	case state.Parallel && len(targets) == 0:
		return append(move, l.callProcedure("set-defaults-of", state, func(*State) Block { return l.lowerRegionMoves(state, nil) })), state
	case state.Parallel:
		return append(move, l.lowerRegionMoves(state, targets)...), state
	case len(targets) == 0:
		return l.lowerMove(state, state.Initial)
	}
	child := targets[0]
	for child.Parent != state {
		child = child.Parent
	}
	return l.lowerMove(child, targets)
}

func (l *lowerer) lowerRegionMoves(parallel *State, targets []*State) (move Block) {
	l.addSize(len(parallel.Children) * max(len(targets), 1))
	for _, region := range parallel.Children {
		regionMove, _ := l.lowerMove(region, targets)
		move = append(move, regionMove...)
	}
	return move
}

// lowerRestore sets the slots below the parent of a history state.
func (l *lowerer) lowerRestore(history *State) Block {
	parent := history.Parent
	unrecorded, _ := l.lowerMove(parent, history.Initial)
	var recorded Block
	switch {
	case history.History == DeepHistory:
		for _, c := range history.listCopies() {
			recorded = append(recorded, CopySlots{To: c.From, From: c.To, Count: c.Count})
		}
	case parent.Parallel:
		recorded = l.lowerRegionMoves(parent, nil)
	default:
		byChild := Switch{Slot: history.Slot}
		for _, child := range parent.Children {
			move, _ := l.lowerMove(child, nil)
			byChild.Cases = append(byChild.Cases, &Case{[]*State{child}, move})
		}
		recorded = Block{byChild}
	}
	return Block{IfRecorded{history.Slot, &Case{Body: recorded}, &Case{Body: unrecorded}}}
}

// lowerRecord stores the configuration below the parent of a history state.
func (l *lowerer) lowerRecord(history *State) (record Block) {
	parent := history.Parent
	switch {
	case history.History == DeepHistory:
		for _, c := range history.listCopies() {
			record = append(record, c)
		}
		return record
	case parent.Parallel:
		return Block{SetSlot{history.Slot, parent.Children[0]}}
	}
	byAtom := Switch{Slot: parent.Slot}
	for _, child := range parent.Children {
		byAtom.Cases = append(byAtom.Cases, &Case{l.listAtoms(child), Block{SetSlot{history.Slot, child}}})
	}
	return Block{byAtom}
}

// listAtoms returns the atoms that are state or inside it, in its region.
func (l *lowerer) listAtoms(state *State) (atoms []*State) {
	for index := state.Index; index <= state.Last; index++ {
		if candidate := l.States[index]; candidate.IsAtom() {
			atoms, index = append(atoms, candidate), candidate.Last
		}
	}
	l.addSize(len(atoms))
	return atoms
}

func (l *lowerer) switchOnAtom(state *State, lowerCase func(atom *State) Block) Block {
	byAtom := Switch{Slot: state.Slot}
	for _, atom := range l.listAtoms(state) {
		body := lowerCase(atom)
		l.addSize(len(body))
		byAtom.Cases = append(byAtom.Cases, &Case{[]*State{atom}, body})
	}
	return Block{byAtom}
}

// lowerExitPath exits the regions of atom, atom itself, and its ancestors strictly below top.
func (l *lowerer) lowerExitPath(atom, top *State) (exit Block) {
	if atom.Parallel {
		exit = append(exit, l.callProcedure("exit-regions-of", atom, func(*State) (body Block) {
			for _, region := range slices.Backward(atom.Children) {
				body = append(body, l.switchOnAtom(region, func(nested *State) Block { return l.lowerExitPath(nested, atom) })...)
			}
			return body
		}))
	}
	for state := atom; state != top; state = state.Parent {
		exit = append(exit, l.callProcedure("exit", state, l.lowerExit))
	}
	return exit
}

// lowerEnterPath enters the states from strictly below top down to bottom, and then
// any regions of bottom. The slots are already set.
func (l *lowerer) lowerEnterPath(top, bottom *State) (enter Block) {
	for state := bottom; state != top; state = state.Parent {
		enter = append(enter, l.callProcedure("enter", state, l.lowerEnter))
	}
	if slices.Reverse(enter); bottom.Parallel {
		enter = append(enter, l.callProcedure("enter-regions-of", bottom, func(*State) (body Block) {
			for _, region := range bottom.Children {
				body = append(body, l.callEnterRegion(region))
			}
			return body
		}))
	}
	return enter
}

func (l *lowerer) callEnterRegion(region *State) Call {
	return l.callProcedure("enter-region", region, func(*State) Block {
		return l.switchOnAtom(region, func(atom *State) Block { return l.lowerEnterPath(region.Parent, atom) })
	})
}

func (l *lowerer) lowerStatements(statements []*Stmt) (block Block) {
	for _, statement := range statements {
		if block = append(block, statement); statement.Action != nil {
			block = append(block, Observation{Called, statement.Action.Index})
		}
		l.RaisesEvents = l.RaisesEvents || statement.Raises != nil
	}
	return block
}

func (l *lowerer) lowerExit(state *State) (exit Block) {
	// No slot of a region changes before the Move phase, so the record is that of the start of the microstep.
	for _, history := range state.Histories {
		exit = append(exit, l.lowerRecord(history)...)
	}
	for _, timer := range state.Timers {
		exit = append(exit, CancelTimer{timer})
	}
	for _, invocation := range state.Invocations {
		exit = append(exit, CancelTask{invocation.Task})
	}
	return append(append(exit, l.lowerStatements(state.Exit)...), Observation{Left, state.Index})
}

func (l *lowerer) lowerEnter(state *State) Block {
	enter := append(Block{Observation{Entered, state.Index}}, l.lowerStatements(state.Entry)...)
	for _, timer := range state.Timers {
		enter = append(enter, StartTimer{timer})
	}
	for _, invocation := range state.Invocations {
		enter = append(enter, ActivateTask{invocation.Task}, invocation)
	}
	if state.Final && !state.IsTerminal() {
		enter = append(enter, l.lowerCompletion(state.Parent)...)
	}
	return enter
}

// lowerCompletion follows the completion of state, which may complete a parallel parent too.
func (l *lowerer) lowerCompletion(state *State) (completion Block) {
	if state.Completion != nil {
		completion, l.RaisesEvents = Block{Complete{state.Completion}}, true
	}
	if !state.Parent.Parallel {
		return completion
	}
	return append(completion, l.callProcedure("check-completion-of", state.Parent, func(parallel *State) Block {
		then := l.lowerCompletion(parallel)
		l.addSize(parallel.Last - parallel.Index)
		return Block{If{newCompletionTest(parallel), then}}
	}))
}

// newCompletionTest returns the condition that state has an active final child
// or, if it is parallel, that every region is complete.
func newCompletionTest(state *State) *Expr {
	if !state.Parallel {
		return newAnyActiveTest(slices.DeleteFunc(slices.Clone(state.Children), func(child *State) bool { return !child.Final }))
	}
	tests := make([]*Expr, len(state.Children))
	for i, region := range state.Children {
		tests[i] = newCompletionTest(region)
	}
	return combineConditions(And, tests...)
}
