package segment

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// trackerRevealingNames are names through which a script could detect the tracking.
var trackerRevealingNames = []string{
	"BASH_EXECUTION_STRING", "BASH_XTRACEFD", "BASH_ALIASES", "PS4", "FUNCNEST", "extdebug", "functrace", "$$/cmdline", markFunction,
}

// volatileVariables are overwritten by every command, including the tracker's.
var volatileVariables = []string{"PIPESTATUS", "BASH_COMMAND"}

// getContinuedCommentPattern matches where the parser would join the next line to a comment's, as Bash does not.
var getContinuedCommentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)(^|[\s;&|()])#.*\\$`) })

// findFirstMention returns the first of names that text contains, or "".
func findFirstMention(text string, names []string) string {
	for _, name := range names {
		if strings.Contains(text, name) {
			return name
		}
	}
	return ""
}

// maxDepth bounds recursion over a syntax tree, in nodes.
const maxDepth = 4000

var errTooDeep = errors.New("it is nested too deeply")

// maxEvalDepth bounds the analysis of code nested in the arguments of eval or trap.
const maxEvalDepth = 4

// A scriptAnalysis holds the facts that decide whether, and how, a script can be tracked.
type scriptAnalysis struct {
	// preservesVolatileVariables is set if the script may read one of volatileVariables.
	preservesVolatileVariables bool
	functions                  map[string]bool

	quotedBodies  []*syntax.Word // of here-documents, which are only data unless evaluatesText
	usesJobTable  bool
	evaluatesText bool
	traps         []string // the signal names, in upper case
	extglobIsSet  bool     // by an earlier line, which Bash runs before it parses this one

	// A compound command with redirected input makes Bash give later background jobs its
	// own stdin rather than /dev/null, until the next redirected one, such as a mark.
	inputRedirected, inputRedirectedEarlier, hasJobInFunction bool
}

