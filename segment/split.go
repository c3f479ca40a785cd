package segment

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Segment is a top-level statement, or an operand of a top-level && or ||.
// Pipelines, compound commands and background jobs are not split.
type Segment struct {
	// Start and End are its byte offsets in the script, without a terminator or a here-document's body.
	Start int `json:"start"`
	End   int `json:"end"`
	// Source is its text for display, with any here-document's body.
	Source string `json:"source"`
}

// Split returns a script's segments, or false if it must run untracked.
func Split(script string) ([]Segment, bool) {
	segments, err := Explain(script)
	return segments, err == nil
}

// Explain is [Split] with the reason why a script must run untracked.
func Explain(script string) ([]Segment, error) {
	p, err := newPlan(script)
	if err != nil {
		return nil, err
	}
	return p.listSegments(), nil
}

var errSingleCommand = errors.New("it is a single command")

// A plan is a parsed script that can be tracked.
type plan struct {
	*scriptAnalysis
	script string
	parts  []part
	// lastStatementIndex is the index in parts of the last statement's first operand.
	lastStatementIndex int
}

// A part is a segment with its syntax tree.
type part struct {
	Segment
	statement *syntax.Stmt
	// operator is the && or || before it, or "" if it starts a statement.
	operator string
}

func newPlan(script string) (*plan, error) {
	file, err := parseScript(script)
	if err != nil {
		return nil, err
	}
	p := &plan{script: script}
	for _, statement := range file.Stmts {
		p.lastStatementIndex = len(p.parts)
		p.addStatement(statement, "")
	}
	switch len(p.parts) {
	case 0:
		return nil, errors.New("it has no command")
	case 1:
		return nil, errSingleCommand
	}
	var statements []syntax.Node
	for _, part := range p.parts {
		statements = append(statements, part.statement)
	}
	if p.scriptAnalysis, err = analyzeScript(script, p.parts); err != nil {
		return nil, err
	}
	if err := checkBoundaries(script, statements...); err != nil {
		return nil, err
	}
	for i, part := range p.parts {
		if !p.isAtSeparator(part.End) {
			return nil, lineError{part.statement.Pos().Line(), reasonWord}
		}
		p.parts[i].Source = p.formatSource(part)
	}
	if p.preservesVolatileVariables && p.mayEndInExec() && p.mayReadVolatileVariables(p.parts[len(p.parts)-1]) {
		return nil, errors.New("its last command reads PIPESTATUS or BASH_COMMAND, and may replace the shell through exec")
	}
	return p, nil
}

// isAtSeparator reports whether a command can end at offset. The parser's end offset is wrong for some, such as a+=.
func (p *plan) isAtSeparator(offset int) bool {
	rest := strings.TrimLeft(p.script[p.skipLineContinuations(offset):], " \t")
	return rest == "" || strings.IndexAny(rest[:1], ";&|#\n") == 0
}

// addStatement appends the operands of a statement. && and || are left-associative, so the tree is traversed from the last one.
func (p *plan) addStatement(statement *syntax.Stmt, operator string) {
	var operators []*syntax.BinaryCmd
	for binary := findChainOperator(statement); binary != nil; binary = findChainOperator(statement) {
		operators, statement = append(operators, binary), binary.X
	}
	p.addOperand(statement, operator)
	for _, binary := range slices.Backward(operators) {
		p.addOperand(binary.Y, binary.Op.String())
	}
}

func (p *plan) addOperand(statement *syntax.Stmt, operator string) {
	function, ok := statement.Cmd.(*syntax.FuncDecl)
	if !ok || !hasNoModifiers(statement) || findChainOperator(function.Body) == nil {
		p.parts = append(p.parts, newPart(statement, operator))
		return
	}
	// The parser takes a whole chain for a function's body, where Bash takes its first operand.
	first := len(p.parts)
	p.addStatement(function.Body, operator)
	function.Body = p.parts[first].statement
	p.parts[first] = newPart(statement, operator)
}

// findChainOperator returns the last && or || of a statement that can be split there, or nil.
func findChainOperator(statement *syntax.Stmt) *syntax.BinaryCmd {
	binary, ok := statement.Cmd.(*syntax.BinaryCmd)
	if ok && hasNoModifiers(statement) && (binary.Op == syntax.AndStmt || binary.Op == syntax.OrStmt) {
		return binary
	}
	return nil
}

func hasNoModifiers(statement *syntax.Stmt) bool {
	return !statement.Background && !statement.Negated && len(statement.Redirs) == 0
}

func newPart(statement *syntax.Stmt, operator string) part {
	return part{Segment{Start: getOffset(statement.Pos()), End: findEndOffset(statement)}, statement, operator}
}

// findEndOffset differs from a statement's End in excluding its terminator and trailing here-documents.
func findEndOffset(statement *syntax.Stmt) int {
	end := getOffset(statement.Pos())
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		end = findEndOffset(command.Y)
	case *syntax.FuncDecl:
		end = findEndOffset(command.Body)
	case *syntax.CoprocClause:
		end = findEndOffset(command.Stmt)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			end = findEndOffset(command.Stmt)
		} else {
			end = getOffset(command.End())
		}
	default:
		end = getOffset(command.End())
	}
	for _, redirect := range statement.Redirs {
		end = max(end, getOffset(redirect.Word.End()))
	}
	return end
}

func (p *plan) formatSource(part part) string {
	var source strings.Builder
	source.WriteString(p.script[part.Start:part.End])
	if part.statement.Background {
		source.WriteString(" &")
	}
	lastLine := part.statement.Pos().Line() + uint(strings.Count(p.script[part.Start:part.End], "\n"))
	syntax.Walk(part.statement, func(node syntax.Node) bool {
		r, ok := node.(*syntax.Redirect)
		switch {
		case !ok || !isHeredoc(r):
			return true
		case r.Hdoc != nil && getOffset(r.Hdoc.Pos()) >= part.End:
			source.WriteString("\n" + p.script[getOffset(r.Hdoc.Pos()):min(getOffset(r.Hdoc.End()), len(p.script))])
		case r.Hdoc == nil && r.Word.End().Line() == lastLine:
			source.WriteString("\n" + unquoteWord(r.Word))
		}
		return false
	})
	return source.String()
}

// startsLine reports whether Bash has run every earlier part by the time it parses parts[i].
func startsLine(script string, parts []part, i int) bool {
	separator := script[parts[i-1].End:parts[i].Start]
	_, afterComment, _ := strings.Cut(separator, "#")
	return parts[i].operator == "" && (afterComment != "" || strings.Count(separator, "\n") > strings.Count(separator, "\\\n"))
}

func (p *plan) listSegments() []Segment {
	segments := make([]Segment, len(p.parts))
	for i, part := range p.parts {
		segments[i] = part.Segment
	}
	return segments
}
