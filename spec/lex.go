package spec

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	numberToken
	operatorToken
	separatorToken // `;` or a line break between statements
)

type token struct {
	kind   tokenKind
	text   string
	offset int
	pos    Pos
}

func (t token) String() string {
	switch {
	case t.kind == endToken:
		return "the end of the text"
	case t.text == "\n":
		return "the end of the line"
	}
	return quoteText(t.text)
}

// A scanner tokenizes and parses the conditions, statements and properties inside YAML scalars.
type scanner struct {
	*parser
	text    string
	locator *locator
	offset  int
	token   token
	count   int // tokens since the last separator

	// lineBreaks makes a line break end a statement, outside parentheses.
	lineBreaks bool
	depth      int
	// fields is what `owner.field` can read here.
	owner  string
	fields []*Decl
	// hasUnknownOwner is set when the owner is unknown, which is already reported.
	hasUnknownOwner bool
	allowsGuards    bool

	// In a system file, resolveOperand parses the operand that starts with a name, and
	// sentence parses the observations and timers of a property.
	resolveOperand func(name token) *Expr
	sentence       *sentenceScope
}

// syntaxError is the panic that aborts one condition, statement or property.
type syntaxError struct{}

func (p *parser) newScanner(n *node) *scanner {
	return &scanner{parser: p, text: n.text, locator: newLocator(p.source, n)}
}

// failWithHint reports a syntax error at the current token and aborts the text.
func (s *scanner) failWithHint(hint, format string, args ...any) {
	s.errorf(s.token.pos, format, args...).Hint = hint
	panic(syntaxError{})
}

var operatorHints = map[string]string{
	"&&": "write `and`", "&": "write `and`", "||": "write `or`", "|": "write `or`", "!": "write `not`",
	"+=": "write `x = x + 1`", "++": "write `x = x + 1`", "-=": "write `x = x - 1`",
	"*": "the only arithmetic is `+` and `-`", "/": "the only arithmetic is `+` and `-`",
	`"`: "an enum's value needs no quotes, and there are no strings", "'": "an enum's value needs no quotes, and there are no strings",
	"#": "comments cannot go inside quoted or block text",
}

// advanceToken moves to the next token and returns the one before.
func (s *scanner) advanceToken() token {
	previous := s.token
	remaining := strings.TrimLeftFunc(s.text[s.offset:], func(r rune) bool {
		return unicode.IsSpace(r) && (r != '\n' || !s.lineBreaks || s.depth > 0)
	})
	start := len(s.text) - len(remaining)
	kind, length := scanToken(remaining)
	s.offset = start + length
	s.token = token{kind: kind, text: remaining[:length], offset: start, pos: s.locator.findPos(start)}
	switch s.count++; {
	case kind == separatorToken:
		s.count = 0
	case s.count > MaxTokens && kind != endToken:
		s.fatalf(s.token.pos, "this text has more than %d tokens", MaxTokens)
	case s.token.text == "(":
		s.depth++
	case s.token.text == ")":
		s.depth--
	}
	return previous
}

func scanToken(text string) (kind tokenKind, length int) {
	measurePrefix := func(matches func(rune) bool) int { return len(text) - len(strings.TrimLeftFunc(text, matches)) }
	switch r, size := utf8.DecodeRuneInString(text); {
	case text == "":
		return endToken, 0
	case r == ';' || r == '\n':
		return separatorToken, 1
	case isNameStart(r):
		return wordToken, measurePrefix(isNamePart)
	case '0' <= r && r <= '9':
		return numberToken, measurePrefix(func(r rune) bool { return r != '-' && isNamePart(r) || r == '.' })
	case len(text) > 1 && (text[1] == '=' && strings.ContainsRune("=!<>", r) || operatorHints[text[:2]] != ""):
		return operatorToken, 2
	default:
		return operatorToken, size
	}
}

// acceptToken moves past the current token if it has the given text.
func (s *scanner) acceptToken(text string) bool {
	found := s.token.text == text
	if found {
		s.advanceToken()
	}
	return found
}

func (s *scanner) requireToken(text string) {
	if !s.acceptToken(text) {
		s.failExpecting("`" + text + "`")
	}
}

func (s *scanner) failExpecting(expected string) {
	hint := operatorHints[s.token.text]
	if s.token.text == "=" {
		hint = "write `==` to compare"
	}
	s.failWithHint(hint, "expected %s, found %s", expected, s.token)
}

func (s *scanner) requireWord(expected string) token {
	if s.token.kind != wordToken {
		s.failExpecting(expected)
	}
	return s.advanceToken()
}
