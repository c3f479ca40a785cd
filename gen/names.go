package gen

import (
	"maps"
	"regexp"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// The names that every machine has, and the methods whose signatures vet checks.
var (
	fixedDeclarations = []string{
		"State", "Event", "Hooks", "NopHooks", "Machine", "Option", "New", "WithObserver", "WithID", "WithLogger", "WithSlowHookThreshold",
	}
	fixedMethods = []string{
		"Start", "Restore", "Stop", "State", "In", "Accepts", "Acceptable", "Wait", "Done", "Err", "Snapshot",
		"String", "Error",
	}
	vettedMethods = []string{
		"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune",
		"UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte",
	}
	// These are added with Options.Core.
	coreDeclarations = []string{
		"Core", "NewCore", "Buffer", "Guards", "Effect", "EffectKind", "EffectStartTimer", "EffectCancelTimer", "EffectCancelTask",
	}
	coreMethods = []string{"ExpireTimers", "RestartTasks", "IsDone", "GetActiveStates", "GetNextDeadline"}
	// These are added with Options.Durable.
	durableDeclarations = []string{"Durable", "NewDurable", "DurableHooks", "Instance"}
	durableMethods      = []string{"GetRecord", "IsDone", "GetActiveStates", "GetNextDeadline"}
	// optionalMethods are omitted from a machine whose getters or hand-written methods have the name.
	optionalMethods = []string{"GetActiveStates", "GetNextDeadline", "Inspect"}
	// The receivers and parameters of generated functions that also have the spec's names in scope.
	fixedLocals = []string{"b", "c", "d", "e", "m", "s", "ctx", "event", "fields", "chart", "charts", "to", "slot", "phase", "taskID", "outcome"}
)

// valueTypePattern captures the type that a Go type holds by value, directly or in arrays.
var valueTypePattern = regexp.MustCompile(`^(?:\(|\[\w+\])*([^()]+)\)*$`)

// names holds the Go name of everything in a spec.
type names struct {
	namePrefix
	imports map[string]string // by path
	// avoidedNames are the declarations of other files that changed a name or omitted a method.
	avoidedNames map[string]bool

	// The exported names. Slices are indexed as in the spec.
	states, events             []string // events ends with the completions, which are unexported
	hookNames                  callableNames
	discardNames               []string // by task
	actionEffects, taskEffects []effectNames
	timerOptions               map[*spec.Event]string
	paramOptions, getterNames  map[*spec.Decl]string
	enums                      map[*spec.Enum]enumNames
	omittedMethods             map[string]bool

	// The unexported names.
	privatePrefix                            string
	data, params, vars, fields, bindFields   string
	step, host, durableHost, driver, getView string
	chart, definition, digest                string
	stateNames, eventNames, effectKindNames  string
	shards, configure                        string
	hostMethods                              callableNames
	top, stepMembers                         scope
	localScopes                              map[string]scope // by Decl.Owner
	storage, locals                          map[*spec.Decl]string
}

// callableNames has a name for each action, guard and task.
type callableNames struct{ actions, guards, tasks []string }

func nameCallables(s *spec.Spec, nameOne func(kind, name string, pos spec.Pos) string) (names callableNames) {
	for _, action := range s.Actions {
		names.actions = append(names.actions, nameOne("action", action.Name, action.Pos))
	}
	for _, guard := range s.Guards {
		names.guards = append(names.guards, nameOne("guard", guard.Name, guard.Pos))
	}
	for _, task := range s.Tasks {
		names.tasks = append(names.tasks, nameOne("task", task.Name, task.Pos))
	}
	return names
}

type enumNames struct {
	typeName string
	values   []string
	list     string // the variable that holds the spec's names
}

func newNames(s *spec.Spec, options Options, existing *packageScope) (*names, error) {
	n := &names{
		namePrefix:     newMachinePrefix(s.Name, options.Prefix),
		timerOptions:   map[*spec.Event]string{},
		paramOptions:   map[*spec.Decl]string{},
		getterNames:    map[*spec.Decl]string{},
		enums:          map[*spec.Enum]enumNames{},
		omittedMethods: map[string]bool{},
		localScopes:    map[string]scope{},
		storage:        map[*spec.Decl]string{},
		locals:         map[*spec.Decl]string{},
	}
	n.nameUnexported(s, existing)
	var errs spec.ErrorList
	declarations := &publicScope{spec: s, errs: &errs, fixed: n.prefixNames(fixedDeclarations)}
	methods := &publicScope{spec: s, errs: &errs, fixed: slices.Concat(fixedMethods, vettedMethods)}
	if options.Durable {
		declarations.fixed, methods.fixed = slices.Concat(declarations.fixed, n.prefixNames(durableDeclarations)), append(methods.fixed, durableMethods...)
	}
	if options.Core {
		declarations.fixed, methods.fixed = slices.Concat(declarations.fixed, n.prefixNames(coreDeclarations)), append(methods.fixed, coreMethods...)
		n.nameEffects(declarations)
	}
	n.nameDeclarations(declarations)
	n.nameMethods(methods, existing)
	// A hook called NopHooks would be hidden by the field that embeds it.
	n.nameHooks(&publicScope{spec: s, errs: &errs, fixed: append(slices.Clone(vettedMethods), n.prefixName("NopHooks"))})
	for _, d := range listOpaqueDecls(s) {
		if match := valueTypePattern.FindStringSubmatch(d.Type.Go.Text); match != nil && match[1] == n.prefixName("Machine") {
			e := s.Errorf(d.Pos, "a machine cannot hold a `%s` by value", match[1])
			e.SetHintf(`write "*%s"`, match[1])
			errs = append(errs, e)
		}
	}
	return n, errs.Err()
}

func (n *names) nameUnexported(s *spec.Spec, existing *packageScope) {
	taken := slices.Clone(fixedLocals)
	for _, d := range listOpaqueDecls(s) {
		taken = append(taken, d.Type.Go.Local...)
	}
	n.initTopScope(existing, taken)
	n.imports = nameImports(s, n.top)
	n.privatePrefix = toUnexported(s.Name)
	for _, private := range []struct {
		name   *string
		suffix string
	}{
		{&n.data, "Data"}, {&n.params, "Params"}, {&n.vars, "Vars"}, {&n.fields, "Fields"}, {&n.step, "Step"}, {&n.host, "Host"},
		{&n.driver, "Driver"}, {&n.durableHost, "DurableHost"}, {&n.chart, "Chart"}, {&n.definition, "Definition"}, {&n.digest, "Digest"}, {&n.shards, "Shards"},
		{&n.stateNames, "StateNames"}, {&n.eventNames, "EventNames"}, {&n.effectKindNames, "EffectKindNames"},
	} {
		*private.name = n.allocatePrivateName(private.suffix)
	}
	n.configure, n.getView = n.top.allocateName("configure"+toTitle(s.Name)), n.top.allocateName("get"+toTitle(s.Name)+"View")
	for _, enum := range s.Enums {
		if enum.SameAs == nil {
			n.enums[enum] = enumNames{list: n.allocatePrivateName(toTitle(enum.Name) + "Names")}
		}
	}
	n.stepMembers = newScope(nil, "host", "selector", "microstep", "answers", "fireChart", "cancelTimer")
	hostMembers := newScope(nil, "startTimer", "cancelTimer", "cancelTask")
	verbs := map[string]string{"action": "emit", "guard": "ask", "task": "start"}
	n.hostMethods = nameCallables(s, func(kind, name string, _ spec.Pos) string {
		return hostMembers.allocateName(verbs[kind] + toTitle(name))
	})

	stored := map[spec.Role]scope{spec.Param: newScope(nil), spec.Var: newScope(nil), spec.Field: newScope(nil), spec.Argument: newScope(nil)}
	n.bindFields = stored[spec.Field].allocateName("bind")
	for _, d := range s.Decls {
		n.storage[d] = stored[d.Role].allocateName(toUnexported(d.Owner + "-" + d.Name))
		if _, ok := n.localScopes[d.Owner]; !ok {
			n.localScopes[d.Owner] = newScope(&n.top)
		}
		n.locals[d] = n.localScopes[d.Owner].allocateName(toUnexported(d.Name))
	}
}

// initTopScope reserves the names in taken, and those that the package's other files declare.
func (n *names) initTopScope(existing *packageScope, taken []string) {
	n.avoidedNames = map[string]bool{}
	outer := newScope(nil, slices.Collect(maps.Keys(existing.declared))...)
	outer.foundNames = n.avoidedNames
	n.top = newScope(&outer, taken...)
}

// allocatePrivateName returns a new unexported top-level name.
func (n *names) allocatePrivateName(suffix string) string {
	return n.top.allocateName(n.privatePrefix + suffix)
}

func (n *names) nameDeclarations(p *publicScope) {
	s := p.spec
	for _, state := range s.States {
		n.states = append(n.states, p.claimName(n.prefixName("State"+toTitle(state.Name)), "state", state.Name, state.Pos))
	}
	for _, event := range s.ListTriggers() {
		n.events = append(n.events, p.claimName(n.prefixName("Event"+toTitle(event.Name)), "event", event.Name, event.Pos))
	}
	for _, completion := range s.Completions {
		n.events = append(n.events, n.allocatePrivateName(formatTrigger(completion)))
	}
	for _, d := range s.Params {
		n.paramOptions[d] = p.claimName(n.prefixName("With"+toTitle(d.Name)), "param", d.Name, d.Pos)
	}
	for _, timer := range s.Timers {
		n.timerOptions[timer] = p.claimName(n.prefixName("With"+toTitle(timer.Name)), "timer", timer.Name, timer.Pos)
		p.claimName(n.timerOptions[timer]+"Func", "timer", timer.Name, timer.Pos)
	}
	for _, enum := range s.Enums {
		enumName := n.enums[enum]
		enumName.typeName = p.claimName(n.prefixSpecName(enum.Name), "enum", enum.Name, enum.Pos)
		for i, value := range enum.Values {
			enumName.values = append(enumName.values, p.claimName(enumName.typeName+toTitle(value), "value", value, enum.ValuesPos[i]))
		}
		n.enums[enum] = enumName
	}
}

func (n *names) nameEffects(declarations *publicScope) {
	s := declarations.spec
	members := &publicScope{spec: s, errs: declarations.errs, fixed: []string{"Kind", "Timer", "Deadline", "TaskID", "CallHook"}}
	nameOne := func(kind, name string, pos spec.Pos, args []*spec.Decl) effectNames {
		names := effectNames{kind: declarations.claimName(n.prefixName("Effect"+toTitle(name)), kind, name, pos), member: members.claimName(toExported(name), kind, name, pos)}
		fields := &publicScope{spec: s, errs: declarations.errs}
		for _, d := range args {
			names.args = append(names.args, fields.claimName(toExported(d.Name), "argument", d.Name, d.Pos))
		}
		return names
	}
	for _, action := range s.Actions {
		n.actionEffects = append(n.actionEffects, nameOne("action", action.Name, action.Pos, action.Args))
	}
	for _, task := range s.Tasks {
		n.taskEffects = append(n.taskEffects, nameOne("task", task.Name, task.Pos, task.Args))
	}
}

func (n *names) nameMethods(p *publicScope, existing *packageScope) {
	for _, event := range p.spec.Events {
		// Events that collide with each other are reported for their constants.
		p.reserveName("Fire"+toTitle(event.Name), "event", event.Name, event.Pos)
		p.reserveName("Post"+toTitle(event.Name), "event", event.Name, event.Pos)
	}
	for _, d := range slices.Concat(p.spec.Params, p.spec.Vars) {
		n.getterNames[d] = p.claimName(toExported(d.Name), d.Role.String(), d.Name, d.Pos)
	}
	for _, method := range optionalMethods {
		_, isGetter := p.owners[method]
		_, isHandWritten := existing.declared[n.prefixName("Machine")+"."+method]
		n.omittedMethods[method] = isGetter || isHandWritten
		if isHandWritten {
			n.avoidedNames[method] = true
		}
	}
}

func (n *names) nameHooks(p *publicScope) {
	n.hookNames = nameCallables(p.spec, func(kind, name string, pos spec.Pos) string { return p.claimName(toExported(name), kind, name, pos) })
	n.discardNames = make([]string, len(p.spec.Tasks))
	for _, task := range p.spec.Tasks {
		if len(task.Succeeded.Fields) > 0 {
			n.discardNames[task.Index] = p.claimName("Discard"+toTitle(task.Name), "task", task.Name, task.Pos)
		}
	}
}

// A publicScope allocates names that users write. Those must follow from the
// spec's names alone, so a collision is an error and gets no numeric suffix.
type publicScope struct {
	spec   *spec.Spec
	errs   *spec.ErrorList
	fixed  []string
	owners map[string]owner
}

type owner struct {
	kind, name string
	pos        spec.Pos
}

func (p *publicScope) reserveName(goName, kind, name string, pos spec.Pos) {
	if p.owners == nil {
		p.owners = map[string]owner{}
	}
	p.owners[goName] = owner{kind, name, pos}
}

// claimName returns goName, with the kind after it if the fixed API has it.
func (p *publicScope) claimName(goName, kind, name string, pos spec.Pos) string {
	if slices.Contains(p.fixed, goName) {
		goName += toTitle(kind)
	}
	earlier, taken := p.owners[goName]
	if !taken {
		p.reserveName(goName, kind, name, pos)
	} else if len(*p.errs) < spec.MaxErrors && !slices.ContainsFunc(*p.errs, func(e *spec.Error) bool { return e.Pos == pos }) {
		e := p.spec.Errorf(pos, "%s `%s` and %s `%s` on line %d both become `%s` in Go",
			kind, name, earlier.kind, earlier.name, earlier.pos.Line, goName)
		e.SetHintf("rename one of them")
		*p.errs = append(*p.errs, e)
	}
	return goName
}
