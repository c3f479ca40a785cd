package segment

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	reasonHeredoc = "has a here-document that Bash may delimit differently from our parser"
	reasonWord    = "has a word that Bash may delimit differently from our parser"
)

// checkBoundaries returns an error if Bash may end a construct at another offset than
// the parser did. A mark inserted by the parser's offsets could then become data.
//
// The parser delimits here-documents and backquotes by their syntax. Bash scans the
// text for the delimiter first, so that scan is repeated here and the results compared.
func checkBoundaries(script string, roots ...syntax.Node) error {
	return checkRegion(script, len(script), false, roots)
}

// A region is a script or a substitution, without the substitutions nested in it.
// A here-document's operator and body must be in the same region.
type region struct {
	// text is the script up to the end of the region.
	text           string
	isSubstitution bool
	heredocs       []*syntax.Redirect
	// tokens are the nodes in which a line break does not start a here-document's body.
	tokens []syntax.Node
	err    error
}

func checkRegion[N syntax.Node](script string, end int, isSubstitution bool, roots []N) error {
	r := region{text: script[:min(end, len(script))], isSubstitution: isSubstitution}
	for _, root := range roots {
		syntax.Walk(root, r.visitNode)
	}
	if r.err != nil {
		return r.err
	}
	return r.checkHeredocs()
}

func (r *region) visitNode(node syntax.Node) bool {
	if r.err != nil {
		return false
	}
	switch node := node.(type) {
	case *syntax.CmdSubst:
		if node.Backquotes && !isFirstClosingBackquote(r.text, node) {
			r.err = lineError{node.Pos().Line(), reasonWord}
			return false
		}
		r.err = checkRegion(r.text, getOffset(node.Right), true, node.Stmts)
		return false
	case *syntax.ProcSubst:
		r.err = checkRegion(r.text, getOffset(node.Rparen), true, node.Stmts)
		return false
	case *syntax.ExtGlob:
		// The parser only counts parentheses here.
		if strings.ContainsAny(node.Pattern.Value, "'\"`\\\n") || strings.Contains(node.Pattern.Value, "$(") {
			r.err = lineError{node.Pos().Line(), reasonWord}
		}
	case *syntax.ParamExp:
		if node.Exp != nil && hasProcessSubstitution(node.Exp.Word) || node.Repl != nil && (hasProcessSubstitution(node.Repl.Orig) || hasProcessSubstitution(node.Repl.With)) {
			r.err = lineError{node.Pos().Line(), reasonWord}
		}
	case *syntax.BinaryTest:
		if strings.HasPrefix(r.text[min(getOffset(node.Y.Pos()), len(r.text)):], "#") { // a comment to Bash
			r.err = lineError{node.Pos().Line(), reasonWord}
		}
	case *syntax.Redirect:
		if isHeredoc(node) {
			r.heredocs = append(r.heredocs, node)
		}
	case *syntax.Word, *syntax.ArithmCmd, *syntax.CStyleLoop:
		if node.Pos().Line() != node.End().Line() {
			r.tokens = append(r.tokens, node)
		}
	}
	return true
}

// isFirstClosingBackquote reports whether no unescaped backquote precedes the one that
// closes the substitution. Bash ignores quotes and comments when it looks for one.
func isFirstClosingBackquote(text string, substitution *syntax.CmdSubst) bool {
	end := min(getOffset(substitution.Right), len(text))
	for i := getOffset(substitution.Left) + 1; i < end; i++ {
		if text[i] == '`' && !endsInEscape(text[:i]) {
			return false
		}
	}
	return true
}

// hasProcessSubstitution reports whether a word has literal text that Bash reads as <( or >( inside ${...}.
func hasProcessSubstitution(word *syntax.Word) bool {
	return word != nil && slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		literal, ok := part.(*syntax.Lit)
		return ok && (strings.Contains(literal.Value, "<(") || strings.Contains(literal.Value, ">("))
	})
}

