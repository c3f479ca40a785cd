package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
)

// ComputeVersion returns 16 hexadecimal digits that identify this version of the machine
// in a durable store. They depend on all that affects a running instance or its stored data,
// and on nothing else: not on docs, layout, an order of declarations that has no effect,
// properties, `check`, `fair`, `renamed-from`, `upgrades-from` or the release of ordain.
func (s *Spec) ComputeVersion() string {
	// Stores hold these digests. A new language feature must write nothing for a spec that does not use it.
	hash := sha256.New()
	fmt.Fprintf(hash, "machine %q\n", s.Name)
	writeDecls(hash, sortByName(slices.Concat(s.Params, s.Vars), func(d *Decl) string { return d.Name }))
	for _, event := range sortByName(s.Events, func(e *Event) string { return e.Name }) {
		fmt.Fprintf(hash, "event %q %t\n", event.Name, event.Internal)
		if event.Arrives != nil && event.Task == nil {
			fmt.Fprintf(hash, "arrives %q\n", event.Arrives)
		}
		writeDecls(hash, event.Fields)
	}
	// Timers with equal deadlines fire in the order of their declarations.
	for _, timer := range s.Timers {
		fmt.Fprintf(hash, "timer %q %d\n", timer.Name, timer.Duration)
	}
	for _, action := range sortByName(s.Actions, func(a *Action) string { return a.Name }) {
		fmt.Fprintf(hash, "action %q\n", action.Name)
		writeDecls(hash, action.Args)
	}
	for _, guard := range sortByName(s.Guards, func(g *Guard) string { return g.Name }) {
		fmt.Fprintf(hash, "guard %q\n", guard.Name)
		writeDecls(hash, guard.Args)
	}
	for _, task := range sortByName(s.Tasks, func(t *Task) string { return t.Name }) {
		fmt.Fprintf(hash, "task %q\n", task.Name)
		writeDecls(hash, task.Args)
	}
	writeState(hash, s.Root)
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// sortByName returns a stably sorted copy of items.
func sortByName[T any](items []T, getName func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(getName(a), getName(b)) })
}

func writeDecls(w io.Writer, decls []*Decl) {
	for _, d := range decls {
		if d.Type.Kind == EnumKind {
			// Values are stored by name, and have no order.
			values := d.Type.Enum.Values
			fmt.Fprintf(w, "%s %q %q %q\n", d.Role, d.Name, slices.Sorted(slices.Values(values)), values[d.Default])
			continue
		}
		fmt.Fprintf(w, "%s %q %q %d %q %t\n", d.Role, d.Name, d.Type, d.Default, d.DefaultText, d.Persistent && d.Type.Kind == OpaqueKind)
	}
}

func writeState(w io.Writer, state *State) {
	getName := func(s *State) string { return s.Name }
	formatTargets := func(targets []*State) string { return FormatStates(sortByName(targets, getName)) }
	fmt.Fprintf(w, "state %q %t %t %d %q\n", state.Name, state.Final, state.Parallel, state.History, formatTargets(state.Initial))
	fmt.Fprintf(w, "entry %q exit %q invoke %q\n", state.Entry, state.Exit, state.Invocations)
	for _, timer := range state.Timers {
		fmt.Fprintf(w, "arm %q %t\n", timer.Name, slices.Contains(timer.RepeatingStates, state))
	}
	for _, rule := range sortByName(state.Rules, (*Rule).getTriggerKey) {
		fmt.Fprintf(w, "rule %q %q %q %q %t\n", rule.getTriggerKey(), formatOptional(rule.If), rule.Do, formatTargets(rule.To), rule.Reenter)
	}
	children := state.Children
	if !state.Parallel { // regions are entered and exited in order
		children = sortByName(children, getName)
	}
	for _, child := range slices.Concat(children, sortByName(state.Histories, getName)) {
		writeState(w, child)
	}
	fmt.Fprintln(w, "end")
}

// getTriggerKey returns a text that is equal for two rules of a state if they have the same trigger.
func (r *Rule) getTriggerKey() string {
	switch {
	case r.Event == nil:
		return "always"
	case r.Event.Completes != nil:
		return "on-done"
	}
	return "on " + r.Event.Name
}
