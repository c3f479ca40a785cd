package check

import (
	"math/bits"
	"slices"

	"github.com/ordain-go/ordain/spec"
)

// A vectorStore numbers vectors, each packed into a key. IDs are given out as the
// search finds them, so a component's field is widened when an ID does not fit.
type vectorStore struct {
	*store
	fields  []bitField
	classes []componentClass
}

// A componentClass is a run of components with one width, since a renaming can exchange them.
type componentClass struct {
	count, bitCount int
	holdsIDs        bool // so that its values have no known bound
}

func newVectorStore(classes []componentClass) *vectorStore {
	s := &vectorStore{classes: classes}
	s.allocate()
	return s
}

func layOutClasses(classes []componentClass) (l *layout, fields []bitField) {
	l = &layout{width: 1}
	for _, class := range classes {
		for range class.count {
			fields = append(fields, l.addField(spec.Range{Hi: 1<<class.bitCount - 1}))
		}
	}
	return l, fields
}

// allocate makes an empty store. The IDs share the bits that the last word leaves, which makes widening rare.
func (s *vectorStore) allocate() {
	var l *layout
	l, s.fields = layOutClasses(s.classes)
	for spare := slices.Clone(s.classes); ; {
		for i := range spare {
			spare[i].bitCount = min(spare[i].bitCount+countIf(spare[i].holdsIDs), 32)
		}
		wider, fields := layOutClasses(spare)
		if wider.width > l.width || slices.Equal(fields, s.fields) {
			break
		}
		l, s.fields = wider, fields
	}
	s.store = newStore(l)
}

// appendKey appends the key of v, and reports false if v does not fit.
func (s *vectorStore) appendKey(keys key, v vector) (_ key, fits bool) {
	var word, excess uint64
	wordIndex := 0
	for component, value := range v {
		field := &s.fields[component]
		if field.word != wordIndex {
			keys, word, wordIndex = append(keys, word), 0, field.word
		}
		word, excess = word|uint64(value)<<(field.shift&63), excess|uint64(value)&^field.mask
	}
	return append(keys, word), excess == 0
}

func (s *vectorStore) loadVector(v vector, n node) {
	k := s.getKey(n)
	for component := range v {
		v[component] = uint32(s.fields[component].get(k))
	}
}

// findVector returns the node of v, or the origin.
func (s *vectorStore) findVector(v vector) node {
	k, fits := s.appendKey(make(key, 0, 8), v)
	if !fits {
		return origin
	}
	return s.findNode(k)
}

// widenFor packs every key again, with room for v. Nodes keep their numbers.
func (s *vectorStore) widenFor(v vector) {
	previous, unpacked := *s, make(vector, len(v))
	used := slices.Clone(v)
	for n := node(1); int(n) < previous.count; n++ {
		previous.loadVector(unpacked, n)
		for component, value := range unpacked {
			used[component] |= value
		}
	}
	for i := range s.classes {
		class := &s.classes[i]
		if class.holdsIDs {
			class.bitCount = min(bits.Len32(slices.Max(used[:class.count]))+1, 32)
		}
		used = used[class.count:]
	}
	s.allocate()
	for s.count = previous.count; len(s.keys) < len(previous.keys); {
		s.keys = append(s.keys, make(key, s.width*pageSize))
	}
	for n := node(1); int(n) < s.count; n++ {
		previous.loadVector(unpacked, n)
		s.appendKey(s.getKey(n)[:0], unpacked)
	}
	releaseSlots(previous.slots)
	s.resize(len(previous.slots))
}
