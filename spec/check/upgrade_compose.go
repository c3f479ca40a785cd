package check

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A composition is one model with the runs of an instance that starts under one version
// of a spec, and is upgraded until it has the current one. Each version is a top-level
// state of the model, and only an upgrade step leads from one to another. The searches
// and the prover then apply to it as to any spec.
type composition struct {
	model *spec.Spec
	// versions has each before those that upgrade from it.
	versions []*version
	current  *version
	// originalRules has, by Rule.Index in the model, the rule as its own spec has it.
	originalRules []*spec.Rule
	// earlierStatements has those that run before the last upgrade, whose failures are not the current version's.
	earlierStatements map[*spec.Stmt]bool
}

// A version is one spec within a composition. Its maps lead from that spec's objects to the model's.
type version struct {
	spec *spec.Spec
	// properties has those of the current version, as they apply to this one's runs.
	properties []*spec.Property
	// upgrades has the steps that lead from this version.
	upgrades []*upgrade

	states  map[*spec.State]*spec.State
	events  map[*spec.Event]*spec.Event
	decls   map[*spec.Decl]*spec.Decl
	actions map[*spec.Action]*spec.Action
	tasks   map[*spec.Task]*spec.Task
	// savedArguments has a var for each argument that a snapshot holds and an upgrade may refuse.
	savedArguments map[*spec.Decl]*spec.Decl
	// slots has the model's slot for each of the spec's.
	slots []int
}

// listVersions returns s and the specs that it upgrades from, directly or not, each after its own.
func listVersions(s *spec.Spec, listed []*spec.Spec) []*spec.Spec {
	if slices.Contains(listed, s) {
		return listed
	}
	for _, earlier := range s.UpgradesFrom {
		listed = listVersions(earlier, listed)
	}
	return append(listed, s)
}

// composeVersions returns the composition of the runs that start under specs[0], may pass through
// the other specs as their `upgrades-from` allows, and are upgraded from the last of them to current.
func composeVersions(specs []*spec.Spec, current *spec.Spec) (*composition, error) {
	c := &composition{
		model:             &spec.Spec{Name: current.Name, Pos: current.Pos, Root: &spec.State{Name: current.Name, Index: -1}},
		earlierStatements: map[*spec.Stmt]bool{},
	}
	c.addVersion(specs[0], nil)
	for _, s := range specs[1:] {
		if sources := slices.DeleteFunc(slices.Clone(c.versions), func(v *version) bool { return !slices.Contains(s.UpgradesFrom, v.spec) }); len(sources) > 0 {
			c.addVersion(s, sources)
		}
	}
	c.current = c.addVersion(current, c.versions[len(c.versions)-1:])
	for _, v := range c.versions {
		c.addSavedArguments(v)
		c.copyBehavior(v)
	}
	c.model.Root.Initial, c.model.Root.Last = c.model.Root.Children[:1], len(c.model.States)-1
	if err := c.model.Lower(); err != nil {
		return nil, fmt.Errorf("%s: cannot prove the upgrade from %s: with all its versions, %w", current.Pos.File, specs[0].Pos.File, err)
	}
	c.translateProperties()
	c.model.Properties = c.current.copyProperties()
	for _, v := range c.versions {
		c.model.Program.GuardCallCount = max(c.model.Program.GuardCallCount, v.spec.Program.GuardCallCount)
		v.mapSlots()
		for _, u := range v.upgrades {
			c.lowerUpgrade(u)
		}
	}
	return c, nil
}

// addVersion copies the declarations of s into the model, and adds an upgrade from each of sources.
func (c *composition) addVersion(s *spec.Spec, sources []*version) *version {
	v := &version{
		spec: s, states: map[*spec.State]*spec.State{}, events: map[*spec.Event]*spec.Event{}, decls: map[*spec.Decl]*spec.Decl{},
		actions: map[*spec.Action]*spec.Action{}, tasks: map[*spec.Task]*spec.Task{}, savedArguments: map[*spec.Decl]*spec.Decl{},
	}
	for _, source := range sources {
		source.upgrades = append(source.upgrades, newUpgrade(source, v, len(c.versions)))
	}
	for _, d := range slices.Concat(s.Params, s.Vars) {
		v.decls[d] = c.allocateStorage(d, s, sources)
	}
	model := c.model
	for _, d := range s.Decls[len(s.Params)+len(s.Vars):] {
		model.Decls = append(model.Decls, copyInto(v.decls, d))
	}
	for _, state := range append([]*spec.State{s.Root}, s.States...) {
		copied := copyInto(v.states, state)
		copied.Index, copied.Last = len(model.States), len(model.States)+state.Last-state.Index
		model.States = append(model.States, copied)
	}
	model.Histories = append(model.Histories, copyAllInto(v.states, s.Histories)...)
	model.Events = append(model.Events, copyAllInto(v.events, s.Events)...)
	model.Timers = append(model.Timers, copyAllInto(v.events, s.Timers)...)
	model.Completions = append(model.Completions, copyAllInto(v.events, s.Completions)...)
	model.Actions = append(model.Actions, copyAllInto(v.actions, s.Actions)...)
	model.Tasks = append(model.Tasks, copyAllInto(v.tasks, s.Tasks)...)
	model.Guards = append(model.Guards, s.Guards...)
	c.versions = append(c.versions, v)
	return v
}

