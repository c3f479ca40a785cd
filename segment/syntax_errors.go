package segment

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// mayBeRejectedByBash reports whether a node is one that our parser accepts and Bash's may not.
func mayBeRejectedByBash(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		return !isCompound(node.Body.Cmd) || node.Body.Negated
	case *syntax.LetClause:
		return slices.ContainsFunc(node.Exprs, hasParentheses)
	case *syntax.CallExpr:
		return len(node.Assigns) == 0 && len(node.Args) > 0 && slices.Contains(reservedWords, node.Args[0].Lit())
	}
	return false
}

var reservedWords = []string{
	"!", "[[", "]]", "{", "}", "case", "coproc", "do", "done", "elif", "else", "esac", "fi", "for", "function", "if", "in", "select", "then", "until", "while",
}

func isCompound(command syntax.Command) bool {
	switch command.(type) {
	case *syntax.Block, *syntax.Subshell, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause, *syntax.TestClause, *syntax.ArithmCmd:
		return true
	}
	return false
}

// hasParentheses reports whether an arithmetic expression has parentheses outside its words.
func hasParentheses(expression syntax.ArithmExpr) (found bool) {
	syntax.Walk(expression, func(node syntax.Node) bool {
		_, isParenthesized := node.(*syntax.ParenArithm)
		_, isWord := node.(*syntax.Word)
		found = found || isParenthesized
		return !found && !isWord
	})
	return found
}
