package check

import (
	"context"
	"slices"
	"sync"

	"github.com/ordain-go/ordain/internal/monitor"
)

// A graph holds every stable state of a spec, and the findings of the search.
type graph struct {
	*program
	ctx     context.Context
	options Options
	workers []*worker

	store   *store
	parents parentList
	labels  *labelSet
	// firstStepsWithB has, by property, the step nearest the start that has its B.
	firstStepsWithB map[int]step
	used            []bool // by labelID
	findings        []finding
	findingIndexes  map[findingKey]int
	stepCount       int
	// isPartial is set if the scope's budget left some states unexpanded.
	isPartial bool

	inputFinder inputFinder

	// Steps are kept only if a property needs them.
	edges    paged[edge]
	edgeEnds paged[int] // by node
}

type edge struct {
	to    node
	label labelID
}

const (
	// stepsPerBatch bounds the steps that one worker takes between merges. It
	// amortizes the start of a goroutine, and the steps still fit in the CPU cache.
	stepsPerBatch = 1 << 16
	// minStatesPerWorker is the smallest batch for which a goroutine is started.
	minStatesPerWorker = 64
	// recentKeyCount is how many targets a worker remembers, so that they fit in its cache.
	recentKeyCount = 1 << 15
	// stepsPerLimitCheck is how many steps small batches take between checks of the limits.
	stepsPerLimitCheck = 256
)

// exploreGraph searches breadth first. Workers expand ranges of nodes and look up
// their targets in parallel. One goroutine then adds the new states in order,
// so the graph is the same for any number of workers.
func exploreGraph(ctx context.Context, p *program, options Options) (*graph, error) {
	g := &graph{
		program: p, ctx: ctx, options: options, store: newStore(p.layout),
		labels: newLabelSet(), firstStepsWithB: map[int]step{}, findingIndexes: map[findingKey]int{},
	}
	fanOut, err := g.computeFanOut()
	if err != nil {
		return nil, err
	}
	g.parents.push(origin)
	statesPerWorker := max(stepsPerBatch/fanOut, 1)
	// Each worker holds the steps of at least one state.
	g.options.Workers = int(min(int64(options.Workers), max(options.MaxMemory/4/g.estimateStepBytes(fanOut), 1)))
	first, nextLimitCheck := g.getWorkers(1)[0], 0
	for next := 0; next < g.store.count; {
		frontierSize := g.store.count - next
		size := min(frontierSize, statesPerWorker)
		if frontierSize < minStatesPerWorker && frontierSize*fanOut < prefetchBatchSize { // too few for batched lookups to pay
			g.expandNodes(first, next, next+size)
			err = g.mergeWorker(first)
		} else {
			workers := g.getWorkers(min(g.options.Workers, max(frontierSize/min(minStatesPerWorker, statesPerWorker), 1)))
			size = min(frontierSize, len(workers)*statesPerWorker)
			err = g.expandInParallel(workers, next, size)
		}
		if next += size; err == nil && (g.stepCount+next >= nextLimitCheck || next == g.store.count) {
			nextLimitCheck, err = g.stepCount+next+stepsPerLimitCheck, g.checkLimits(0)
		}
		if err != nil {
			return nil, err
		}
		const stepsPerBudgetedState = 16
		if g.isPartial = p.stateBudget > 0 && next < g.store.count && max(g.store.count, g.stepCount/stepsPerBudgetedState) > p.stateBudget; g.isPartial {
			break
		}
	}
	g.endEdgesBefore(node(g.store.count))
	return g, nil
}

func (g *graph) countStates() int { return g.store.count - 1 }

// isExhaustive reports whether the graph has every run, for all values.
func (g *graph) isExhaustive() bool {
	return !g.isPartial && !g.hasNarrowedInput(g.spec.Decls) && !slices.ContainsFunc(g.workers, func(w *worker) bool { return w.leftScope })
}

func (g *graph) getWorkers(size int) []*worker {
	for len(g.workers) < size {
		w := newWorker(g.program, g.labels)
		if g.abstraction == nil {
			w.cache.freeBytes, w.cache.isEager = min(maxCacheBytes, g.options.MaxMemory/16/int64(g.options.Workers)), g.options.cachesEagerly
		}
		w.isCancelled, g.workers = func() bool { return g.ctx.Err() != nil }, append(g.workers, w)
	}
	return g.workers[:size]
}

func (g *graph) expandNodes(w *worker, first, end int) {
	w.reset()
	for n := node(first); int(n) < end; n++ {
		w.expandNode(n, g.store.getKey(n))
	}
}

