package check

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// reductions selects how a search omits states.
type reductions struct {
	usesSymmetry, usesPartialOrder bool
	// needsUniqueForm limits symmetry to where equivalent states are always merged.
	needsUniqueForm bool
}

// A systemSearch is one breadth-first search of a system.
type systemSearch struct {
	systemScope
	systemStepper
	reductions
	ctx     context.Context
	options Options

	locals        []*localTable // by Group.Index
	links         []*compiledLink
	queues        []*queueTable
	inbound       [][]inboundQueue // by Instance.Index
	messageCounts []int            // by the receiver's Group.Index
	initialStarts []pendingStart

	evaluator   *monitor.SystemEvaluator
	firstClause int   // the index in a vector
	termIndexes []int // by Decl.Slot: the index in a view
	// These mark what the system's own properties read, as opposed to those of one machine.
	isSystemTerm, isSystemObservation []bool

	symmetries  []*symmetry
	symmetryOf  []*symmetry // by Group.Index
	isRedundant []bool      // by Instance.Index
	renaming    permutation
	// independenceCandidates has the instances whose steps may be explored alone.
	independenceCandidates []*spec.Instance

	states  *vectorStore
	parents paged[node]
	batch   stepBatch
	systemEdges

	// openSubjects has the `always` and `reachable` subjects that no state has decided.
	openSubjects    []monitor.Subject
	checkedLocalIDs vector
	findings        map[claim]systemFinding
	// isPartial is set if some value or state was left out, and hasPruned if the partial order left out a step.
	isPartial, hasPruned bool
	tableBytes           int64
	localStepCount       int
}

// A systemFinding is the first place where a claim fails: a state, or one of the steps from it.
type systemFinding struct {
	at     node
	inStep bool
}

// A stepBatch holds steps until their keys are looked up together.
type stepBatch struct {
	steps []step
	keys  key
}

// searchAbort is the panic that ends a search with an error.
type searchAbort struct{ err error }

func newSystemSearch(ctx context.Context, scope systemScope, options Options, r reductions) *systemSearch {
	system := scope.system
	x := &systemSearch{
		systemScope: scope, reductions: r, ctx: ctx, options: options, findings: map[claim]systemFinding{},
		inbound: make([][]inboundQueue, len(system.Instances)), messageCounts: make([]int, len(system.Groups)), termIndexes: make([]int, len(system.Terms)),
		symmetryOf: make([]*symmetry, len(system.Groups)), isRedundant: make([]bool, len(system.Instances)), renaming: make(permutation, len(system.Instances)),
	}
	x.evaluator = monitor.NewSystemEvaluator(system, (*nextReader)(x))
	x.analyzeProperties()
	const initialIDBits = 4
	var classes []componentClass
	componentCount := 0
	addComponents := func(class componentClass) {
		classes, componentCount = append(classes, class), componentCount+class.count
	}
	for _, group := range system.Groups {
		x.locals = append(x.locals, newLocalTable(x, group))
		addComponents(componentClass{len(group.Members), initialIDBits, true})
	}
	for _, instance := range system.Instances {
		if !instance.Group.IsStartedByLink {
			x.initialStarts = append(x.initialStarts, pendingStart{instance: instance})
		}
	}
	for _, link := range system.Links {
		if table := x.addLink(link, componentCount); table != nil {
			addComponents(componentClass{len(link.From.Members) * len(link.To.Members), initialIDBits, true})
		}
	}
	x.firstClause = componentCount
	for _, clause := range x.evaluator.Clauses {
		addComponents(componentClass{1, bits.Len(uint(clause.CountStates() - 1)), false})
	}
	x.next, x.states = make(vector, componentCount), newVectorStore(classes)
	x.parents.push(origin)
	if r.usesSymmetry {
		x.findSymmetries(r.needsUniqueForm)
	}
	if r.usesPartialOrder && !x.keepsEdges {
		x.findIndependenceCandidates()
	}
	return x
}

func (x *systemSearch) analyzeProperties() {
	x.isSystemTerm, x.isSystemObservation = make([]bool, len(x.system.Terms)), make([]bool, len(x.system.Observations))
	var markTerms func(condition *spec.Expr)
	markTerms = func(condition *spec.Expr) {
		for _, d := range condition.ListReads() {
			x.isSystemTerm[d.Slot] = true
			markTerms(x.system.Terms[d.Slot].Counted)
		}
	}
	for index, p := range x.system.Properties {
		x.keepsEdges = x.keepsEdges || isLivenessProperty(p.Property)
		for _, member := range monitor.ListSubjectMembers(p) {
			if p.Cond != nil {
				x.openSubjects = append(x.openSubjects, monitor.Subject{Property: index, Member: member})
			}
		}
		if p.Own != nil {
			continue
		}
		markTerms(p.Cond)
		for _, pattern := range p.ListPatterns() {
			markTerms(pattern.While)
			for _, observation := range pattern.Any {
				x.isSystemObservation[observation.Index] = true
			}
		}
	}
}

