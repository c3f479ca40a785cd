package check

import "math/bits"

// A parentList holds the node from which each node was first reached, in under three bits a node.
// In a breadth-first search the parents never decrease, so node n is the n-th set bit, at n + its parent.
type parentList struct {
	words   paged[uint64]
	samples paged[node] // the parent of every parentSampleInterval-th node
	length  int
}

const parentSampleInterval = 64

func (p *parentList) push(parent node) {
	if p.length%parentSampleInterval == 0 {
		p.samples.push(parent)
	}
	position := uint(p.length) + uint(parent)
	for p.words.length <= int(position/64) {
		p.words.push(0)
	}
	*p.words.getItem(int(position / 64)) |= 1 << (position % 64)
	p.length++
}

func (p *parentList) getParent(n node) node {
	skipCount := int(n % parentSampleInterval)
	position := uint(n) - uint(skipCount) + uint(*p.samples.getItem(int(n / parentSampleInterval)))
	index := int(position / 64)
	word := *p.words.getItem(index) &^ (1<<(position%64) - 1)
	for bits.OnesCount64(word) <= skipCount {
		skipCount, index = skipCount-bits.OnesCount64(word), index+1
		word = *p.words.getItem(index)
	}
	for range skipCount {
		word &= word - 1
	}
	return node(64*index+bits.TrailingZeros64(word)) - n
}

func (p *parentList) countBytes() int64 { return int64(8*p.words.length + 4*p.samples.length) }
