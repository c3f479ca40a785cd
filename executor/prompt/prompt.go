// Package prompt renders templates that have {{name}} placeholders.
//
// A template is parsed once, so a value that looks like a placeholder stays text.
package prompt

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Prompt is a template and the values bound so far. It is immutable, and safe for concurrent use.
type Prompt struct {
	literals []string // one more than names
	names    []string
	values   map[string]string
}

var placeholderPattern = regexp.MustCompile(`\{\{[ \t]*([\pL_][\pL\pN\pM_-]*)?[ \t]*(\}\})?`)

// New parses a template. A name is a letter or _, then letters, digits, _ or -.
// Any other {{ is an error; to write one, bind it as a value.
func New(template string) (*Prompt, error) {
	p, end := &Prompt{values: map[string]string{}}, 0
	for _, match := range placeholderPattern.FindAllStringSubmatchIndex(template, -1) {
		if match[2] < 0 || match[4] < 0 {
			return nil, fmt.Errorf("prompt: line %d: %.24q is not a {{name}} placeholder", 1+strings.Count(template[:match[0]], "\n"), template[match[0]:])
		}
		p.literals, p.names, end = append(p.literals, template[end:match[0]]), append(p.names, template[match[2]:match[3]]), match[1]
	}
	p.literals = append(p.literals, template[end:])
	return p, nil
}

// Bind returns a prompt in which name is bound to value. [Prompt.Build] reports a name that the template lacks.
func (p *Prompt) Bind(name, value string) *Prompt {
	bound := &Prompt{p.literals, p.names, map[string]string{}}
	maps.Copy(bound.values, p.values)
	bound.values[name] = value
	return bound
}

// Build returns the text. Every placeholder must be bound.
func (p *Prompt) Build() (string, error) {
	var text strings.Builder
	unused := maps.Clone(p.values)
	for i, literal := range p.literals {
		if text.WriteString(literal); i == len(p.names) {
			break
		}
		value, bound := p.values[p.names[i]]
		if !bound {
			return "", fmt.Errorf("prompt: {{%s}} is not bound", p.names[i])
		}
		text.WriteString(value)
		delete(unused, p.names[i])
	}
	if len(unused) > 0 {
		return "", fmt.Errorf("prompt: %q is bound, but is not in the template", slices.Sorted(maps.Keys(unused))[0])
	}
	return text.String(), nil
}
