package scxml

import (
	"cmp"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

// An identifier is an SCXML id or event name, and its name in the spec.
type identifier struct {
	id, name string
	// suffix distinguishes the name of a second declaration with the same id.
	suffix string
}

// replaceInvalid replaces each character that a name cannot have with `-`.
func replaceInvalid(id string) string {
	return strings.Map(func(r rune) rune {
		if spec.IsName("a" + string(r)) {
			return r
		}
		return '-'
	}, id)
}

// convertToName returns id as a well-formed name, with kind as a prefix if it needs one.
func convertToName(id, kind string) string {
	name := replaceInvalid(id)
	if spec.IsName(name) {
		return name
	}
	return strings.TrimSuffix(kind+"-"+strings.TrimLeft(name, "-_"), "-")
}

var separators = strings.NewReplacer("-", "", "_", "")

// foldName returns a key that is equal for all names that may become the same Go identifier.
func foldName(name string) string { return strings.ToLower(strings.ToUpper(separators.Replace(name))) }

// A nameAllocator allocates names of one kind.
type nameAllocator struct {
	kind       string
	isReserved func(name string) bool
	// names has those of the spec's name space, and goNames the folded names of a Go scope.
	names, goNames map[string]bool
}

func (a nameAllocator) claimName(target *identifier, name string) bool {
	if a.names[name] || a.goNames[foldName(name)] || a.isReserved(name) {
		return false
	}
	target.name, a.names[name], a.goNames[foldName(name)] = name, true, true
	return true
}

// allocateNames names the identifiers. An id that is already a name has priority in a clash.
func (a nameAllocator) allocateNames(identifiers []*identifier) {
	for _, target := range identifiers {
		if target.suffix == "" && spec.IsName(target.id) {
			a.claimName(target, target.id)
		}
	}
	for _, target := range identifiers {
		if target.name == "" {
			a.claimName(target, convertToName(target.id+target.suffix, a.kind))
		}
	}
	lastSuffixes := map[string]int{}
	for _, target := range identifiers {
		base := convertToName(target.id+target.suffix, a.kind)
		if target.name == "" && a.isReserved(base) {
			a.claimName(target, base+"-"+a.kind)
		}
		for key := foldName(base); target.name == ""; {
			lastSuffixes[key] = max(lastSuffixes[key], 1) + 1
			a.claimName(target, base+"-"+strconv.Itoa(lastSuffixes[key]))
		}
	}
}

func (c *converter) assignNames() {
	var states, events, timers, variables []*identifier
	for _, s := range c.states {
		states = append(states, &s.identifier)
	}
	for _, e := range c.events {
		if !e.isInlined {
			events = append(events, &e.identifier)
		}
	}
	for _, t := range c.timers {
		timers = append(timers, &t.identifier)
	}
	for _, v := range c.variables {
		variables = append(variables, &v.identifier)
	}
	conditions, observables, eventConstants, methods := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	nameAllocator{"state", spec.IsReserved, conditions, map[string]bool{}}.allocateNames(states)
	nameAllocator{"event", spec.IsReservedForObservables, observables, eventConstants}.allocateNames(events)
	nameAllocator{"timer", spec.IsReservedForObservables, observables, eventConstants}.allocateNames(timers)
	// A var's getter shares a scope with the methods that send events.
	for _, e := range events {
		methods[foldName("fire"+e.name)], methods[foldName("post"+e.name)] = true, true
	}
	nameAllocator{"var", spec.IsReserved, conditions, methods}.allocateNames(variables)
	c.root.name = c.getMachineName()
}

// getMachineName returns a name from which `ordain gen` can derive an importable package name.
func (c *converter) getMachineName() string {
	base := filepath.Base(c.file)
	name := convertToName(cmp.Or(c.root.element.getAttribute("name"), strings.TrimSuffix(base, filepath.Ext(base))), "machine")
	if key := foldName(name); token.IsKeyword(key) || slices.Contains([]string{"main", "init", "documentation"}, key) {
		return name + "-machine"
	}
	return name
}
