package spec

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// ComputeDigest returns a hash of the spec's semantics. Docs, comments, layout and
// the choice of YAML or JSON do not affect it.
func (s *Spec) ComputeDigest() string {
	canonical := &bytes.Buffer{}
	fmt.Fprintln(canonical, "machine", s.Name, FormatStates(s.Root.Initial))
	for _, d := range s.Decls {
		fmt.Fprintf(canonical, "%s %s %s %d %q %v\n", d.Role, d.GetFullName(), d.Type, d.Default, d.DefaultText, d.Check)
	}
	for _, e := range s.ListTriggers() {
		fmt.Fprintln(canonical, "event", e.Name, e.Timer, e.Duration, formatOptional(e.Arrives), formatOptional(e.Fair), formatOptional(e.Check))
	}
	for _, a := range s.Actions {
		fmt.Fprintln(canonical, "action", a.Name)
	}
	for _, state := range s.States {
		fmt.Fprintln(canonical, "state", state.Name, state.Last, state.Final, state.Entry, state.Exit)
		if state.Initial != nil {
			fmt.Fprintln(canonical, "initial", FormatStates(state.Initial))
		}
	}
	for _, rule := range s.Rules {
		fmt.Fprintln(canonical, "rule", rule, rule.Do)
	}
	for _, p := range s.Properties {
		fmt.Fprintf(canonical, "property %q %d %d %s\n", p.Title, p.Form, p.Limit, formatOptional(p.Cond))
		for _, pattern := range p.ListPatterns() {
			fmt.Fprintln(canonical, "pattern", pattern.Any, formatOptional(pattern.While))
		}
		for _, timer := range p.Within {
			fmt.Fprintln(canonical, "within", timer.Name)
		}
	}
	s.writeStatechartFeatures(canonical)
	sum := sha256.Sum256(canonical.Bytes())
	return hex.EncodeToString(sum[:16])
}

// writeStatechartFeatures writes a line for each use of a feature that the lines of ComputeDigest omit.
func (s *Spec) writeStatechartFeatures(canonical *bytes.Buffer) {
	writeIf := func(isUsed bool, format string, args ...any) {
		if isUsed {
			fmt.Fprintf(canonical, format+"\n", args...)
		}
	}
	for _, d := range s.Decls {
		writeIf(d.Persistent || d.FormerNames != nil, "stored %s %t %s", d.Name, d.Persistent, d.FormerNames)
	}
	for _, e := range s.ListTriggers() {
		writeIf(e.Internal || e.RepeatingStates != nil || e.FormerNames != nil,
			"trigger %s %t %s %s", e.Name, e.Internal, FormatStates(e.RepeatingStates), e.FormerNames)
	}
	for _, guard := range s.Guards {
		writeIf(true, "guard %s", guard.Name)
	}
	for _, state := range s.States {
		writeIf(state.Parallel || state.Invocations != nil || state.FormerNames != nil,
			"node %s %t %s %s", state.Name, state.Parallel, state.Invocations, state.FormerNames)
	}
	for _, h := range s.Histories {
		writeIf(true, "history %s %s %d %s %s", h.Name, h.Parent.Name, h.History, FormatStates(h.Initial), h.FormerNames)
	}
	for _, rule := range s.Rules {
		writeIf(rule.Reenter, "reenter %d", rule.Index)
	}
}

func formatOptional(e *Expr) string {
	if e == nil {
		return "-"
	}
	return "(" + e.String() + ")"
}