// expandInParallel divides count nodes among the workers, and merges their steps in order.
func (g *graph) expandInParallel(workers []*worker, first, count int) error {
	expandShare := func(i int) {
		w := workers[i]
		g.expandNodes(w, first+count*i/len(workers), first+count*(i+1)/len(workers))
		if !g.needsGraph && !g.store.isDirect && g.countStates() > recentKeyCount {
			w.dropRecentSteps(g.store.getKey(1))
		}
		if g.store.findAll(w.steps, w.keys); !g.needsGraph {
			w.dropKnownSteps()
		}
	}
	var wg sync.WaitGroup
	for i := 1; i < len(workers); i++ {
		wg.Go(func() { expandShare(i) })
	}
	expandShare(0)
	wg.Wait()
	for _, w := range workers {
		if err := g.mergeWorker(w); err != nil {
			return err
		}
	}
	return nil
}

// dropRecentSteps removes the steps that have no label and lead where a recent step of this worker did.
// Events that commute make these common, and the lookup that this saves is a cache miss.
func (w *worker) dropRecentSteps(storedKey key) {
	if w.recentKeys == nil {
		w.recentKeys = slices.Repeat(storedKey, recentKeyCount)
	}
	steps, keys, recentKeys, width, keptCount := w.steps, w.keys, w.recentKeys, w.width, 0
	for i, s := range steps {
		target := keys[i*width : (i+1)*width]
		at, difference := int(target.computeHash()%recentKeyCount)*width, uint64(s.label)
		for j, word := range target {
			difference |= recentKeys[at+j] ^ word
			recentKeys[at+j], keys[keptCount*width+j] = word, word
		}
		if steps[keptCount] = s; difference != 0 {
			keptCount++
		}
	}
	w.steps, w.keys = steps[:keptCount], keys[:keptCount*width]
}

// dropKnownSteps removes the steps that have no label and lead to a stored state.
func (w *worker) dropKnownSteps() {
	steps, keys, width, keptCount := w.steps, w.keys, w.width, 0
	for i, s := range steps {
		steps[keptCount] = s
		for j := range width {
			keys[keptCount*width+j] = keys[i*width+j]
		}
		if s.to == origin || s.label != 0 {
			keptCount++
		}
	}
	w.steps, w.keys = steps[:keptCount], keys[:keptCount*width]
}

func (g *graph) mergeWorker(w *worker) error {
	if w.answers.exceededLimit {
		return &LimitError{Spec: g.spec, MaxAnswerSequences: maxAnswerSequences}
	}
	g.stepCount += w.stepCount
	for len(g.used) < len(g.labels.all) {
		g.used = append(g.used, false)
	}
	for i := range w.steps {
		if i%prefetchBatchSize == 0 && !g.store.isDirect {
			w.prefetchSum += g.store.prefetchSlots(w.keys[i*w.width : min(i+prefetchBatchSize, len(w.steps))*w.width])
		}
		s := &w.steps[i]
		if s.to == origin {
			var added bool
			if s.to, added = g.store.addKey(w.getTargetKey(i)); added {
				if err := g.recordNewState(s.from); err != nil {
					return err
				}
			}
		}
		if !g.used[s.label] {
			g.recordFirstUse(*s)
		}
		if g.needsGraph && (s.to != s.from || s.label != 0) {
			g.endEdgesBefore(s.from)
			g.edges.push(edge{s.to, s.label})
		}
	}
	for _, f := range w.findings {
		if _, isKnown := g.findingIndexes[f.findingKey]; !isKnown {
			g.findingIndexes[f.findingKey], g.findings = len(g.findings), append(g.findings, f)
		}
	}
	return nil
}

// recordFirstUse takes the first step with its label.
func (g *graph) recordFirstUse(s step) {
	g.used[s.label] = true
	for _, mark := range g.labels.all[s.label].roleMarks {
		if _, isKnown := g.firstStepsWithB[mark.property]; !isKnown && mark.roles&monitor.B != 0 {
			g.firstStepsWithB[mark.property] = s
		}
	}
}

// recordNewState stores the parent of a new state, and grows the table if it is full.
func (g *graph) recordNewState(parent node) error {
	g.parents.push(parent)
	if g.countStates() > g.options.MaxStates {
		return g.newLimitError(stateLimit)
	}
	if !g.store.isFull() {
		return nil
	}
	size := g.store.chooseNextSize(g.countFreeBytes())
	if err := g.checkLimits(4 * int64(size)); err != nil {
		return err
	}
	g.store.resize(size)
	return nil
}

func (g *graph) endEdgesBefore(n node) {
	for g.needsGraph && g.edgeEnds.length < int(n) {
		g.edgeEnds.push(g.edges.length)
	}
}

// getEdgeRange returns the span of g.edges that leads from n.
func (g *graph) getEdgeRange(n node) (first, end int) {
	if n != origin {
		first = *g.edgeEnds.getItem(int(n) - 1)
	}
	return first, *g.edgeEnds.getItem(int(n))
}
