package gen

import (
	"go/doc/comment"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 77

// directiveEscaper escapes text that the go command or vet would read as a build constraint.
var directiveEscaper = strings.NewReplacer("\r\n", "\n", "+build", "+ build", "go:build", "go: build")

// joinParagraphs joins the texts that are not empty.
func joinParagraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// addDoc puts a comment above code, if there is one.
func addDoc(doc string, code jen.Code) *jen.Statement {
	if doc == "" {
		return jen.Add(code)
	}
	return jen.Comment(formatComment(doc)).Line().Add(code)
}

// formatComment turns any text into line comments that gofmt does not change.
func formatComment(text string) string {
	var lines []string
	for line := range strings.Lines(applyDocFormatting(wrapLines(strings.Map(sanitizeRune, directiveEscaper.Replace(text))))) {
		if line[0] != '\t' {
			line = " " + line
		}
		lines = append(lines, strings.TrimRightFunc("//"+line, unicode.IsSpace))
	}
	if lines == nil {
		return "//"
	}
	return strings.Join(lines, "\n")
}

func sanitizeRune(r rune) rune {
	switch {
	case r == '\n' || r == '\t' || unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r):
		return r
	case unicode.IsSpace(r):
		return '\n'
	}
	return unicode.ReplacementChar
}

// wrapLines breaks long lines, except indented ones, which are code or lists.
func wrapLines(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if len(line) <= commentWidth || line[0] == ' ' || line[0] == '\t' {
			out.WriteString(line)
			continue
		}
		width := 0
		for word := range strings.FieldsSeq(line) {
			length := utf8.RuneCountInString(word)
			if width > 0 && width+1+length > commentWidth {
				out.WriteByte('\n')
				width = 0
			} else if width > 0 {
				out.WriteByte(' ')
				width++
			}
			out.WriteString(word)
			width += length
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// applyDocFormatting applies gofmt's rules for doc comments until they change nothing:
// one pass can turn a line into a list item or a heading for the next.
func applyDocFormatting(text string) string {
	for range 10 {
		next := string(new(comment.Printer).Comment(new(comment.Parser).Parse(addPeriods(text))))
		if next == text {
			break
		}
		text = next
	}
	return text
}

// addPeriods adds a period to each paragraph that Go would parse as a
// heading although it has no #.
func addPeriods(text string) string {
	headings := map[string]bool{}
	for _, block := range new(comment.Parser).Parse(text).Content {
		if heading, ok := block.(*comment.Heading); ok {
			title, _ := heading.Text[0].(comment.Plain)
			headings[string(title)] = true
		}
	}
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines)-1; i++ {
		if headings[strings.TrimSpace(lines[i])] && strings.TrimSpace(lines[i-1]+lines[i+1]) == "" {
			lines[i] = strings.TrimRightFunc(lines[i], unicode.IsSpace) + "."
		}
	}
	return strings.Join(lines, "\n")
}
