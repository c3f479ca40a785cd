package segment

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

const (
	markFunction = "__ordain_mark"
	marksPipe    = "marks"
	acksPipe     = "acks"
)

// Tracker returns the one line of Bash that a rewritten script needs. It defines
// a function that writes a segment's index and the last status to the named
// pipe "marks" in dir, waits for a line on "acks", and returns that status.
//
// The pipes are opened for each use, so a script sees no extra descriptor. If
// no process has them open, the function returns immediately and the script continues.
func Tracker(dir string) string {
	// Opening for both reading and writing never blocks. With that end closed, read sees EOF unless another writer exists.
	// Only exec really closes it: any other redirection keeps a duplicate.
	// Bash records whether the last redirected group had its stdin redirected, and if so gives
	// background jobs its stdin rather than /dev/null. The no-op 2>&2 clears that flag.
	return fmt.Sprintf(`%s() { builtin set -- "$1" "$?"; builtin local __ordain_ack; `+
		`builtin printf '%%s %%s\n' "$1" "$2" 1<>%s && { exec 3<&-; builtin read -r __ordain_ack; } 3<>%s 0<%[3]s; { builtin return "$2"; } 2>&2; }`,
		markFunction, quoteWords(filepath.Join(dir, marksPipe)), quoteWords(filepath.Join(dir, acksPipe)))
}

// quoteWords returns one Bash word for each text. The empty quotes
// keep a word from being read as a comment, an operator or an assignment.
func quoteWords(texts ...string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = "''" + shellquote.Join(text)
	}
	return strings.Join(words, " ")
}

// Rewrite returns the script with tracker before its first segment and a call
// before each later one. Line numbers are preserved. The error is [Explain]'s.
func Rewrite(script, tracker string) (string, error) {
	p, err := newPlan(script)
	if err != nil {
		return "", err
	}
	return p.rewriteScript(tracker), nil
}

// formatMarkCall returns a call that preserves $? and $_. As the left operand of &&, a failing status does not
// trigger set -e or an ERR trap, and the redirection hides it from set -x.
func formatMarkCall(index int) string {
	return fmt.Sprintf(`{ %s %d "${_-}" && builtin : "${_-}"; } 2>/dev/null`, markFunction, index)
}

func (p *plan) rewriteScript(tracker string) string {
	var out strings.Builder
	copied := 0
	for i, part := range p.parts {
		prefix, suffix, end := formatMarkCall(i)+"; ", "", p.skipLineContinuations(part.End)
		switch {
		case i == 0:
			prefix = tracker + "; "
		case p.preservesVolatileVariables && (i < len(p.parts)-1 || !p.mayEndInExec()):
			// A substitution in a redirection costs a fork, but does not count as a command of this shell. This one expands to 2>&2.
			prefix, suffix = "{ ", "; } 2>&2$("+formatMarkCall(i)+")"
			if part.statement.Background {
				suffix, end = suffix[1:]+";", getOffset(part.statement.Semicolon)+1
			}
		case part.operator != "":
			prefix = formatMarkCall(i) + " " + part.operator + " "
		}
		if suffix == "" && i == p.lastStatementIndex && p.isExecChangedByPrefix() {
			prefix, suffix = "{ "+prefix, "; }"
		}
		out.WriteString(p.script[copied:part.Start] + prefix + p.script[part.Start:end] + suffix)
		copied = end
	}
	return out.String() + p.script[copied:]
}

// skipLineContinuations skips escaped line breaks, since Bash gives a one-word command the line of the token after it.
func (p *plan) skipLineContinuations(at int) int {
	for {
		rest, continued := strings.CutPrefix(strings.TrimLeft(p.script[at:], " \t"), "\\\n")
		if !continued {
			return at
		}
		at = len(p.script) - len(rest)
	}
}

// isExecChangedByPrefix reports whether a plain prefix on the last statement would change
// whether Bash replaces itself with the last command, and so dies of its signal.
// Bash does that if the last operator of the last line is ;, && or ||, and a
// simple command follows it.
func (p *plan) isExecChangedByPrefix() bool {
	isChain := p.lastStatementIndex < len(p.parts)-1
	if p.lastStatementIndex == 0 || startsLine(p.script, p.parts, p.lastStatementIndex) {
		return isChain
	}
	return !isChain && p.parts[p.lastStatementIndex-1].statement.Background && !p.parts[p.lastStatementIndex].statement.Background
}

// commonBuiltins are the builtins to which scripts commonly pass a status.
var commonBuiltins = []string{":", "[", "declare", "echo", "eval", "exit", "export", "false", "printf", "return", "test", "true"}

// mayEndInExec reports whether Bash may replace itself with the last segment, which it would not do inside a group.
func (p *plan) mayEndInExec() bool {
	last := p.parts[len(p.parts)-1].statement
	words := getCommandWords(last.Cmd)
	return len(words) > 0 && !last.Background && !last.Negated && len(last.Redirs) == 0 &&
		!slices.Contains(commonBuiltins, words[0]) && !p.functions[words[0]]
}

// mayReadVolatileVariables takes a simple command. It allows for a function of
// the script's that is called in a substitution or by a computed name.
func (p *plan) mayReadVolatileVariables(command part) bool {
	return findFirstMention(command.Source, volatileVariables) != "" ||
		len(p.functions) > 0 && (isComputed(getCommandWords(command.statement.Cmd)[0]) || findFirstMention(command.Source, []string{"$(", "`", "<("}) != "")
}
