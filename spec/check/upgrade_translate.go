package check

import (
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
)

// A translator restates the current version's properties for the runs of an earlier one. A name
// is followed back through each rename. What the earlier version lacks never happened there:
// a new state was never active, and a new param, var, field or argument had its default.
type translator struct {
	current *version
	earlier *version
}

// translateProperties sets the properties of each version. A `reachable` is about new instances alone.
func (c *composition) translateProperties() {
	c.current.properties = listUpgradeProperties(c.current.spec)
	for _, v := range c.versions[:len(c.versions)-1] {
		v.properties = mapItems(c.current.properties, translator{c.current, v}.translateProperty)
	}
}

func listUpgradeProperties(s *spec.Spec) []*spec.Property {
	return slices.DeleteFunc(slices.Clone(s.Properties), func(p *spec.Property) bool { return p.Form == spec.Reachable })
}

// listCounterparts returns what stands for an item of the current version in t.earlier. If chains
// of upgrades disagree, the one that skips most versions decides.
func (t translator) listCounterparts[T any](item *T, listSources func(spec.Migration, *T) []*T) []*T {
	counterparts := map[*version][]*T{t.current: {item}}
	var resolve func(v *version) []*T
	resolve = func(v *version) []*T {
		if _, isResolved := counterparts[v]; !isResolved {
			var sources []*T
			for i := len(v.upgrades) - 1; i >= 0 && sources == nil; i-- {
				for _, later := range resolve(v.upgrades[i].target) {
					sources = append(sources, listSources(v.upgrades[i].Migration, later)...)
				}
			}
			counterparts[v] = sources
		}
		return counterparts[v]
	}
	return resolve(t.earlier)
}

func (t translator) findTrigger(trigger *spec.Event) *spec.Event {
	if counterparts := t.listCounterparts(trigger, spec.Migration.ListSourceTriggers); counterparts != nil {
		return counterparts[0]
	}
	return nil
}

func (t translator) translateProperty(original *spec.Property) *spec.Property {
	p := mapPatterns(original, func(pattern *spec.Pattern) *spec.Pattern {
		translated := &spec.Pattern{Text: pattern.Text}
		if original.Form == spec.Never { // it has no monitor state
			return translated
		}
		for _, observation := range pattern.Any {
			translated.Any = append(translated.Any, t.translateObservation(observation)...)
		}
		translated.While = t.translateExpr(pattern.While)
		return translated
	})
	if p.Cond != nil {
		p.Cond = newConstant(boolType, 1)
	}
	p.Within = mapItems(p.Within, func(timer *spec.Event) *spec.Event {
		if counterpart := t.findTrigger(timer); counterpart != nil {
			return counterpart
		}
		return monitor.AbsentTimer
	})
	return p
}

func (t translator) translateObservation(o spec.Observation) (translated []spec.Observation) {
	add := func(index int) { translated = append(translated, spec.Observation{Kind: o.Kind, Index: index}) }
	switch s := t.current.spec; o.Kind {
	case spec.Received:
		if trigger := t.findTrigger(s.ListTriggers()[o.Index]); trigger != nil {
			add(trigger.Index)
		}
	case spec.Called:
		if action := t.earlier.spec.FindAction(s.Actions[o.Index].Name); action != nil {
			add(action.Index)
		}
	default:
		for _, state := range t.listCounterparts(s.States[o.Index], spec.Migration.ListSourceStates) {
			add(state.Index)
		}
	}
	return translated
}

func (t translator) translateExpr(e *spec.Expr) *spec.Expr {
	switch {
	case e == nil || e.Op == spec.Const:
		return e
	case e.Op == spec.InState:
		return newDisjunction(mapItems(t.listCounterparts(e.State, spec.Migration.ListSourceStates), newStateTest))
	case e.Op == spec.Read:
		d := t.findDecl(e.Decl)
		if d != nil && (d.Type.Kind == e.Type.Kind || d.Type.IsNumber() && e.Type.IsNumber()) {
			return newRead(d)
		}
		return newConstant(e.Type, e.Decl.Default)
	}
	translated := new(*e)
	translated.X, translated.Y = t.translateExpr(e.X), t.translateExpr(e.Y)
	if e.X.Type.Kind != spec.EnumKind {
		return translated
	}
	isEqual := newEnumEquality(translated.X, translated.Y)
	if e.Op == spec.NotEqual {
		return isEqual.Negate()
	}
	return isEqual
}

// newEnumEquality compares values of two enums by name.
func newEnumEquality(x, y *spec.Expr) *spec.Expr {
	var terms []*spec.Expr
	for xValue, name := range x.Type.Enum.Values {
		if yValue := slices.Index(y.Type.Enum.Values, name); yValue >= 0 {
			terms = append(terms, newOperation(spec.And, newValueTest(x, xValue), newValueTest(y, yValue)))
		}
	}
	return newDisjunction(terms)
}

func newValueTest(e *spec.Expr, value int) *spec.Expr {
	return newOperation(spec.Equal, e, newConstant(e.Type, value))
}

// findDecl returns the counterpart of a param, var, field or argument, or nil.
func (t translator) findDecl(d *spec.Decl) *spec.Decl {
	if d.Owner != "" {
		decls := t.earlier.spec.Decls
		if i := slices.IndexFunc(decls, func(other *spec.Decl) bool { return other.Role == d.Role && other.GetFullName() == d.GetFullName() }); i >= 0 {
			return decls[i]
		}
		return nil
	}
	counterparts := t.listCounterparts(d, func(m spec.Migration, d *spec.Decl) []*spec.Decl {
		if source := m.FindSourceDecl(d); source != nil {
			return []*spec.Decl{source}
		}
		return nil
	})
	if counterparts == nil {
		return nil
	}
	return counterparts[0]
}
