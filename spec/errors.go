package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// An Error is one diagnostic for an invalid spec.
type Error struct {
	Pos     Pos
	Message string
	Hint    string // may be empty
	// Excerpt is the source line at Pos and, under it, a line with a caret.
	Excerpt string
}

// Error returns "file:line:col: message; hint", followed by the excerpt.
func (e *Error) Error() string {
	text := e.Pos.String() + ": " + e.Message
	if e.Hint != "" {
		text += "; " + e.Hint
	}
	text = replaceUnprintable(text)
	if e.Excerpt != "" {
		text += "\n    " + strings.ReplaceAll(e.Excerpt, "\n", "\n    ")
	}
	return text
}

// SetHintf sets the hint.
func (e *Error) SetHintf(format string, args ...any) { e.Hint = fmt.Sprintf(format, args...) }

// Errorf returns an error at a position in the spec's file.
func (s *Spec) Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Message: fmt.Sprintf(format, args...), Excerpt: s.source.formatExcerpt(pos)}
}

// An ErrorList has all the errors in a spec.
type ErrorList []*Error

func (l ErrorList) Error() string {
	texts := make([]string, len(l))
	for i, e := range l {
		texts[i] = e.Error()
	}
	return strings.Join(texts, "\n")
}

// Err returns the list in file order and without duplicates, or nil if it is empty.
func (l ErrorList) Err() error {
	if len(l) == 0 {
		return nil
	}
	slices.SortStableFunc(l, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column), cmp.Compare(a.Message, b.Message))
	})
	// An alias has its text checked once for each use.
	return slices.CompactFunc(l, func(a, b *Error) bool { return a.Pos == b.Pos && a.Message == b.Message })
}

// SuggestName returns "did you mean `x`?" for the candidate nearest to a misspelt
// name, or "" if none is near.
func SuggestName(name string, candidates []string) string {
	const maxLength = 100 // the distance takes quadratic time
	length := utf8.RuneCountInString(name)
	if length > maxLength {
		return ""
	}
	best, bestDistance := "", 1+min(max(length/3, 1), 3)+boolToInt(length > 3 && length < 6)
	for _, candidate := range candidates {
		if lengthDifference := utf8.RuneCountInString(candidate) - length; max(lengthDifference, -lengthDifference) > bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < length && (distance < bestDistance || distance == bestDistance && best != "" && candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "did you mean `" + best + "`?"
}

// quoteText puts text in backticks, truncated if it is long.
func quoteText(text string) string {
	if utf8.RuneCountInString(text) > 80 {
		return fmt.Sprintf("`%.80s...`", text)
	}
	return "`" + text + "`"
}