// analyzeScript returns the first reason why tracking could change what a script does, if it has one.
func analyzeScript(script string, parts []part) (*scriptAnalysis, error) {
	if strings.HasSuffix(script, `\`) {
		return nil, errors.New("it ends in a backslash")
	}
	s := &scriptAnalysis{functions: map[string]bool{}}
	for i, part := range parts {
		if err := s.visitTree(part.statement, 0); err != nil {
			return nil, err
		}
		s.inputRedirectedEarlier = s.inputRedirected
		s.extglobIsSet = s.extglobIsSet || i+1 < len(parts) && startsLine(script, parts, i+1) && setsExtglob(part)
	}
	code := s.extractCode(script)
	if name := findFirstMention(code, trackerRevealingNames); name != "" {
		return nil, fmt.Errorf("it mentions %s", name)
	}
	if strings.Contains(code, "\\\n") && getContinuedCommentPattern().MatchString(code) {
		return nil, errors.New("it may have a comment that ends in a backslash")
	}
	s.preservesVolatileVariables = findFirstMention(code, volatileVariables) != ""
	if s.mayTrap("DEBUG", code) || s.mayTrap("RETURN", code) || s.preservesVolatileVariables && s.mayTrap("CHLD", code) {
		return nil, errors.New("it may set a DEBUG, RETURN or CHLD trap that the tracker would fire")
	}
	if s.preservesVolatileVariables && s.usesJobTable {
		return nil, errors.New("it refers to jobs, which Bash would forget sooner while PIPESTATUS or BASH_COMMAND is kept")
	}
	if s.inputRedirected && s.hasJobInFunction {
		return nil, errors.New("it " + reasonJobAfterInput)
	}
	return s, nil
}

func setsExtglob(p part) bool {
	words := getCommandWords(p.statement.Cmd)
	return p.operator == "" && !p.statement.Background && len(words) > 2 && words[0] == "shopt" && words[1] == "-s" && slices.Contains(words, "extglob")
}

// extractCode returns the script without the here-documents that this shell will not run.
func (s *scriptAnalysis) extractCode(script string) string {
	if s.evaluatesText {
		return script
	}
	code := []byte(script)
	for _, body := range s.quotedBodies {
		clear(code[getOffset(body.Pos()):min(getOffset(body.End()), len(code))])
	}
	return string(code)
}

// mayTrap assumes that a computed signal may be any that the script mentions.
func (s *scriptAnalysis) mayTrap(signal, code string) bool {
	return slices.Contains(s.traps, signal) || slices.Contains(s.traps, "SIG"+signal) ||
		slices.Contains(s.traps, computedPlaceholder) && strings.Contains(strings.ToUpper(code), signal)
}

func (s *scriptAnalysis) visitTree(root syntax.Node, evalDepth int) (err error) {
	var path []syntax.Node
	functionDepth, testDepth := 0, 0
	updateDepth := func(node syntax.Node, delta int) {
		switch node.(type) {
		case *syntax.FuncDecl:
			functionDepth += delta
		case *syntax.TestClause:
			testDepth += delta
		}
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch {
		case err != nil:
			return false
		case node == nil:
			updateDepth(path[len(path)-1], -1)
			path = path[:len(path)-1]
		case len(path) == maxDepth:
			err = errTooDeep
		default:
			updateDepth(node, 1)
			path = append(path, node)
			if reason := s.visitNode(node, scope{evalDepth, functionDepth > 0, testDepth > 0}); reason != "" {
				err = lineError{node.Pos().Line(), reason}
			}
		}
		return err == nil
	})
	return err
}

type lineError struct {
	line   uint
	reason string
}

func (e lineError) Error() string { return fmt.Sprintf("line %d %s", e.line, e.reason) }

// A scope describes the nodes that enclose a node.
type scope struct {
	evalDepth          int
	inFunction, inTest bool
}

const reasonJobAfterInput = "starts a background job after redirecting a compound command's input"

// visitNode records a node's facts, and returns the reason why it rules out tracking, or "".
func (s *scriptAnalysis) visitNode(node syntax.Node, enclosing scope) string {
	if enclosing.evalDepth == 0 && mayBeRejectedByBash(node) {
		return "may be a syntax error, for which Bash prints the line"
	}
	switch node := node.(type) {
	case *syntax.Stmt:
		s.inputRedirected = s.inputRedirected || redirectsCompoundInput(node)
		s.hasJobInFunction = s.hasJobInFunction || node.Background && enclosing.inFunction
		if node.Background && s.inputRedirectedEarlier {
			return reasonJobAfterInput
		}
	case *syntax.Redirect:
		if enclosing.evalDepth == 0 && node.Hdoc != nil && hasQuotedDelimiter(node) {
			s.quotedBodies = append(s.quotedBodies, node.Hdoc)
		}
	case *syntax.ExtGlob:
		if enclosing.evalDepth == 0 && !enclosing.inTest && !s.extglobIsSet {
			return "has an extended glob, and if Bash rejects that it prints the line"
		}
	case *syntax.FuncDecl:
		if node.Name == nil {
			break
		}
		if s.functions[node.Name.Value] = true; node.Name.Value == "builtin" || node.Name.Value == "exec" {
			return "redefines " + node.Name.Value
		}
	}
	if words := getCommandWords(node); len(words) > 0 {
		return s.visitCall(words[0], words[1:], enclosing)
	}
	return ""
}

func redirectsCompoundInput(statement *syntax.Stmt) bool {
	_, forks := statement.Cmd.(*syntax.Subshell)
	return isCompound(statement.Cmd) && !forks && slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return strings.HasPrefix(r.Op.String(), "<") || r.N != nil && r.N.Value == "0"
	})
}

func (s *scriptAnalysis) visitCall(name string, args []string, enclosing scope) string {
	switch name {
	case ".", "source":
		s.evaluatesText = true
	case "eval":
		s.evaluatesText = true
		return s.visitCode(strings.Join(args, " "), enclosing)
	case "trap":
		if len(args) > 0 && args[0] == "--" {
			args = args[1:]
		}
		if len(args) < 2 {
			break
		}
		for _, signal := range args[1:] {
			if isComputed(signal) {
				s.traps = append(s.traps, computedPlaceholder)
			} else {
				s.traps = append(s.traps, strings.ToUpper(signal))
			}
		}
		return s.visitCode(args[0], enclosing)
	case "jobs", "fg", "bg", "disown":
		s.usesJobTable = true
	case "wait", "kill":
		s.usesJobTable = s.usesJobTable || slices.ContainsFunc(args, func(arg string) bool { return arg == "-n" || strings.HasPrefix(arg, "%") })
	case "shopt":
		if slices.Contains(args, "extglob") && args[0] != "-s" {
			s.extglobIsSet = false
		}
	}
	return findUnsupportedBuiltin(name, args)
}

// visitCode analyzes text that the shell will evaluate.
func (s *scriptAnalysis) visitCode(code string, enclosing scope) string {
	const reasonUnparsable = "runs text that cannot be checked"
	if enclosing.evalDepth == maxEvalDepth {
		return reasonUnparsable
	}
	file, err := parseScript(code)
	if err == nil {
		err = s.visitTree(file, enclosing.evalDepth+1)
	}
	if err == nil {
		err = checkBoundaries(code, file)
	}
	if inner := (lineError{}); errors.As(err, &inner) {
		return inner.reason
	} else if err != nil {
		return reasonUnparsable
	}
	return ""
}
