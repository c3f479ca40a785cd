package spec

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
)

// A ChangeKind says what happened to a part of a spec.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	Renamed ChangeKind = "renamed"
	Merged  ChangeKind = "merged"
	Changed ChangeKind = "changed"
)

// A Change is one difference between two versions of a spec.
type Change struct {
	Kind ChangeKind
	// Subject is "machine", "state", "param", "var", "timer", "event", "action", "guard", "task", "transition" or "property".
	Subject string
	Name    string
	// FormerNames is set for Renamed and Merged.
	FormerNames []string
	// Key is the key of the spec whose value was Changed from Old to New. Either is "" if the key is absent.
	// A transition or property has no Key. For Added and Removed, New or Old summarizes the declaration.
	Key, Old, New string
	// Pos is in the newer spec, except for Removed.
	Pos Pos
}

// String describes the change without its kind, as "var `retries`: type `0..5`, was `0..3`".
func (c Change) String() string {
	subject := c.Subject + " `" + c.Name + "`"
	if c.Subject == "property" {
		subject = fmt.Sprintf("property %q", c.Name)
	}
	switch {
	case c.FormerNames != nil:
		preposition := map[ChangeKind]string{Renamed: "to", Merged: "into"}[c.Kind]
		return fmt.Sprintf("%s `%s` %s `%s`", c.Subject, strings.Join(c.FormerNames, "`, `"), preposition, c.Name)
	case c.Kind != Changed && c.Old+c.New == "":
		return subject
	case c.Kind != Changed:
		return subject + ": `" + c.Old + c.New + "`"
	case c.Old == "":
		return fmt.Sprintf("%s: now has %s `%s`", subject, c.Key, c.New)
	case c.New == "":
		return fmt.Sprintf("%s: no longer has %s `%s`", subject, c.Key, c.Old)
	}
	return fmt.Sprintf("%s: %s, was `%s`", subject, strings.TrimSpace(c.Key+" `"+c.New+"`"), c.Old)
}

// MarshalJSON returns the change as `ordain diff --json` prints it.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Kind        ChangeKind `json:"kind"`
		Subject     string     `json:"subject"`
		Name        string     `json:"name"`
		FormerNames []string   `json:"former-names,omitempty"`
		Key         string     `json:"key,omitempty"`
		Old         string     `json:"old,omitempty"`
		New         string     `json:"new,omitempty"`
		Position    string     `json:"position"`
	}{c.Kind, c.Subject, c.Name, c.FormerNames, c.Key, c.Old, c.New, c.Pos.FormatFileLine()})
}

// ListChanges returns the differences from m.From to m.To, other than in docs and layout.
// A rename is one change, and not also one in each expression that has the name.
func (m Migration) ListChanges() (changes []Change) {
	sources, targets := newDescriber(m.From, m.To).listElements(), newDescriber(m.To, m.To).listElements()
	for subject := range targets {
		changes = append(changes, compareElements(sources[subject], targets[subject])...)
	}
	return changes
}

// An element is a named part of a spec, as text.
type element struct {
	subject, name string
	// identity is equal for the elements of two versions that correspond.
	identity string
	pos      Pos
	// attributes has the same keys for each element of a subject.
	attributes []attribute
}

type attribute struct{ key, value string }

func (e element) summarize() string {
	var parts []string
	for _, a := range e.attributes {
		if a.value != "" {
			parts = append(parts, strings.TrimPrefix(a.key+": "+a.value, ": "))
		}
	}
	return strings.Join(parts, ", ")
}

func compareElements(sources, targets []element) (changes []Change) {
	sourcesByIdentity, isKept := map[string][]element{}, map[string]bool{}
	for _, source := range sources {
		sourcesByIdentity[source.identity] = append(sourcesByIdentity[source.identity], source)
	}
	for _, target := range targets {
		isKept[target.identity] = true
	}
	for _, source := range sources {
		if !isKept[source.identity] {
			changes = append(changes, Change{Kind: Removed, Subject: source.subject, Name: source.name, Old: source.summarize(), Pos: source.pos})
		}
	}
	for _, target := range targets {
		changes = append(changes, compareElement(sourcesByIdentity[target.identity], target)...)
	}
	return changes
}

// compareElement returns the changes that turn sources into target.
func compareElement(sources []element, target element) (changes []Change) {
	add := func(c Change) {
		c.Subject, c.Name, c.Pos = target.subject, target.name, target.pos
		changes = append(changes, c)
	}
	var names []string
	for _, source := range sources {
		names = append(names, source.name)
	}
	switch {
	case sources == nil:
		add(Change{Kind: Added, New: target.summarize()})
		return changes
	case target.subject == "transition": // its name includes that of its state
	case len(sources) > 1:
		add(Change{Kind: Merged, FormerNames: names})
	case names[0] != target.name:
		add(Change{Kind: Renamed, FormerNames: names})
	}
	for i, a := range target.attributes {
		var reported []string
		for _, source := range sources {
			if old := source.attributes[i].value; old != a.value && !slices.Contains(reported, old) {
				reported = append(reported, old)
				add(Change{Kind: Changed, Key: a.key, Old: old, New: a.value})
			}
		}
	}
	return changes
}
