package sim

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A Script reads the inputs of a simulation, one a line: `exit code=1`, `pay is-fraud=true`,
// a timer's name, a task's outcome, or a trace line. It skips blank lines and `#` comments.
type Script struct {
	// Spec, if set, lets an error suggest what was meant.
	Spec *spec.Spec
	// System, if set, makes the lines those of a system, as `worker[1] job id=2 from boss lost`.
	// Such a line has no State, and is an input for [System.ApplyScriptLine].
	System *spec.System

	lines   *lineReader
	decoder stepDecoder
}

// NewScript returns a script that reads r.
func NewScript(r io.Reader) *Script { return &Script{lines: newLineReader(r)} }

// GetLineNumber returns the number of the line that Next read last.
func (s *Script) GetLineNumber() int { return s.lines.number }

// Next returns the next input as a step with Event and With, or with Params for
// a trace's start line. At the end it returns [io.EOF].
func (s *Script) Next() (step machine.Step, err error) {
	line, err := s.lines.readLine()
	switch {
	case err != nil:
		return step, err
	case line[0] == '{' || line[0] == '[':
		err = s.decoder.decodeLine(line, &step)
		return step, err
	}
	if err := findEncodingError(line); err != nil {
		return step, err
	}
	words := strings.Fields(string(line))
	if comment := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); comment >= 0 {
		words = words[:comment]
	}
	if s.System != nil {
		return parseSystemInput(s.System, words)
	}
	return parseInput(s.Spec, words)
}

// parseInput reads an event and its fields. s may be nil.
func parseInput(s *spec.Spec, words []string) (step machine.Step, err error) {
	step.Event = words[0]
	var decls []*spec.Decl
	if s != nil {
		if event := s.FindEvent(step.Event); event != nil {
			decls = slices.Clone(event.Fields)
		}
		for _, guard := range s.Guards {
			decls = append(decls, &spec.Decl{Name: guard.Name, Type: spec.Type{Kind: spec.BoolKind}})
		}
	}
	step.With, err = ParseFields(words[1:], decls...)
	return step, err
}

// ParseFields reads words of the form NAME=VALUE, where VALUE is true, false, a
// whole number or an enum's value. Decls serve only to suggest what was meant.
func ParseFields(words []string, decls ...*spec.Decl) (machine.Fields, error) {
	var fields machine.Fields
	for _, word := range words {
		name, text, _ := strings.Cut(word, "=")
		if name == "" || text == "" {
			return nil, newFieldSyntaxError(word, decls)
		}
		value := machine.EnumValue(text)
		if n, err := strconv.Atoi(text); err == nil {
			value = machine.IntValue(n)
		} else if text == "true" || text == "false" {
			value = machine.BoolValue(text == "true")
		}
		fields = append(fields, machine.Field{Name: name, Value: value})
	}
	return fields, nil
}

func newFieldSyntaxError(word string, decls []*spec.Decl) error {
	hint := ""
	if slices.ContainsFunc(decls, func(d *spec.Decl) bool { return d.Name == word && d.Type.Kind == spec.BoolKind }) {
		hint = "; did you mean `" + word + "=true`?"
	}
	return fmt.Errorf("expected NAME=VALUE, found %#.80q%s", word, hint)
}
