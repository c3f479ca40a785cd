package spec

import "github.com/ordain-go/ordain/machine/core"

// assignSlots numbers the slots of regions, history states and timers.
func (l *lowerer) assignSlots() {
	l.SlotOwners = []*State{l.Root}
	l.assignRegionSlots(l.Root)
	for _, history := range l.Histories {
		history.Slot = len(l.SlotOwners)
		if history.History == ShallowHistory {
			l.SlotOwners = append(l.SlotOwners, history.Parent)
		}
		for _, c := range history.listCopies() {
			l.addSize(c.Count)
			l.SlotOwners = append(l.SlotOwners, l.SlotOwners[c.From:][:c.Count]...)
		}
	}
	l.TimerSlotCount = assignTimerSlots(l.Root, 0)
	for _, timer := range l.Timers {
		if len(timer.States) != 1 {
			timer.Slot = l.TimerSlotCount
			l.TimerSlotCount++
		}
	}
}

func (l *lowerer) assignRegionSlots(state *State) {
	state.firstNestedSlot = len(l.SlotOwners)
	for _, child := range state.Children {
		if child.Slot = state.Slot; state.Parallel {
			child.Slot, l.SlotOwners = len(l.SlotOwners), append(l.SlotOwners, child)
		}
		l.assignRegionSlots(child)
	}
	state.nestedSlotCount = len(l.SlotOwners) - state.firstNestedSlot
}

// assignTimerSlots numbers, from first, the timers that belong to one state alone.
// Those of states that are never active together share numbers. It returns the next free number.
func assignTimerSlots(state *State, first int) (end int) {
	for _, timer := range state.Timers {
		if len(timer.States) == 1 {
			timer.Slot = first
			first++
		}
	}
	end = first
	for _, child := range state.Children {
		if end = max(end, assignTimerSlots(child, first)); state.Parallel {
			first = end
		}
	}
	return end
}

// getNestedSlots returns the slots of the regions strictly inside the state, which are consecutive.
func (s *State) getNestedSlots() (first, count int) { return s.firstNestedSlot, s.nestedSlotCount }

// listCopies returns the instructions that record a deep history state.
func (s *State) listCopies() (copies []CopySlots) {
	if s.History != DeepHistory {
		return nil
	}
	if !s.Parent.Parallel {
		copies = append(copies, CopySlots{To: s.Slot, From: s.Parent.Slot, Count: 1})
	}
	if first, count := s.Parent.getNestedSlots(); count > 0 {
		copies = append(copies, CopySlots{To: s.Slot + len(copies), From: first, Count: count})
	}
	return copies
}

func listIndexes(states []*State) (indexes []int) {
	for _, state := range states {
		indexes = append(indexes, state.Index)
	}
	return indexes
}

func (l *lowerer) buildChart() {
	chart := &core.Chart{Name: l.Name}
	for _, s := range l.States {
		state := core.State{Name: s.Name, DescendantCount: s.Last - s.Index, Slot: s.Slot, Parallel: s.Parallel, Final: s.Final, FormerNames: s.FormerNames}
		if s.Parent != l.Root {
			state.ParentOffset = s.Index - s.Parent.Index
		}
		chart.States = append(chart.States, state)
	}
	for index, entry := range l.RegionEntries {
		root := l.SlotOwners[index+1]
		region, slots := core.Region{Root: root.Index}, l.runMove(entry)
		for _, atom := range slots[root.Slot:][:1+root.nestedSlotCount] {
			if atom != 0 && l.States[atom].IsLeaf() {
				region.DefaultLeaves = append(region.DefaultLeaves, int(atom))
			}
		}
		chart.Regions = append(chart.Regions, region)
	}
	for _, h := range l.Histories {
		history := core.History{Name: h.Name, Parent: h.Parent.Index, Deep: h.History == DeepHistory, Slot: h.Slot, FormerNames: h.FormerNames}
		for _, c := range h.listCopies() {
			for offset := range c.Count {
				history.Sources = append(history.Sources, c.From+offset)
			}
		}
		chart.Histories = append(chart.Histories, history)
	}
	for _, e := range l.ListTriggers() {
		chart.Events = append(chart.Events, core.Event{
			Name: e.Name, Kind: e.getKind(), Slot: e.Slot, Duration: e.Duration, Repeats: len(e.RepeatingStates) > 0,
			States: listIndexes(e.States), FormerNames: e.FormerNames,
		})
	}
	for _, task := range l.Tasks {
		chart.Tasks = append(chart.Tasks, core.Task{Name: task.Name, States: listIndexes(task.States)})
	}
	l.Chart = chart
}

func (e *Event) getKind() core.EventKind {
	switch {
	case e.Timer:
		return core.Timeout
	case e.Task != nil:
		return core.TaskOutcome
	case e.Internal:
		return core.Internal
	case e.IsFact():
		return core.Fact
	}
	return core.Request
}
