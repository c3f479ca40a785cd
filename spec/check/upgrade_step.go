package check

import (
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine/core"
	"github.com/ordain-go/ordain/spec"
)

// A compiledUpgrade is an [upgrade] as closures.
type compiledUpgrade struct {
	*upgrade
	valueOps, cleanupOps, stabilityOps, invariantOps []op
	resumptionOps, startOps                          map[*spec.Stmt][]op
	regionOps                                        [][]op // by the slot in To, minus one
}

// compileEarlierVersions adds their observations to the subscriptions, and compiles their upgrades.
// It must precede the compilation of any transition.
func (p *program) compileEarlierVersions() {
	versions := p.composition.versions[:len(p.composition.versions)-1]
	for _, v := range versions {
		properties := v.copyProperties()
		for observation, subscriptions := range monitor.ListSubscriptions(properties) {
			p.subscriptions[observation] = subscriptions
		}
		for i, property := range properties {
			for j, timer := range property.Within {
				if timer != nil {
					p.monitoredTimers[timer.Index] = p.spec.Properties[i].Within[j].Index
				}
			}
		}
	}
	p.upgrades = map[*version][]compiledEvent{}
	for _, v := range versions {
		for _, u := range v.upgrades {
			p.upgrades[v] = append(p.upgrades[v], compiledEvent{event: u.event, upgrade: p.compileUpgrade(u)})
		}
	}
}

func (p *program) compileUpgrade(u *upgrade) *compiledUpgrade {
	compiled := &compiledUpgrade{
		upgrade:  u,
		valueOps: p.compileGuarded(u.values), cleanupOps: p.compileGuarded(u.cleanup),
		stabilityOps: p.compileGuarded(u.stability), invariantOps: p.compileGuarded(u.invariants),
		resumptionOps: map[*spec.Stmt][]op{}, startOps: map[*spec.Stmt][]op{},
	}
	for _, task := range u.To.Tasks {
		activation := spec.ActivateTask{Task: u.target.tasks[task]}
		for _, invocation := range task.ListInvocations() {
			compiled.resumptionOps[invocation] = append(setField(p.taskFields[activation.Task.Index], 1), p.compileGuarded(u.resumptions[invocation])...)
			compiled.startOps[invocation] = append(p.compileInstruction(activation), p.compileGuarded(u.starts[invocation])...)
		}
	}
	for _, slot := range u.target.slots[1:][:len(u.To.Program.RegionEntries)] {
		entry := p.spec.Program.RegionEntries[slot-1]
		compiled.regionOps = append(compiled.regionOps, p.compileBlock(slices.Concat(entry.Phases[core.Move], entry.Phases[core.Enter])))
	}
	return compiled
}

func (p *program) compileGuarded(statements []guardedStatement) (ops []op) {
	for _, statement := range statements {
		body := p.compileStatement(statement.Stmt)
		if statement.Targets == nil {
			body = []op{func(f *frame) bool { f.violation = rangeViolation{statement: statement.Stmt}; return false }}
		}
		if condition := p.compileOptional(statement.condition.Simplify(nil)); condition == nil {
			ops = append(ops, body...)
		} else {
			ops = append(ops, func(f *frame) bool { return !condition(f) || runOps(body, f) })
		}
	}
	return ops
}

// isEarlier reports whether a state belongs to a version before the current one.
func (p *program) isEarlier(k key) bool {
	return p.composition != nil && p.slotFields[0].get(k) < p.composition.current.getRoot().Index
}

// expandUpgrades takes the upgrade steps from w.source, which is in an earlier version.
func (w *worker) expandUpgrades() {
	events := w.upgrades[w.composition.findVersion(w.slotFields[0].get(w.source))]
	for i := range events {
		for more := w.resetFields(&events[i]); more; more = w.advanceInput(&events[i]) {
			w.takeStep(&events[i], nil)
		}
	}
}

