package machinetest

import "slices"

// The limits on linearizing one instant. A run that exceeds either is inconclusive.
const (
	maxCandidates = 64
	maxSteps      = 10_000
)

// A linearizationSearch tries every order of an instant's inputs and expired timers.
type linearizationSearch struct {
	candidates []*candidateState // those consistent with the system's output
	mismatch   *mismatch         // of the order with the longest matching prefix
	summary    modelSummary      // at the end of that prefix
	depth      int
	stepCount  int
}

// findLinearizations reuses the memory of buffer for its result.
func findLinearizations(candidates, buffer []*candidateState, now *instant) linearizationSearch {
	ls := linearizationSearch{candidates: buffer[:0], depth: -1}
	for _, c := range candidates {
		c.beginInstant(now)
		ls.extendOrder(c, now.inputs, 0)
	}
	return ls
}

func (ls *linearizationSearch) exceedsLimit() bool {
	return ls.stepCount > maxSteps || len(ls.candidates) > maxCandidates
}

func (ls *linearizationSearch) extendOrder(c *candidateState, inputs []input, depth int) {
	// A timer that is past its deadline, because the system was not polled, fires before any input.
	deadline := c.findNextDeadline()
	choices := slices.Clip(inputs)
	if deadline.latest < c.now.at {
		choices = nil
	}
	inputCount := len(choices)
	for i, timer := range c.spec.Timers {
		if c.model.IsArmed(timer) && c.deadlines[i].earliest <= c.now.at {
			choices = append(choices, newInput(timer.Name, nil))
		}
	}
	if len(inputs) == 0 && deadline.latest > c.now.at {
		if len(choices) == 0 {
			ls.finishOrder(c, depth)
		} else { // the timers are within their tolerance, and may also fire later
			ls.finishOrder(c.cloneState(), depth)
		}
	}
	for i, choice := range choices {
		if ls.stepCount++; ls.exceedsLimit() {
			return
		}
		next, rest := c, inputs
		if i < len(choices)-1 {
			next = c.cloneState()
		}
		if i < inputCount {
			rest = slices.Concat(inputs[:i], inputs[i+1:])
		}
		if m := next.applyInput(choice, len(rest) > 0); m != nil {
			ls.recordMismatch(next, m, depth)
		} else {
			ls.extendOrder(next, rest, depth+1)
		}
	}
}

func (ls *linearizationSearch) finishOrder(c *candidateState, depth int) {
	if m := c.finishInstant(); m != nil {
		ls.recordMismatch(c, m, depth+1)
	} else if i := slices.IndexFunc(ls.candidates, c.canMerge); i < 0 {
		ls.candidates = append(ls.candidates, c)
	} else {
		ls.candidates[i].mergeFrom(c)
	}
}

func (ls *linearizationSearch) recordMismatch(c *candidateState, m *mismatch, depth int) {
	if depth > ls.depth {
		ls.mismatch, ls.depth, ls.summary = m, depth, c.summarizeInstant()
	}
}
