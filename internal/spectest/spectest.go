// Package spectest draws random specs, and inputs for them, for property tests.
//
// The specs use the whole language, and are small enough to explore by brute
// force. Most reach several states and accept most events. A minority have range
// errors or infinite loops. Their properties are well formed, and often false.
package spectest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// GenerateText draws the YAML text of a valid spec that has none of the omitted features.
func GenerateText(omitted ...Feature) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		random := randomSource{t}
		return (&specGenerator{randomSource: random, features: random.drawFeatures(omitted), owners: map[string][]*state{}}).generateSpec()
	})
}

// GenerateSpec draws a spec as [GenerateText] does, and parses it. To have the YAML printed when
// a test fails, draw from GenerateText instead.
func GenerateSpec(omitted ...Feature) *rapid.Generator[*spec.Spec] {
	return rapid.Custom(func(t *rapid.T) *spec.Spec {
		text := GenerateText(omitted...).Draw(t, "text")
		s, err := spec.Parse("random.yaml", []byte(text))
		if err != nil {
			t.Fatalf("the generated spec is invalid: %v\n%s", err, text)
		}
		return s
	})
}

// GenerateParams draws params that s can start with, each within its check range. Some
// are omitted, to test their defaults, as are those of other Go types.
func GenerateParams(s *spec.Spec) *rapid.Generator[machine.Fields] {
	return rapid.Custom(func(t *rapid.T) machine.Fields {
		random, mayOmit := randomSource{t}, rapid.Bool().Draw(t, "may omit")
		var params machine.Fields
		for _, param := range s.Params {
			if param.Type.Kind != spec.OpaqueKind && (!mayOmit || random.drawOneIn(2)) {
				params = append(params, param.BuildField(random.drawValidValue(param)))
			}
		}
		return params
	})
}

// GenerateInput draws an event or a timer's firing, as a step with Event, With and Guards.
// It has one to three answers for each guard, which the interpreter uses in order.
// It has every field but those of other Go types. Occasionally one is just outside its
// range or enum or, for an int, its check range. An enum's value is then a
// number, as a running machine would trace it.
//
// The spec must have an event or a timer.
func GenerateInput(s *spec.Spec) *rapid.Generator[machine.Step] {
	// The other triggers are refused in most states, so these are weighted triple.
	external := filterItems(s.Events, func(e *spec.Event) bool { return !e.Internal && e.Task == nil })
	triggers := slices.Concat(s.ListTriggers(), external, external)
	return rapid.Custom(func(t *rapid.T) machine.Step {
		random := randomSource{t}
		event := pickItem(random, triggers...)
		step := machine.Step{Event: event.Name}
		for _, f := range event.Fields {
			switch {
			case f.Type.Kind == spec.OpaqueKind:
			case f.Type.Kind != spec.BoolKind && random.drawOneIn(16):
				step.With = append(step.With, f.BuildField(random.drawOutOfRangeValue(f)))
			default:
				step.With = append(step.With, f.BuildField(random.drawValidValue(f)))
			}
		}
		for _, guard := range s.Guards {
			for range random.drawInRange(1, 3) {
				step.Guards = append(step.Guards, machine.Answer{Guard: guard.Name, Value: random.drawOneIn(2)})
			}
		}
		return step
	})
}

func getSampleRange(d *spec.Decl) spec.Range {
	if r, ok := d.GetDomain(); ok {
		return r
	}
	return spec.Range{Lo: -100, Hi: 100}
}

func (r randomSource) drawValidValue(decl *spec.Decl) int {
	bounds := getSampleRange(decl)
	return rapid.IntRange(bounds.Lo, bounds.Hi).Draw(r.t, decl.Name)
}

func (r randomSource) drawOutOfRangeValue(decl *spec.Decl) int {
	bounds := getSampleRange(decl)
	if decl.Type.IsBounded() {
		bounds = decl.Type.Range
	}
	return pickItem(r, bounds.Hi+1, bounds.Lo-1)
}