func (r *region) checkHeredocs() error {
	slices.SortFunc(r.heredocs, compareOffsets)
	slices.SortFunc(r.tokens, compareOffsets)
	// The bodies of one line's here-documents follow each other, from the next line on.
	lineBreak, bodyStart := -1, 0
	for _, heredoc := range r.heredocs {
		if wordEnd := getOffset(heredoc.Word.End()); wordEnd > lineBreak {
			lineBreak = r.findLineBreakToken(wordEnd)
			bodyStart = lineBreak + 1
		}
		closingLine, bodyEnd, found := r.findClosingLine(heredoc, bodyStart)
		if !found || !r.hasBodyAt(heredoc, bodyStart, closingLine) {
			return lineError{heredoc.Pos().Line(), reasonHeredoc}
		}
		bodyStart = bodyEnd
	}
	return nil
}

func compareOffsets[N syntax.Node](a, b N) int {
	return cmp.Compare(a.Pos().Offset(), b.Pos().Offset())
}

// findLineBreakToken returns the offset of the first line break from start on that is
// neither escaped nor part of another token, or len(r.text). Calls must not decrease start.
func (r *region) findLineBreakToken(start int) int {
	for start < len(r.text) {
		length := strings.IndexByte(r.text[start:], '\n')
		if length < 0 {
			break
		}
		lineBreak := start + length
		for len(r.tokens) > 0 && getOffset(r.tokens[0].End()) <= lineBreak {
			r.tokens = r.tokens[1:]
		}
		isInToken := len(r.tokens) > 0 && getOffset(r.tokens[0].Pos()) <= lineBreak
		if !isInToken && !endsInEscape(r.text[:lineBreak]) {
			return lineBreak
		}
		start = lineBreak + 1
	}
	return len(r.text)
}

// findClosingLine returns the offsets of the line at which Bash ends a body that begins
// at start. It finds none if the body is unterminated or Bash versions differ on its end.
func (r *region) findClosingLine(heredoc *syntax.Redirect, start int) (lineStart, lineEnd int, found bool) {
	delimiter := unquoteWord(heredoc.Word)
	if isComputed(delimiter) || strings.ContainsAny(delimiter, "\t\n") || start > len(r.text) {
		return 0, 0, false
	}
	var joined strings.Builder // the physical lines that make up the current line
	lineStart, lineEnd = start, start
	for physical := range strings.Lines(r.text[start:]) {
		lineEnd += len(physical)
		line, hasLineBreak := strings.CutSuffix(physical, "\n")
		if hasLineBreak && endsInEscape(line) && !hasQuotedDelimiter(heredoc) {
			joined.WriteString(line[:len(line)-1])
			continue
		}
		line = joined.String() + line
		if heredoc.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if rest, ok := strings.CutPrefix(line, delimiter); ok && rest == "" {
			return lineStart, lineEnd, hasLineBreak || !r.isSubstitution
		} else if ok && r.isSubstitution && strings.Contains(rest, ")") {
			break // Bash takes the parenthesis to close the substitution
		}
		joined.Reset()
		lineStart = lineEnd
	}
	return 0, 0, false
}

// hasBodyAt reports whether the parser read the body from start to closingLine.
func (r *region) hasBodyAt(heredoc *syntax.Redirect, start, closingLine int) bool {
	// The parser's positions may skip leading tabs and escaped line breaks.
	isAt := func(position syntax.Pos, line int) bool {
		at := getOffset(position)
		return line <= at && at <= len(r.text) && strings.Trim(strings.ReplaceAll(r.text[line:at], "\\\n", ""), "\t") == ""
	}
	if !heredoc.ClosePos.IsValid() || !isAt(heredoc.ClosePos, closingLine) {
		return false
	}
	if heredoc.Hdoc == nil {
		return start == closingLine
	}
	return isAt(heredoc.Hdoc.Pos(), start)
}

// endsInEscape reports whether text ends in an odd number of backslashes.
func endsInEscape(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }
