package diagram

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ordain-go/ordain/spec"
)

// maxWordLength is the character count beyond which a word is split across lines.
const maxWordLength = 80

func buildEffectLabels(state *spec.State) []label {
	var labels []label
	if len(state.Entry) > 0 {
		labels = append(labels, label{phrases: appendStatements(state.Entry, "entry")})
	}
	if len(state.Invocations) > 0 {
		labels = append(labels, label{phrases: appendStatements(state.Invocations, "invoke")})
	}
	if len(state.Exit) > 0 {
		labels = append(labels, label{phrases: appendStatements(state.Exit, "exit")})
	}
	return labels
}

func buildRuleLabels(state *spec.State) []label {
	total, seen := map[*spec.Event]int{}, map[*spec.Event]int{}
	for _, rule := range state.Rules {
		total[rule.Event]++
	}
	var labels []label
	for _, rule := range state.Rules {
		seen[rule.Event]++
		phrases := []string{formatTrigger(rule)}
		if total[rule.Event] > 1 {
			phrases[0] = fmt.Sprintf("(%d) %s", seen[rule.Event], phrases[0])
		}
		if rule.If != nil {
			phrases = append(phrases, "["+rule.If.String()+"]")
		} else if seen[rule.Event] > 1 {
			phrases = append(phrases, "[else]")
		}
		if !rule.HasEffect() {
			phrases = append(phrases, "/ ignore")
		}
		phrases = appendStatements(rule.Do, phrases...)
		if reentered := findReenteredState(rule); reentered != nil {
			phrases = append(phrases, "(re-enters "+reentered.Name+")")
		}
		labels = append(labels, label{phrases: phrases, rule: rule})
	}
	return labels
}

// findReenteredState returns the outermost parent state that contains the state of rule and a
// target, and that rule exits and enters again. It returns nil if there is none.
func findReenteredState(rule *spec.Rule) *spec.State {
	if rule.To == nil {
		return nil
	}
	domain, exited := rule.FindDomain(), rule.State
	if exited == domain {
		return nil
	}
	for exited.Parent != domain {
		exited = exited.Parent
	}
	if target := rule.To[0]; exited.IsLeaf() || target != exited && !exited.Contains(target.Parent) {
		return nil
	}
	return exited
}

func formatTrigger(rule *spec.Rule) string {
	switch event := rule.Event; {
	case event == nil:
		return "always"
	case event.Completes != nil:
		return "on-done"
	case event.Timer && slices.Contains(event.RepeatingStates, rule.State):
		return "every " + event.Name + " (" + spec.FormatDuration(event.Duration) + ")"
	case event.Timer:
		return "after " + event.Name + " (" + spec.FormatDuration(event.Duration) + ")"
	case event.Internal:
		return "raised " + event.Name
	case slices.Contains([]string{"entry", "exit", "invoke", "always", "on-done"}, event.Name):
		return "on " + event.Name // distinguishes the event from the keyword
	default:
		return event.Name
	}
}

func appendStatements(statements []*spec.Stmt, phrases ...string) []string {
	for i, statement := range statements {
		text := statement.String()
		if i == 0 {
			text = "/ " + text
		}
		if i < len(statements)-1 {
			text += ";"
		}
		phrases = append(phrases, text)
	}
	return phrases
}

// wrapPhrases joins phrases into lines, and splits a phrase only if it exceeds lineWidth.
func wrapPhrases(lineWidth int, phrases ...string) []string {
	var lines []string
	appendText := func(text string) {
		if last := len(lines) - 1; last >= 0 && countRunes(lines[last])+1+countRunes(text) <= lineWidth {
			lines[last] += " " + text
		} else {
			lines = append(lines, text)
		}
	}
	for _, phrase := range phrases {
		if countRunes(phrase) <= lineWidth {
			appendText(phrase)
			continue
		}
		var words []string
		for word := range strings.FieldsSeq(phrase) {
			for chunk := range slices.Chunk([]rune(word), maxWordLength) {
				words = append(words, string(chunk))
			}
		}
		if len(words) > 1 && countRunes(words[0]) == 1 { // a slash or a bullet stays with the next word
			words = slices.Replace(words, 0, 2, words[0]+" "+words[1])
		}
		lines = append(lines, words[0])
		for _, word := range words[1:] {
			appendText(word)
		}
	}
	return lines
}

func countRunes(text string) int { return utf8.RuneCountInString(text) }
