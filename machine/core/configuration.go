package core

import (
	"fmt"
	"slices"
)

// findState returns the index of the state with the given current or former name.
func (c *Chart) findState(name string) (int, error) {
	index := slices.IndexFunc(c.States, func(s State) bool { return s.Name == name || slices.Contains(s.FormerNames, name) })
	if index < 0 {
		return 0, fmt.Errorf("the spec has no state %.80q", name)
	}
	return index, nil
}

// A placement builds the region slots of a configuration from its leaves.
type placement struct {
	*Chart
	atoms map[int]int // by slot
}

// add activates atom and its ancestors.
func (p placement) add(atom int) error {
	if state := p.States[atom]; state.DescendantCount > 0 && !state.Parallel {
		return fmt.Errorf("state %s is not a leaf", state.Name)
	}
	for atom >= 0 {
		slot := p.States[atom].Slot
		if other, occupied := p.atoms[slot]; occupied && other != atom {
			return fmt.Errorf("states %s and %s cannot be active together", p.States[other].Name, p.States[atom].Name)
		}
		if p.atoms[slot] = atom; slot == 0 {
			break
		}
		atom = p.getParent(p.Regions[slot-1].Root)
	}
	return nil
}

// listEmptyRegions returns the slots of the regions that have an active parent and no atom.
func (p placement) listEmptyRegions() (slots []int) {
	for index, region := range p.Regions {
		parent := p.getParent(region.Root)
		parentAtom, parentIsSet := p.atoms[p.States[parent].Slot]
		if _, isSet := p.atoms[index+1]; !isSet && parentIsSet && parentAtom == parent {
			slots = append(slots, index+1)
		}
	}
	return slots
}

func (c *Chart) placeLeaves(names []string) (placement, error) {
	p := placement{c, map[int]int{}}
	for _, name := range names {
		state, err := c.findState(name)
		if err == nil {
			err = p.add(state)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// LoadConfiguration sets slots from the `state`, `states` and `history` of a
// snapshot or a trace line. It returns the slots of the regions for which those
// name no leaf. Unknown history states are ignored.
func (c *Chart) LoadConfiguration[S Index](slots []S, state string, leaves []string, history map[string][]string) (emptyRegions []int, err error) {
	if len(leaves) == 0 {
		leaves = []string{state}
	}
	p, err := c.placeLeaves(leaves)
	if err != nil {
		return nil, err
	}
	clear(slots)
	for slot, atom := range p.atoms {
		slots[slot] = S(atom)
	}
	for _, h := range c.Histories {
		if recorded, _ := findRenamed(history, h.Name, h.FormerNames); len(recorded) > 0 {
			if err := c.loadHistory(slots, h, recorded); err != nil {
				return nil, fmt.Errorf("history %s: %w", h.Name, err)
			}
		}
	}
	return p.listEmptyRegions(), nil
}

func (c *Chart) loadHistory[S Index](slots []S, h History, recorded []string) error {
	for _, name := range recorded {
		state, err := c.findState(name)
		if err != nil {
			return err
		}
		if state == h.Parent || !c.contains(h.Parent, state) {
			return fmt.Errorf("state %s is not inside %s", name, c.States[h.Parent].Name)
		}
		if !h.Deep {
			for c.getParent(state) != h.Parent {
				state = c.getParent(state)
			}
			slots[h.Slot] = S(state)
			return nil
		}
	}
	p, err := c.placeLeaves(recorded)
	if err != nil {
		return err
	}
	for _, slot := range p.listEmptyRegions() {
		for _, leaf := range c.Regions[slot-1].DefaultLeaves {
			_ = p.add(leaf) // the region is empty, so nothing conflicts
		}
	}
	for offset, source := range h.Sources {
		slots[h.Slot+offset] = S(p.atoms[source])
	}
	return nil
}

// FormatHistory returns the states that each history state has recorded, or nil if none has a record.
func (c *Chart) FormatHistory[S Index](slots []S) (history map[string][]string) {
	for _, h := range c.Histories {
		recorded := slices.DeleteFunc(slices.Clone(slots[h.Slot:][:max(len(h.Sources), 1)]), func(state S) bool {
			return state == 0 || h.Deep && c.States[state].Parallel
		})
		if len(recorded) == 0 {
			continue
		}
		if history == nil {
			history = map[string][]string{}
		}
		history[h.Name] = c.listNames(recorded)
	}
	return history
}

// findRenamed returns the entry under name or, without one, under the first of formerNames that has one.
func findRenamed[V any](entries map[string]V, name string, formerNames []string) (value V, found bool) {
	value, found = entries[name]
	for i := 0; !found && i < len(formerNames); i++ {
		value, found = entries[formerNames[i]]
	}
	return value, found
}
