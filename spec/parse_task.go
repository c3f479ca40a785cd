package spec

func (p *parser) declareGuards(n *node) {
	for _, e := range p.listEntries(n, "`guards`") {
		guard := &Guard{Name: e.key.text, Pos: e.key.pos, Index: len(p.Guards)}
		p.declareCondition(e.key, symbol{kind: "guard", guard: guard})
		p.Guards = append(p.Guards, guard)
		keys := p.readKeys(e.value, "a guard", "with", "doc")
		guard.Doc = p.readDoc(keys["doc"])
		guard.Args = p.declareValues(keys["with"], Argument, guard.Name)
	}
}

// declareTasks also declares their outcomes, which are the last of the events.
func (p *parser) declareTasks(n *node) {
	for _, e := range p.listEntries(n, "`tasks`") {
		task := &Task{Name: e.key.text, Pos: e.key.pos, Index: len(p.Tasks)}
		p.declareObservable(e.key, symbol{kind: "task", task: task})
		p.Tasks = append(p.Tasks, task)
		keys := p.readKeys(e.value, "a task", "with", "returns", "fair", "doc")
		task.Doc = p.readDoc(keys["doc"])
		task.Args = p.declareValues(keys["with"], Argument, task.Name)
		if fair := keys["fair"]; fair != nil {
			task.Fair, _ = p.readBool(fair, "a task's `fair`")
		}
		newScalar := func(text string) *node { return &node{kind: scalarNode, text: text, pos: task.Pos} }
		task.Succeeded = p.declareOutcome(task, newScalar(task.Name+"-succeeded"), keys["returns"])
		task.Failed = p.declareOutcome(task, newScalar(task.Name+"-failed"),
			&node{kind: mapNode, pos: task.Pos, entries: []entry{{key: newScalar("error"), value: newScalar("error")}}})
		task.Succeeded.Arrives = newRunningTest(task.Succeeded)
		task.Failed.Arrives = task.Succeeded.Arrives
	}
}

func (p *parser) declareOutcome(task *Task, name, fields *node) *Event {
	event := p.addEvent(name, "event")
	event.Task, event.Slot, p.Events = task, task.Index, append(p.Events, event)
	if event.Fields = p.declareValues(fields, Field, event.Name); task.Fair {
		event.Fair = newConstant(boolType, 1, task.Pos)
	}
	return event
}

func (p *parser) readInvocations(state *State, n *node) {
	if n == nil || n.null && p.observables[n.text].task == nil {
		return
	}
	state.Invocations = p.readStatementList(n, "`invoke`", nil, (*scanner).parseInvocation)
	for _, invocation := range state.Invocations {
		task := invocation.Task
		p.checkExclusive(task.States, state, invocation.Pos, "task "+quoteText(task.Name), "invoked")
		task.States = append(task.States, state)
	}
}

func (s *scanner) parseInvocation() *Stmt {
	name := s.requireWord("a task")
	sym, err := s.lookUpSymbol(name.text, name.pos, "task")
	values := s.parseArguments()
	if err != nil || !s.checkArguments(name, sym.task.Args, values) {
		return nil
	}
	return &Stmt{Pos: name.pos, Task: sym.task, Targets: sym.task.Args, Values: values}
}

// parseGuardCall parses the arguments that follow the name of a guard.
func (s *scanner) parseGuardCall(name token, guard *Guard) *Expr {
	if !s.allowsGuards {
		s.errorf(name.pos, "guard %s can be called only in the `if` of a transition, and not in an argument", quoteText(name.text))
	}
	allowedGuards := s.allowsGuards
	s.allowsGuards = false
	values := s.parseArguments()
	if s.allowsGuards = allowedGuards; !s.checkArguments(name, guard.Args, values) {
		return &Expr{Pos: name.pos}
	}
	// Selection changes nothing, so it must not be able to fail.
	for i, value := range values {
		arg := guard.Args[i]
		if value.isSum() || arg.Type.Kind == RangeKind && value.Type.Kind != invalid && !value.IsAlwaysIn(arg.Type.Range) {
			s.errorf(value.Pos, "argument %s of a guard must be a single value of type %s, not %s", quoteText(arg.Name), arg.Type, quoteText(value.String())).
				SetHintf("pass the operands and compute in Go")
		}
	}
	call := &Expr{Op: CallGuard, Type: boolType, Pos: name.pos, Guard: guard, Args: values}
	index, known := s.guardCalls[call.String()]
	if !known {
		index = len(s.guardCalls)
		s.guardCalls[call.String()] = index
	}
	call.Value = index
	return call
}

// checkExclusive reports an error if state can be active together with one of owners,
// which precede it in document order. The last is the only one that needs testing.
func (p *parser) checkExclusive(owners []*State, state *State, pos Pos, subject, verb string) {
	if len(owners) == 0 {
		return
	}
	switch previous := owners[len(owners)-1]; {
	case previous == state:
		p.errorf(pos, "%s is %s twice by state %s", subject, verb, quoteText(state.Name))
	case previous.Contains(state):
		p.errorf(pos, "%s is already %s by the enclosing state %s", subject, verb, quoteText(previous.Name))
	case previous.CanBeActiveWith(state):
		p.errorf(pos, "%s is already %s by state %s, which can be active at the same time", subject, verb, quoteText(previous.Name))
	}
}