// addLink compiles a link. If that needs new queues, they start at firstComponent, and it returns their table.
func (x *systemSearch) addLink(link *spec.Link, firstComponent int) (added *queueTable) {
	compiled := newCompiledLink(x, link)
	if x.links = append(x.links, compiled); link.IsStart() {
		return nil
	}
	index := slices.IndexFunc(x.queues, func(t *queueTable) bool { return t.from == link.From && t.to == link.To })
	if index < 0 {
		added = newQueueTable(x, link, firstComponent)
		index, x.queues = len(x.queues), append(x.queues, added)
		for _, to := range link.To.Members {
			for _, from := range link.From.Members {
				x.inbound[to.Index] = append(x.inbound[to.Index], inboundQueue{added, from, added.findComponent(from, to)})
			}
		}
	}
	compiled.queues = x.queues[index]
	compiled.queues.hasUnordered = compiled.queues.hasUnordered || link.IsUnordered
	return added
}

func (x *systemSearch) countStates() int { return x.states.count - 1 }

// explore visits every state. It stops at the first failure if the partial order has
// pruned a step, since the counterexample may then not be a shortest one.
func (x *systemSearch) explore() {
	source, current := make(vector, len(x.next)), origin
	recordStep := func() { x.recordStep(current) }
	x.visitSteps(nil, recordStep)
	for current = 1; !x.needsFullOrder(); current++ {
		if int(current) == x.states.count || len(x.batch.steps) >= prefetchBatchSize {
			if x.flushBatch(); int(current) == x.states.count {
				break
			}
		}
		if budget := x.values.stateBudget; budget > 0 && x.countStates() > budget {
			x.isPartial = true
			break
		}
		if current%pollInterval == 0 {
			x.checkLimits(0)
		}
		x.states.loadVector(source, current)
		x.checkState(source, current)
		if !x.visitIndependentSteps(source, current, recordStep) {
			x.visitSteps(source, recordStep)
		}
	}
	x.flushBatch()
	x.expandedCount = int(current)
	x.endEdgesBefore(node(x.states.count))
}

func (x *systemSearch) needsFullOrder() bool { return x.hasPruned && len(x.findings) > 0 }

func (x *systemSearch) addFinding(c claim, finding systemFinding) {
	if _, isKnown := x.findings[c]; !isKnown {
		x.findings[c] = finding
	}
}

func (x *systemSearch) getClaim(subject monitor.Subject) claim {
	return claim{x.system.Properties[subject.Property].Property, PropertyFailure}
}

func (x *systemSearch) checkState(v vector, n node) {
	if x.isDeadEnd(v) {
		x.addFinding(claim{kind: DeadEnd}, systemFinding{at: n})
	}
	if len(x.openSubjects) == 0 || x.wasCheckedRecently(v[:len(x.system.Instances)]) {
		return
	}
	copy(x.next, v)
	for i := 0; i < len(x.openSubjects); i++ {
		decided := x.openSubjects[i]
		if !x.evaluator.IsDecisive(decided) {
			continue
		}
		p := x.system.Properties[decided.Property]
		if p.Form == spec.Always {
			x.addFinding(x.getClaim(decided), systemFinding{at: n})
		}
		decidesAllMembers := p.Form == spec.Always || p.Each == nil || p.Own != nil || x.symmetryOf[p.Each.Index] != nil
		x.openSubjects, i = slices.DeleteFunc(x.openSubjects, func(s monitor.Subject) bool {
			return s == decided || decidesAllMembers && s.Property == decided.Property
		}), -1
	}
}

// wasCheckedRecently looks up the local states in a direct-mapped cache, and adds them. Conditions read nothing else.
func (x *systemSearch) wasCheckedRecently(localIDs vector) bool {
	const cacheBits = 10
	if x.checkedLocalIDs == nil {
		x.checkedLocalIDs = make(vector, len(localIDs)<<cacheBits)
	}
	var hash uint32
	for _, id := range localIDs {
		hash = (hash + id) * 0x9e3779b1
	}
	entry := x.checkedLocalIDs[int(hash>>(32-cacheBits))*len(localIDs):][:len(localIDs)]
	if slices.Equal(entry, localIDs) {
		return true
	}
	copy(entry, localIDs)
	return false
}

