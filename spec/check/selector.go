package check

import (
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A selector is a [spec.Dispatch] compiled for any configuration.
type selector struct {
	tables []compiledTable
	nested bool
}

type compiledTable struct {
	slot      int
	firstAtom int
	cells     [][]*compiledTransition // by atom minus firstAtom
}

func (p *program) compileSelector(dispatch *spec.Dispatch) *selector {
	s := &selector{nested: dispatch.Nested}
	for _, table := range dispatch.Tables {
		compiled := compiledTable{slot: table.Slot, firstAtom: table.Cells[0].Atom.Index}
		compiled.cells = make([][]*compiledTransition, table.Cells[len(table.Cells)-1].Atom.Index+1-compiled.firstAtom)
		for _, cell := range table.Cells {
			compiled.cells[cell.Atom.Index-compiled.firstAtom] = p.compileCell(cell)
		}
		s.tables = append(s.tables, compiled)
	}
	return s
}

func (t *compiledTable) getCell(atom int) []*compiledTransition {
	if offset := uint(atom - t.firstAtom); offset < uint(len(t.cells)) {
		return t.cells[offset]
	}
	return nil
}

func (s *selector) findCell(slot, atom int) []*compiledTransition {
	if i, found := slices.BinarySearchFunc(s.tables, slot, func(t compiledTable, slot int) int { return t.slot - slot }); found {
		return s.tables[i].getCell(atom)
	}
	return nil
}

// selectTransitions returns the transition for an event, or nil if there is none.
// If there are several, it returns w.multiTransition and leaves them in w.selection.
func (w *worker) selectTransitions(e *compiledEvent) *compiledTransition {
	if e.selector != nil {
		return w.runSelector(e.selector)
	}
	w.answers.beginSelection()
	return w.findEnabled(e.cell)
}

func (w *worker) findEnabled(cell []*compiledTransition) *compiledTransition {
	for _, t := range cell {
		if t.guard.holds(&w.frame) {
			return t
		}
	}
	return nil
}

func (w *worker) runSelector(s *selector) *compiledTransition {
	w.answers.beginSelection()
	if len(s.tables) == 1 {
		return w.findEnabled(s.tables[0].getCell(w.getAtom(w.key, s.tables[0].slot)))
	}
	w.selection.Reset()
	search := func(cell []*compiledTransition) (found bool) {
		t := w.findEnabled(cell)
		if t != nil {
			w.selection.Add(t.summary)
		}
		return t != nil
	}
	if s.nested {
		w.slots = w.appendSlots(w.slots[:0], w.key)
		w.chart.SearchFromLeaves(w.slots, func(slot int) bool { return search(s.findCell(slot, int(w.slots[slot]))) })
	} else {
		for i := range s.tables {
			search(s.tables[i].getCell(w.getAtom(w.key, s.tables[i].slot)))
		}
	}
	switch selected := w.selection.Transitions; len(selected) {
	case 0:
		return nil
	case 1:
		return selected[0].Code
	}
	w.multiTransition.hasEffect = false
	for _, t := range w.selection.Transitions {
		w.multiTransition.hasEffect = w.multiTransition.hasEffect || t.Code.hasEffect
	}
	return &w.multiTransition
}
