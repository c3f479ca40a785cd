package spec

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	reservedWords = []string{
		"not", "and", "or", "true", "false", "ignore", "event",
		"while", "before", "after", "per", "at", "leads", "within",
	}
	reservedForObservables = []string{"always", "never", "reachable", "enter", "leave"}
)

// A symbol is what a name stands for. One of the pointers is set, or enums.
type symbol struct {
	kind   string // as error messages name it
	pos    Pos
	decl   *Decl
	state  *State
	event  *Event
	action *Action
	guard  *Guard
	task   *Task
	enums  []*Enum // those that have this value
	// isRedeclared is set after a duplicate declaration, which makes the name ambiguous.
	isRedeclared bool
}

// The kinds of symbol that the parser tests for.
const (
	enumValue    = "enum value"
	historyState = "history state"
)

func isNameStart(r rune) bool { return unicode.IsLetter(r) }

func isNamePart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_'
}

// IsName reports whether text has the form of a name: letters, digits, - and _,
// starting with a letter.
func IsName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return isNameStart(first) && !strings.ContainsFunc(text, func(r rune) bool { return !isNamePart(r) })
}

// IsReserved reports whether name is a reserved word in every name space.
func IsReserved(name string) bool { return slices.Contains(reservedWords, name) }

// IsReservedForObservables reports whether an event, action, timer or task cannot have the name.
func IsReservedForObservables(name string) bool {
	return IsReserved(name) || slices.Contains(reservedForObservables, name)
}

func (p *parser) checkWellFormed(n *node, kind string) bool {
	if IsName(n.text) {
		return true
	}
	e := p.errorf(n.pos, "%s is not a valid %s name", quoteText(n.text), kind)
	e.SetHintf("use letters, digits, `-` and `_`, starting with a letter")
	if index := strings.IndexFunc(n.text, unicode.IsMark); index >= 0 {
		mark, _ := utf8.DecodeRuneInString(n.text[index:])
		e.SetHintf("%U is a combining mark, which Go's names cannot hold; use a precomposed letter (NFC) or another spelling", mark)
	}
	return false
}

// checkName reports an error if n cannot be a name.
func (p *parser) checkName(n *node, kind string, alsoReserved ...string) {
	if p.checkWellFormed(n, kind) && (IsReserved(n.text) || slices.Contains(alsoReserved, n.text)) {
		p.errorf(n.pos, "%s is a reserved word and cannot name %s", quoteText(n.text), addArticle(kind))
	}
}

func (p *parser) declareCondition(n *node, s symbol) {
	p.checkName(n, s.kind)
	if earlier := p.conditions[n.text]; earlier.enums != nil && s.enums != nil {
		earlier.enums = append(earlier.enums, s.enums...)
		p.conditions[n.text] = earlier
		return
	}
	p.declareSymbol(p.conditions, n, s)
}

func (p *parser) declareObservable(n *node, s symbol) {
	p.checkName(n, s.kind, reservedForObservables...)
	p.declareSymbol(p.observables, n, s)
}

func (p *parser) declareSymbol(namespace map[string]symbol, n *node, s symbol) {
	if earlier, taken := namespace[n.text]; taken {
		p.errorf(n.pos, "%s %s has the same name as the %s on line %d", s.kind, quoteText(n.text), earlier.kind, earlier.pos.Line)
		earlier.isRedeclared = true
		namespace[n.text] = earlier
		return
	}
	s.pos = n.pos
	namespace[n.text] = s
}

// lookUpSymbol returns the symbol of one of the given kinds, or reports an error.
func (p *parser) lookUpSymbol(name string, pos Pos, kinds ...string) (symbol, *recordedError) {
	var other string
	var candidates []string
	for _, namespace := range []map[string]symbol{p.conditions, p.observables} {
		if s, ok := namespace[name]; ok && slices.Contains(kinds, s.kind) {
			return s, nil
		} else if ok {
			other = s.kind
		}
	}
	expected := kinds[0]
	if last := len(kinds) - 1; last > 0 {
		expected = strings.Join(kinds[:last], ", ") + " or " + kinds[last]
	}
	if other != "" {
		return symbol{}, p.errorf(pos, "%s is %s, not %s", quoteText(name), addArticle(other), addArticle(expected))
	}
	for _, namespace := range []map[string]symbol{p.conditions, p.observables} {
		for candidate := range maps.Keys(namespace) {
			if slices.Contains(kinds, namespace[candidate].kind) {
				candidates = append(candidates, candidate)
			}
		}
	}
	if slices.Contains(kinds, enumValue) {
		expected, candidates = "name", append(candidates, "true", "false")
	}
	e := p.errorf(pos, "unknown %s %s", expected, quoteText(name))
	e.Hint = SuggestName(name, candidates)
	return symbol{}, e
}

func addArticle(noun string) string {
	if strings.ContainsRune("aeiou", rune(noun[0])) {
		return "an " + noun
	}
	return "a " + noun
}