func (x *systemSearch) isDeadEnd(v vector) (hasLiveInstance bool) {
	for _, id := range v[len(x.system.Instances):x.firstClause] {
		if id != 0 {
			return false
		}
	}
	for _, instance := range x.system.Instances {
		state := x.locals[instance.Group.Index].getExpandedState(v[instance.Index])
		if hasLiveInstance = hasLiveInstance || state.isLive; state.progresses {
			return false
		}
	}
	return hasLiveInstance
}

// recordStep adds the visited step to the batch, unless the search does not follow it.
func (x *systemSearch) recordStep(from node) {
	switch {
	case x.isExcluded:
		x.isPartial = true
		return
	case x.failure != "":
		x.addFinding(claim{kind: x.failure}, systemFinding{from, true})
		return
	}
	for _, violation := range x.evaluator.Violations {
		x.addFinding(x.getClaim(violation.Subject), systemFinding{from, true})
	}
	if !x.keepsEdges && from != origin && slices.Equal(x.next, x.source) {
		return
	}
	s := step{from: from}
	if renaming := x.canonicalize(x.next, x.keepsEdges); x.keepsEdges {
		s.label = x.internLabel(renaming)
	}
	keys, fits := x.states.appendKey(x.batch.keys, x.next)
	if !fits {
		x.flushBatch()
		x.checkLimits(x.states.countBytes())
		x.states.widenFor(x.next)
		keys, _ = x.states.appendKey(x.batch.keys, x.next)
	}
	if x.batch.steps, x.batch.keys = append(x.batch.steps, s), keys; len(x.batch.steps) == 16*prefetchBatchSize {
		x.flushBatch()
	}
}

func (x *systemSearch) flushBatch() {
	x.states.findAll(x.batch.steps, x.batch.keys)
	for i, s := range x.batch.steps {
		if s.to == origin {
			var isNew bool
			if s.to, isNew = x.states.addKey(x.batch.keys[i*x.states.width:][:x.states.width]); isNew {
				x.recordNewState(s.from)
			}
		}
		if x.keepsEdges {
			x.endEdgesBefore(s.from)
			x.edges.push(edge{s.to, s.label})
		}
	}
	x.batch.steps, x.batch.keys = x.batch.steps[:0], x.batch.keys[:0]
}

func (x *systemSearch) recordNewState(parent node) {
	if x.parents.push(parent); x.countStates() > x.options.MaxStates {
		panic(searchAbort{x.newLimitError(stateLimit)})
	}
	if x.states.isFull() {
		size := x.states.chooseNextSize(x.options.MaxMemory - x.countBytes())
		x.checkLimits(4 * int64(size))
		x.states.resize(size)
	}
}

// visitInputs calls visit with each choice of values for decls, after those in prefix.
func (x *systemSearch) visitInputs(decls []*spec.Decl, prefix machine.Fields, visit func(machine.Fields)) {
	if len(decls) == 0 {
		visit(prefix)
		return
	}
	domain := x.values.inputs[x.copies[decls[0]]]
	x.checkFanOut(domain.countValues())
	for i := range domain.countValues() {
		x.countLocalStep()
		x.visitInputs(decls[1:], append(slices.Clip(prefix), decls[0].BuildField(domain.getValue(i))), visit)
	}
}

// noteNarrowing reports whether the scope leaves out values of some of decls, and records that.
func (x *systemSearch) noteNarrowing(decls []*spec.Decl) bool {
	isNarrowed := slices.ContainsFunc(decls, func(d *spec.Decl) bool { return x.values.narrowedInputs[x.copies[d]] })
	x.isPartial = x.isPartial || isNarrowed
	return isNarrowed
}

func (x *systemSearch) countLocalStep() {
	const bytesPerStep = 400
	x.tableBytes += bytesPerStep
	if x.localStepCount++; x.localStepCount%pollInterval == 0 {
		if x.checkLimits(0); x.values.stateBudget > 0 {
			x.checkFanOut(x.localStepCount)
		}
	}
}

// checkFanOut aborts the search if one state has more steps than the search may have states.
func (x *systemSearch) checkFanOut(stepCount int) {
	if stepCount > max(cmp.Or(x.values.stateBudget, x.options.MaxStates), pollInterval) {
		panic(searchAbort{x.newLimitError(stateLimit)})
	} else if stepCount%pollInterval == 0 {
		x.checkLimits(0)
	}
}
