package verify

import (
	"cmp"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// findMismatchRule returns the rule that produced the first part of expected that differs from
// actual, in the order of compareSteps. It returns nil if the step took no rule.
func (r *stepRecord) findMismatchRule(s *spec.Spec, expected, actual *machine.Step) *spec.Rule {
	first, last := r.getFirstAndLastRule()
	switch {
	case !slices.Equal(expected.Guards, actual.Guards):
		return cmp.Or(r.findGuardRule(expected.Guards, actual.Guards), first)
	case expected.Refused != actual.Refused:
		return first
	case expected.Error != "":
		return last
	case !slices.Equal(expected.Actions, actual.Actions):
		return cmp.Or(r.findCallRule(countCommonPrefix(expected.Actions, actual.Actions)), r.findStateRule(s, expected, actual), last)
	}
	for i, args := range actual.Args {
		if !areFieldsEqual(getArgs(expected, i), args) {
			return cmp.Or(r.findCallRule(i), first)
		}
	}
	return cmp.Or(r.findStateRule(s, expected, actual), r.findAssignmentRule(s, expected, actual), first)
}

func countCommonPrefix[T comparable](a, b []T) (count int) {
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}

// findGuardRule returns the first rule taken whose selection calls the guard of the first
// differing answer, in its own condition or in that of an earlier alternative.
func (r *stepRecord) findGuardRule(expected, actual []machine.Answer) *spec.Rule {
	index := countCommonPrefix(expected, actual)
	if index == len(expected) {
		return nil
	}
	for _, t := range r.taken {
		if t.Rule != nil && slices.ContainsFunc(t.Rule.State.Rules, func(other *spec.Rule) bool {
			return other.Event == t.Rule.Event && other.Index <= t.Rule.Index && callsGuard(other.If, expected[index].Guard)
		}) {
			return t.Rule
		}
	}
	return nil
}

func callsGuard(e *spec.Expr, name string) bool {
	return e != nil && (e.Op == spec.CallGuard && e.Guard.Name == name || callsGuard(e.X, name) || callsGuard(e.Y, name))
}

// findCallRule returns the rule that ran the step's action at index, or nil.
func (r *stepRecord) findCallRule(index int) *spec.Rule {
	for _, o := range r.observations {
		if o.Kind == spec.Called {
			if index == 0 {
				return o.rule
			}
			index--
		}
	}
	return nil
}

// findStateRule returns the last rule that exited a leaf that only actual has or, failing that,
// the last that entered a leaf that only expected has. It returns nil if there is neither.
func (r *stepRecord) findStateRule(s *spec.Spec, expected, actual *machine.Step) *spec.Rule {
	hasLeaf := func(step *machine.Step, name string) bool {
		return step.State == name || slices.Contains(step.States, name)
	}
	findLastRule := func(kind spec.ObservationKind, with, without *machine.Step) *spec.Rule {
		for _, o := range slices.Backward(r.observations) {
			if o.Kind != kind {
				continue
			}
			if state := s.States[o.Index]; state.IsLeaf() && hasLeaf(with, state.Name) && !hasLeaf(without, state.Name) {
				return o.rule
			}
		}
		return nil
	}
	return cmp.Or(findLastRule(spec.Left, actual, expected), findLastRule(spec.Entered, expected, actual))
}

// findAssignmentRule returns the last rule that assigned a var whose change differs, in its
// own statements or in those of a state that it exited or entered. It returns nil if none did.
func (r *stepRecord) findAssignmentRule(s *spec.Spec, expected, actual *machine.Step) *spec.Rule {
	assignsDifferingVar := func(statement *spec.Stmt) bool {
		return slices.ContainsFunc(statement.Targets, func(target *spec.Decl) bool {
			return target.Role == spec.Var && findField(expected.Vars, target.Name) != findField(actual.Vars, target.Name)
		})
	}
	for _, t := range slices.Backward(r.taken) {
		if t.Rule == nil {
			continue
		}
		statements := slices.Clone(t.Rule.Do)
		for _, o := range r.observations {
			if o.rule == t.Rule && o.Kind == spec.Entered {
				statements = append(statements, s.States[o.Index].Entry...)
			} else if o.rule == t.Rule && o.Kind == spec.Left {
				statements = append(statements, s.States[o.Index].Exit...)
			}
		}
		if slices.ContainsFunc(statements, assignsDifferingVar) {
			return t.Rule
		}
	}
	return nil
}

// findField returns the zero Field if fields has none with that name.
func findField(fields machine.Fields, name string) machine.Field {
	if i := slices.IndexFunc(fields, func(f machine.Field) bool { return f.Name == name }); i >= 0 {
		return fields[i]
	}
	return machine.Field{}
}

// findSendRule returns the rule that ran the action with the first differing receiver, for a member of group.
func (r *stepRecord) findSendRule(group *spec.Group, expected, actual *machine.Step) *spec.Rule {
	index := countCommonPrefix(expected.Sent, actual.Sent)
	for call, action := range expected.Actions {
		for _, link := range group.ListLinks(group.Spec.FindAction(action)) {
			receiverCount := 1
			if link.Route == spec.RouteAll {
				receiverCount = len(link.To.Members)
			}
			if index -= receiverCount; index < 0 {
				return r.findCallRule(call)
			}
		}
	}
	_, last := r.getFirstAndLastRule()
	return last
}