// runUpgrade is the body of an upgrade step. It reports false if the instance is refused, or needs no upgrade.
func (w *worker) runUpgrade(u *compiledUpgrade) bool {
	configuration := w.migrateConfiguration(u)
	// An instance that has ended takes no further step, unless the upgrade revives it.
	if w.getTopRow().atom.IsTerminal() && (configuration == nil || u.To.States[configuration.Slots[0]].IsTerminal()) {
		return false
	}
	if configuration == nil {
		w.recordStateFinding(Load, nil, w.input)
		return false
	}
	w.storeConfiguration(u.target, configuration)
	run := func(ops []op) bool {
		ok := runOps(ops, &w.frame)
		if !ok && w.violation.statement != nil {
			w.recordFinding(finding{findingKey: findingKey{kind: Load, statement: w.violation.statement}}, w.input)
		}
		return ok
	}
	ok := run(u.valueOps)
	for _, invocation := range configuration.RunningTasks {
		ok = ok && run(u.resumptionOps[invocation])
	}
	ok = ok && run(u.cleanupOps) && (configuration.NewRegions != nil || run(u.stabilityOps))
	for _, invocation := range configuration.NewTasks {
		ok = ok && run(u.startOps[invocation])
	}
	for _, slot := range configuration.NewRegions {
		ok = ok && run(u.regionOps[slot-1])
	}
	return ok && (configuration.NewRegions == nil || w.runToCompletion()) && run(u.invariantOps)
}

// A configurationCache holds the result of each migration, by the upgrade and the
// part of a key that it reads. Many states differ only in their values.
type configurationCache struct {
	entries map[configurationKey]*spec.Configuration
	scratch []byte
}

type configurationKey struct {
	upgrade *compiledUpgrade
	fields  string
}

const maxCachedConfigurations = 1 << 12

// migrateConfiguration returns the configuration of w.source in the target, or nil if it is refused.
func (w *worker) migrateConfiguration(u *compiledUpgrade) *spec.Configuration {
	cache := &w.configurations
	cache.scratch = cache.scratch[:0]
	for _, fields := range [...][]bitField{w.slotFields, w.timerFields, w.taskFields} {
		for i := range fields {
			value := fields[i].get(w.source)
			cache.scratch = append(cache.scratch, byte(value), byte(value>>8))
		}
	}
	if configuration, isCached := cache.entries[configurationKey{u, string(cache.scratch)}]; isCached {
		return configuration
	}
	if cache.entries == nil || len(cache.entries) == maxCachedConfigurations {
		cache.entries = map[configurationKey]*spec.Configuration{}
	}
	configuration, _ := u.LoadConfiguration(w.unpackConfiguration(u.source)) // the replay of a counterexample finds the reason
	cache.entries[configurationKey{u, string(cache.scratch)}] = configuration
	return configuration
}

// unpackConfiguration returns the slots, timers and tasks of w.source, in terms of its own spec.
func (w *worker) unpackConfiguration(v *version) *spec.Env {
	env := &spec.Env{Slots: make([]uint16, len(v.slots))}
	for slot, modelSlot := range v.slots {
		if atom := w.getAtom(w.source, modelSlot); atom != 0 {
			env.Slots[slot] = uint16(atom - v.getRoot().Index - 1)
		}
	}
	for _, trigger := range v.spec.ListTriggers() {
		env.Running = append(env.Running, (trigger.Timer || trigger.Task != nil) && new(w.getRunningField(v.events[trigger])).get(w.source) != 0)
	}
	return env
}

// storeConfiguration replaces the slots and timers in w.key, and stops every task.
func (w *worker) storeConfiguration(v *version, configuration *spec.Configuration) {
	for _, fields := range [...][]bitField{w.slotFields, w.timerFields, w.taskFields} {
		for i := range fields {
			fields[i].set(w.key, fields[i].lo)
		}
	}
	for slot, atom := range configuration.Slots {
		if atom != 0 || slot == 0 {
			w.slotFields[v.slots[slot]].set(w.key, int(atom)+v.getRoot().Index+1)
		}
	}
	for _, timer := range configuration.RunningTimers {
		w.timerFields[v.events[timer].Slot].set(w.key, 1)
	}
	for _, timer := range configuration.NewTimers {
		slot := v.events[timer].Slot
		w.timerFields[slot].set(w.key, 1)
		w.startedTimers[slot] = true
	}
}

// classifyFinding decides whether a finding from a state of an earlier version counts. Only
// a refusal by the current version does: any other step that fails just ends its run.
func (w *worker) classifyFinding(f *finding, input *compiledEvent) (isRelevant bool) {
	switch {
	case f.kind == Loop && w.abstraction != nil: // the step may only be too long for the prover
		return true
	case input == nil || input.upgrade == nil || input.upgrade.target != w.composition.current:
		w.leftScope = w.leftScope || f.kind == Loop && w.answers.isSkipping
		return false
	case f.kind == Range || f.kind == Loop:
		f.kind = Load
	}
	return f.kind == Load
}
