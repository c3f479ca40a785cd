package check

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"

	"github.com/ordain-go/ordain/internal/monitor"
	"github.com/ordain-go/ordain/spec"
)

// A monitorProduct records which monitor states each clause can have at each node.
// Each state of each clause is one bit, so all properties are propagated
// together, and their states are never multiplied.
type monitorProduct struct {
	*graph
	clauses   []trackedClause
	bits      int
	words     int
	transfers []transfer // by labelID
	reached   []uint64   // words for each node
	// firstClauses has the index of each property's first clause, and one past the last.
	firstClauses []int
	// timedProperties has those with `within`, which a step can advance without any role.
	timedProperties []int
	transferBytes   int64
	// promiseIndexes has, for each node that liveness has visited, its index in promises plus one.
	promiseIndexes []uint32
	promises       [][]int
	promiseLookup  map[string]uint32
	clauseByBit    []int // by bit
}

type trackedClause struct {
	monitor.Clause
	property   int
	firstBit   int
	isViolated bool
}

// A transfer is what a label does to each word of bits.
type transfer []wordTransfer

type wordTransfer struct {
	moved uint64  // the bits that it does not leave as they are
	next  []int32 // for each of those: another bit, or violates
}

// getNext returns what becomes of a bit.
func (t transfer) getNext(bit int) int {
	word, mask := &t[bit/64], uint64(1)<<(bit%64)
	if word.moved&mask == 0 {
		return bit
	}
	return int(word.next[bits.OnesCount64(word.moved&(mask-1))])
}

const violationTarget = -1

// pollInterval is how many nodes a pass handles between checks of its limits.
const pollInterval = 1 << 16

func (g *graph) buildProduct() (*monitorProduct, error) {
	product := &monitorProduct{graph: g}
	if !g.needsGraph {
		return product, nil
	}
	for i, p := range g.spec.Properties {
		if product.firstClauses = append(product.firstClauses, len(product.clauses)); p.Within != nil {
			product.timedProperties = append(product.timedProperties, i)
		}
		for _, clause := range monitor.ListClauses(p) {
			product.clauses = append(product.clauses, trackedClause{Clause: clause, property: i, firstBit: product.bits})
			product.bits += clause.CountStates()
		}
	}
	product.words, product.firstClauses = (product.bits+63)/64, append(product.firstClauses, len(product.clauses))
	if err := product.checkLimits(int64(g.store.count) * int64(8*product.words+5)); err != nil {
		return nil, err
	}
	product.clauseByBit = make([]int, 0, product.bits)
	for i, c := range product.clauses {
		product.clauseByBit = append(product.clauseByBit, slices.Repeat([]int{i}, c.CountStates())...)
	}
	const bytesPerLimitCheck = 1 << 20
	nextLimitCheck := int64(bytesPerLimitCheck)
	for _, l := range g.labels.all {
		if product.transfers = append(product.transfers, product.buildTransfer(l)); product.transferBytes < nextLimitCheck {
			continue
		}
		if err := product.checkLimits(0); err != nil {
			return nil, err
		}
		nextLimitCheck = product.transferBytes + bytesPerLimitCheck
	}
	return product, product.propagateStates()
}

// checkLimits counts the product's own tables too.
func (product *monitorProduct) checkLimits(extraBytes int64) error {
	err := product.graph.checkLimits(extraBytes + 8*int64(product.bits) + 8*int64(product.store.count)*int64(product.words) + product.transferBytes)
	if limitError, ok := errors.AsType[*LimitError](err); ok {
		// A count that fits in a word costs less than the state that holds it.
		if p := slices.MaxFunc(product.spec.Properties, func(a, b *spec.Property) int { return cmp.Compare(a.Limit, b.Limit) }); p.Limit >= 64 {
			limitError.counter = p
		}
	}
	return err
}

func (product *monitorProduct) getClauses(property int) []trackedClause {
	return product.clauses[product.firstClauses[property]:product.firstClauses[property+1]]
}

