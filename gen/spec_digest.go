package gen

import (
	"maps"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// computeSpecDigest covers all of a spec that its generated code shows: its semantics, docs and enums.
func computeSpecDigest(s *spec.Spec) string {
	parts := []string{s.ComputeDigest(), s.Doc}
	for _, state := range s.States {
		parts = append(parts, state.Doc)
	}
	for _, event := range s.ListTriggers() {
		parts = append(parts, event.Doc)
	}
	for _, d := range s.Decls {
		parts = append(parts, d.Doc)
	}
	for _, action := range s.Actions {
		parts = append(parts, action.Doc)
	}
	for _, guard := range s.Guards {
		parts = append(parts, guard.Doc)
	}
	for _, task := range s.Tasks {
		parts = append(parts, task.Doc)
	}
	for _, enum := range s.Enums {
		parts = append(append(parts, enum.Name, enum.Doc), enum.Values...)
	}
	for _, p := range s.Properties {
		parts = append(parts, p.Sentence)
	}
	for _, earlier := range s.UpgradesFrom {
		parts = append(parts, earlier.ComputeVersion())
	}
	return computeShortDigest(parts)
}

// computeSystemDigest covers all of a system that its wiring shows.
func computeSystemDigest(system *spec.System) string {
	parts := []any{system.Name, system.Doc, system.Capacity}
	for _, group := range system.Groups {
		parts = append(parts, group.Name, group.Doc, group.HasCount, len(group.Members), computeSpecDigest(group.Spec))
		for _, d := range group.FixedParams {
			parts = append(parts, d.Name, d.Default, d.DefaultText)
		}
	}
	for _, link := range system.Links {
		parts = append(parts, link.String(), link.Route.String(), link.IsLossy, link.MayDuplicate, link.IsUnordered)
		if link.Route == spec.RouteIndex {
			parts = append(parts, link.MemberIndex.String())
		}
		for i, target := range link.Targets {
			parts = append(parts, target.Name, link.Values[i].String())
		}
	}
	for _, p := range system.ListProperties() {
		parts = append(parts, p.Title, p.Sentence)
	}
	return computeShortDigest(parts...)
}

// computeScopeDigest covers the declarations of other files that the generator has avoided, and importPath.
func (n *names) computeScopeDigest(importPath string) string {
	if len(n.avoidedNames) == 0 && importPath == "" {
		return ""
	}
	return computeShortDigest(slices.Sorted(maps.Keys(n.avoidedNames)), importPath)
}
