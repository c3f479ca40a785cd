package check

import (
	"math"
	"math/bits"
	"slices"
)

// A node numbers a stable state in the order it was found, which is by
// distance from the start.
type node uint32

const (
	// origin is the node before the start step. It has no key.
	origin node = 0
	// maxStateCount keeps node numbers, and so table slots, within 32 bits.
	maxStateCount = math.MaxInt32 - 1
	pageBits      = 12
	pageSize      = 1 << pageBits
)

// A paged is a list that grows without being copied.
type paged[T any] struct {
	pages  []*[pageSize]T
	length int
}

func (p *paged[T]) getItem(i int) *T { return &p.pages[i>>pageBits][i&(pageSize-1)] }

func (p *paged[T]) push(item T) {
	if p.length == len(p.pages)*pageSize {
		p.pages = append(p.pages, new([pageSize]T))
	}
	*p.getItem(p.length) = item
	p.length++
}

// A store numbers keys. Concurrent reads are safe while there is no call to addKey.
type store struct {
	width   int
	keyBits int
	count   int // with the origin
	keys    []key
	// slots is an open-addressing table. Each holds a node, and in its unused
	// high bits, part of the key's hash, so most misses read no key.
	slots []uint32
	shift uint8 // from a hash to its first slot
	// isDirect is set once there is a slot for every possible key. A key is then its own index, and a slot is just a node.
	isDirect    bool
	prefetchSum uint64 // see prefetchSlots
}

func newStore(l *layout) *store {
	s := &store{width: l.width, keyBits: 64*(l.width-1) + int(l.usedBits), count: 1, keys: []key{make(key, l.width*pageSize)}}
	s.resize(1 << 8)
	return s
}

func (s *store) getKey(n node) key {
	offset := int(n&(pageSize-1)) * s.width
	return s.keys[n>>pageBits][offset : offset+s.width]
}