// allocateStorage returns the model's declaration for a param or var of s. Where the name and the
// type stay the same, versions share one, so that what the prover knows of it survives the upgrade.
func (c *composition) allocateStorage(d *spec.Decl, s *spec.Spec, sources []*version) *spec.Decl {
	var candidates []*spec.Decl
	for _, v := range sources {
		if source := (spec.Migration{From: v.spec, To: s}).FindSourceDecl(d); source != nil && source.Name == d.Name && source.Type.String() == d.Type.String() {
			candidates = append(candidates, v.decls[source])
		}
	}
	for _, shared := range candidates {
		// An upgrade from a version that does not have the storage must assign to it.
		if shared.Role == spec.Var || len(candidates) == len(sources) && len(slices.Compact(slices.Clone(candidates))) == 1 {
			shared.Check = joinCheckRanges(shared, d)
			return shared
		}
	}
	storage := new(*d)
	if d.Role == spec.Param && sources == nil {
		c.model.Params = append(c.model.Params, storage)
	} else {
		storage.Role, c.model.Vars = spec.Var, append(c.model.Vars, storage)
	}
	return storage
}

// restoreRole returns d for a message: as a param, if it is the var that holds one. c may be nil.
func (c *composition) restoreRole(d *spec.Decl) *spec.Decl {
	holdsParam := func(v *version) bool { return slices.Contains(lookUpCopies(v.decls, v.spec.Params), d) }
	if c == nil || !slices.ContainsFunc(c.versions, holdsParam) {
		return d
	}
	param := *d
	param.Role = spec.Param
	return &param
}

// joinCheckRanges returns the least range with both `check` ranges and both defaults, or nil if neither has one.
func joinCheckRanges(a, b *spec.Decl) *spec.Range {
	if a.Check == nil && b.Check == nil {
		return nil
	}
	joined := spec.Range{Lo: min(a.Default, b.Default), Hi: max(a.Default, b.Default)}
	for _, r := range []*spec.Range{a.Check, b.Check} {
		if r != nil {
			joined = spec.Range{Lo: min(joined.Lo, r.Lo), Hi: max(joined.Hi, r.Hi)}
		}
	}
	return &joined
}

// addSavedArguments gives a var to each saved argument of an earlier version that another declares with another type.
func (c *composition) addSavedArguments(v *version) {
	if v == c.current {
		return
	}
	for _, task := range v.spec.Tasks {
		for _, argument := range task.ListSavedArguments() {
			hasOtherType := func(other *version) bool {
				return slices.ContainsFunc(other.spec.Decls, func(d *spec.Decl) bool {
					return d.GetFullName() == argument.GetFullName() && d.Type.String() != argument.Type.String()
				})
			}
			if argument.Type.Kind != spec.OpaqueKind && slices.ContainsFunc(c.versions, hasOtherType) {
				saved := copyInto(v.savedArguments, argument)
				saved.Role, c.model.Vars = spec.Var, append(c.model.Vars, saved)
			}
		}
	}
}

// mapSlots sets v.slots, once the model has been lowered.
func (v *version) mapSlots() {
	v.slots = make([]int, len(v.spec.Program.SlotOwners))
	for _, state := range v.spec.States {
		v.slots[state.Slot] = v.states[state].Slot
	}
	// The slots of a version's history states are consecutive.
	if histories := v.spec.Histories; len(histories) > 0 {
		for slot := histories[0].Slot; slot < len(v.slots); slot++ {
			v.slots[slot] = v.states[histories[0]].Slot + slot - histories[0].Slot
		}
	}
}

// getRoot returns the state of the model that contains the version's own.
func (v *version) getRoot() *spec.State { return v.states[v.spec.Root] }

// findVersion returns the version with the given state of the model.
func (c *composition) findVersion(state int) *version {
	return c.versions[slices.IndexFunc(c.versions, func(v *version) bool { return state <= v.getRoot().Last })]
}
