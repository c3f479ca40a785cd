package diagram

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"

	"github.com/ordain-go/ordain/spec"
)

// An idSet allocates node ids. They follow from names, so that a small change to a spec gives a small diff.
type idSet map[string]int // the last number tried after each id

// parentSuffixes are appended to a parent state's id for its inner nodes. Mermaid itself appends the first two.
var parentSuffixes = []string{"_start", "_end", "_any", "_effects", "_initial", "_bottom"}

// allocateID returns an id for name, and reserves it with each of suffixes too. The prefix keeps it from
// being a keyword. Only names that are spelt alike, such as a-b and a_b, get a number.
func (s idSet) allocateID(prefix, name string, suffixes ...string) string {
	base := prefix + encodeName(name)
	id := base
	for s[id] > 0 || slices.ContainsFunc(suffixes, func(suffix string) bool { return s[id+suffix] > 0 }) {
		s[base] = max(s[base], 1) + 1
		id = fmt.Sprint(base, "_", s[base])
	}
	s[id] = 1
	for _, suffix := range suffixes {
		s[id+suffix] = 1
	}
	return id
}

// encodeName returns ASCII letters, digits and underscores, which are valid in an id in every format.
func encodeName(name string) string {
	var id strings.Builder
	for _, r := range name {
		switch {
		case r > unicode.MaxASCII:
			fmt.Fprintf(&id, "u%x", r)
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			id.WriteRune(r)
		case r != ']':
			id.WriteByte('_')
		}
	}
	// Graphviz limits the length of a token, and Mermaid that of the text.
	const maxLength = 48
	if id.Len() > maxLength {
		return fmt.Sprintf("%.*s_%08x", maxLength-9, id.String(), crc32.ChecksumIEEE([]byte(name)))
	}
	return id.String()
}

// allocateGroupIDs returns an id for each group, by Group.Index.
func allocateGroupIDs(system *spec.System) (groupIDs []string) {
	ids := idSet{}
	for _, group := range system.Groups {
		groupIDs = append(groupIDs, ids.allocateID("g_", group.Name))
	}
	return groupIDs
}