func (product *monitorProduct) buildTransfer(l *label) transfer {
	const wordTransferBytes, nextBytes = 32, 4
	t, properties := make(transfer, product.words), slices.Clone(product.timedProperties)
	product.transferBytes += wordTransferBytes * int64(product.words)
	for _, mark := range l.roleMarks {
		properties = append(properties, mark.property)
	}
	slices.Sort(properties)
	for _, property := range slices.Compact(properties) {
		for _, c := range product.getClauses(property) {
			for state := range c.CountStates() {
				bit := c.firstBit + state
				next, ok := l.advanceClause(property, c.Clause, state)
				if next += c.firstBit; !ok {
					next = violationTarget
				}
				if word := &t[bit/64]; next != bit {
					word.moved, word.next = word.moved|1<<(bit%64), append(word.next, int32(next))
					product.transferBytes += nextBytes
				}
			}
		}
	}
	return t
}

func setBit(words []uint64, bit int) { words[bit/64] |= 1 << (bit % 64) }

func hasBit(words []uint64, bit int) bool { return words[bit/64]&(1<<(bit%64)) != 0 }

func (product *monitorProduct) getBits(all []uint64, n node) []uint64 {
	return all[int(n)*product.words:][:product.words]
}

// propagateStates propagates bits along edges until they reach a fixpoint.
func (product *monitorProduct) propagateStates() error {
	count := product.store.count
	product.reached = make([]uint64, count*product.words)
	for _, c := range product.clauses {
		setBit(product.reached, c.firstBit)
	}
	propagated, newBits := make([]uint64, count*product.words), make([]uint64, product.words)
	// Each node starts in the queue, in the order found, so that one pass does most of the work.
	queue, isDequeued := make([]node, count), make([]bool, count)
	for n := range queue {
		queue[n] = node(n)
	}
	for head, tail := 0, count; head < tail; head++ {
		if head%pollInterval == 0 && product.ctx.Err() != nil {
			return product.ctx.Err()
		}
		n := queue[head%count]
		isDequeued[n] = true
		propagatedBits := product.getBits(propagated, n)
		for i, word := range product.getBits(product.reached, n) {
			newBits[i], propagatedBits[i] = word&^propagatedBits[i], word
		}
		for i, end := product.getEdgeRange(n); i < end; i++ {
			if e := product.edges.getItem(i); product.propagateEdge(newBits, product.transfers[e.label], product.getBits(product.reached, e.to)) && isDequeued[e.to] {
				isDequeued[e.to], queue[tail%count] = false, e.to
				tail++
			}
		}
	}
	return nil
}

// propagateEdge adds the image of newBits under t to target, and reports whether target changed.
func (product *monitorProduct) propagateEdge(newBits []uint64, t transfer, target []uint64) (changed bool) {
	for i, word := range newBits {
		if preserved := word &^ t[i].moved; preserved&^target[i] != 0 {
			target[i], changed = target[i]|preserved, true
		}
		for moved := word & t[i].moved; moved != 0; moved &= moved - 1 {
			bit := i*64 + bits.TrailingZeros64(moved)
			if next := t.getNext(bit); next == violationTarget {
				product.clauses[product.clauseByBit[bit]].isViolated = true
			} else if !hasBit(target, next) {
				setBit(target, next)
				changed = true
			}
		}
	}
	return changed
}

// findShortestPath returns a shortest path that violates the clause, or, if goal is
// given, that ends at such a node with an obligation pending. Such a path must exist.
func (product *monitorProduct) findShortestPath(c trackedClause, goal func(node) bool) ([]edge, error) {
	type visit struct {
		edge
		bit    int32
		parent int
	}
	const visitSize = 24
	seen := make([]uint64, (product.store.count*c.CountStates()+63)/64)
	var visits paged[visit]
	visits.push(visit{bit: int32(c.firstBit)})
	for head := 0; ; head++ {
		if head%pollInterval == 0 {
			if err := product.checkLimits(int64(8*len(seen)) + visitSize*int64(visits.length)); err != nil {
				return nil, err
			}
		}
		from := visits.getItem(head)
		for i, end := product.getEdgeRange(from.to); i < end; i++ {
			e := *product.edges.getItem(i)
			next := product.transfers[e.label].getNext(int(from.bit))
			state := next - c.firstBit
			if next == violationTarget || goal != nil && state == monitor.SawA && goal(e.to) {
				path := []edge{e}
				for ; head != 0; head = visits.getItem(head).parent {
					path = append(path, visits.getItem(head).edge)
				}
				slices.Reverse(path)
				return path, nil
			}
			if pair := int(e.to)*c.CountStates() + state; !hasBit(seen, pair) {
				setBit(seen, pair)
				visits.push(visit{e, int32(next), head})
			}
		}
	}
}
