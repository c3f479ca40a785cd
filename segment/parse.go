package segment

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func parseScript(script string) (*syntax.File, error) {
	// The parser reads CRLF as a line break, and Bash does not.
	if strings.ContainsAny(script, "\r\x00") {
		return nil, errors.New("it holds a carriage return or a NUL")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("it does not parse: %w", err)
	}
	return file, nil
}

func getOffset(pos syntax.Pos) int { return int(pos.Offset()) }

// computedPlaceholder replaces a part of a word whose value is known only at run time.
const computedPlaceholder = "${x}"

func isComputed(word string) bool { return strings.Contains(word, computedPlaceholder) }

// unquoteWord returns a word without its quotes, and with [computedPlaceholder] for each expansion.
func unquoteWord(word *syntax.Word) string {
	var value strings.Builder
	writeUnquotedParts(&value, word.Parts, false)
	return value.String()
}

func writeUnquotedParts(value *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for text := part.Value; text != ""; text = text[1:] {
				if len(text) > 1 && text[0] == '\\' && (!quoted || strings.Contains("$`\"\\", text[1:2])) {
					text = text[1:]
				}
				value.WriteByte(text[0])
			}
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				value.WriteString(computedPlaceholder)
			} else {
				value.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			writeUnquotedParts(value, part.Parts, true)
		default:
			value.WriteString(computedPlaceholder)
		}
	}
}

// getCommandWords returns the values of a simple command's words, starting at the name of the
// command that it runs. It returns none for any other node.
func getCommandWords(node syntax.Node) (words []string) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		for _, word := range node.Args {
			words = append(words, unquoteWord(word))
		}
	case *syntax.DeclClause:
		words = append(words, node.Variant.Value)
		for _, arg := range node.Args {
			if arg.Name != nil {
				words = append(words, arg.Name.Value)
			} else if arg.Value != nil {
				words = append(words, unquoteWord(arg.Value))
			}
		}
	}
	for len(words) > 1 && (words[0] == "builtin" || words[0] == "command" || words[0] == "-p" || words[0] == "--") {
		words = words[1:]
	}
	return words
}

func isHeredoc(r *syntax.Redirect) bool { return r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc }

// hasQuotedDelimiter reports whether a here-document's body is literal text.
func hasQuotedDelimiter(heredoc *syntax.Redirect) bool {
	return heredoc.Word.Lit() != unquoteWord(heredoc.Word) || heredoc.Word.Lit() == ""
}