func (k key) computeHash() (h uint64) {
	for _, word := range k {
		hi, lo := bits.Mul64(word^h^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
		h = (hi ^ lo) * 0x9e3779b97f4a7c15
	}
	return h ^ h>>32
}

// prefetchBatchSize is how many lookups are prefetched together.
const prefetchBatchSize = 256

// prefetchSlots reads the first slot of each of some concatenated keys. With no branch to wait
// loads, so the cache misses overlap. The result prevents dead-code elimination.
func (s *store) prefetchSlots(keys key) (sum uint64) {
	for ; len(keys) > 0; keys = keys[s.width:] {
		sum += uint64(s.slots[keys[:s.width].computeHash()>>(s.shift&63)])
	}
	return sum
}

// findAll sets the target of each step whose key is in the store.
func (s *store) findAll(steps []step, keys key) {
	if s.isDirect {
		for i := range steps {
			steps[i].to = node(s.slots[keys[i]])
		}
		return
	}
	// Each pass has one cache miss for a step, and no branch that depends on it.
	var (
		hashes  [prefetchBatchSize]uint64
		entries [prefetchBatchSize]uint32
		words   [prefetchBatchSize]uint64
	)
	slots, mask, width := s.slots, uint32(len(s.slots)-1), s.width
	for run := range slices.Chunk(steps, prefetchBatchSize) {
		for i := range run {
			hashes[i] = keys[i*width : (i+1)*width].computeHash()
		}
		for i := range run {
			entries[i] = slots[hashes[i]>>(s.shift&63)]
		}
		for i := range run {
			tag, slot := uint32(hashes[i]), entries[i]
			for at := uint32(hashes[i] >> (s.shift & 63)); slot != 0 && (slot^tag)&^mask != 0; slot = slots[at] {
				at = (at + 1) & mask
			}
			run[i].to = node(slot & mask)
		}
		for i := range run {
			words[i] = s.getKey(run[i].to)[0]
		}
		for i := range run {
			if k := keys[i*width : (i+1)*width]; run[i].to != origin && (words[i] != k[0] || width > 1 && !slices.Equal(s.getKey(run[i].to), k)) {
				run[i].to, _ = s.findKey(k, hashes[i])
			}
		}
		keys = keys[len(run)*width:]
	}
}

// findNode returns the key's node, or the origin.
func (s *store) findNode(k key) node {
	if s.isDirect {
		return node(s.slots[k[0]])
	}
	n, _ := s.findKey(k, k.computeHash())
	return n
}

// findKey returns the key's node, or the origin and the slot where it belongs. The store must not be direct.
func (s *store) findKey(k key, hash uint64) (node, *uint32) {
	mask := uint32(len(s.slots) - 1)
	for i := uint32(hash >> (s.shift & 63)); ; i = (i + 1) & mask {
		slot := s.slots[i]
		if slot == 0 {
			return origin, &s.slots[i]
		}
		if n := node(slot & mask); (slot^uint32(hash))&^mask == 0 && slices.Equal(s.getKey(n), k) {
			return n, nil
		}
	}
}

// addKey returns the key's node, and whether it is new. The store must not be full.
func (s *store) addKey(k key) (n node, added bool) {
	var hash uint64
	var slot *uint32
	if s.isDirect {
		slot = &s.slots[k[0]]
		n = node(*slot)
	} else {
		hash = k.computeHash()
		n, slot = s.findKey(k, hash)
	}
	if n != origin {
		return n, false
	}
	n = node(s.count)
	if s.count++; int(n>>pageBits) == len(s.keys) {
		s.keys = append(s.keys, make(key, s.width*pageSize))
	}
	for i, stored := 0, s.getKey(n); i < len(stored); i++ { // keys are too short for memmove to pay
		stored[i] = k[i]
	}
	*slot = s.encodeSlot(n, hash)
	return n, true
}

func (s *store) encodeSlot(n node, hash uint64) uint32 {
	return uint32(hash)&^uint32(len(s.slots)-1) | uint32(n)
}

func (s *store) isFull() bool { return s.count > len(s.slots)/4*3 && !s.isDirect }

// chooseNextSize returns the size for a table that is full, given how many bytes are left.
func (s *store) chooseNextSize(freeBytes int64) int {
	// A direct table has no collisions, and keeps similar keys together, which is worth its empty slots.
	const maxEarlyDirectBits, maxEarlyDirectFactor = 24, 32
	if size := 1 << s.keyBits; s.keyBits <= maxEarlyDirectBits && size <= maxEarlyDirectFactor*len(s.slots) && 8*int64(size) <= freeBytes {
		return size
	}
	if len(s.slots) < 1<<20 {
		return 4 * len(s.slots) // while memory is no concern, rebuild the table less often
	}
	return 2 * len(s.slots)
}

func (s *store) resize(size int) {
	releaseSlots(s.slots)
	sizeBits := bits.TrailingZeros(uint(size))
	s.slots, s.shift, s.isDirect = make([]uint32, size), uint8(64-sizeBits), sizeBits >= s.keyBits
	if s.isDirect { // with small pages, those that no key touches take no memory
		for n := node(1); int(n) < s.count; n++ {
			s.slots[s.getKey(n)[0]] = uint32(n)
		}
		return
	}
	requestHugePages(s.slots)
	var hashes [prefetchBatchSize]uint64
	for first := 1; first < s.count; first += prefetchBatchSize {
		batch := hashes[:min(prefetchBatchSize, s.count-first)]
		for i := range batch {
			batch[i] = s.getKey(node(first + i)).computeHash()
		}
		for _, hash := range batch {
			s.prefetchSum += uint64(s.slots[hash>>(s.shift&63)])
		}
		for i, hash := range batch {
			index := int(hash >> (s.shift & 63))
			for s.slots[index] != 0 {
				index = (index + 1) & (size - 1)
			}
			s.slots[index] = s.encodeSlot(node(first+i), hash)
		}
	}
}

func (s *store) countBytes() int64 {
	return int64(len(s.keys))*pageSize*int64(s.width)*8 + int64(len(s.slots))*4
}
