// Package scxml converts a W3C SCXML document to a spec with the same behaviour.
// What a spec cannot express exactly is an error. docs/scxml.md has the mapping.
package scxml

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ordain-go/ordain/spec"
)

// A Result is a converted document.
type Result struct {
	// YAML is the text of Spec.
	YAML []byte
	Spec *spec.Spec
	// StateNames maps each SCXML id to its name in Spec.
	StateNames map[string]string
	// EventNames does the same for each event that the host can send.
	EventNames map[string]string
}

// Import converts the document in input, which file names in positions. The host
// can send hostEvents as well as the events that the document names. An error in
// the document is a [spec.ErrorList].
func Import(file string, input io.Reader, hostEvents []string) (*Result, error) {
	for _, name := range hostEvents {
		if err := validateEventName(name); err != nil {
			return nil, err
		}
	}
	data, err := io.ReadAll(io.LimitReader(input, spec.MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	c := &converter{file: file, statesByID: map[string]*state{}, variablesByID: map[string]*variable{}, eventsByID: map[string]*event{}}
	result := c.convertDocument(data, hostEvents)
	if err := c.errors.Err(); err != nil {
		return nil, err
	}
	return result, nil
}

// A converter holds one document and its errors.
type converter struct {
	file   string
	text   string // in UTF-8, with LF line endings
	errors spec.ErrorList

	// The slices are in document order.
	root          *state
	states        []*state // with the history states, and without root
	transitions   []*transition
	variables     []*variable
	events        []*event
	timers        []*timer
	statesByID    map[string]*state
	variablesByID map[string]*variable
	eventsByID    map[string]*event
	// eventless is the trigger of the transitions that have no event.
	eventless event
}

// bailout is the panic that ends a conversion after an error.
type bailout struct{}

func (c *converter) convertDocument(data []byte, hostEvents []string) *Result {
	defer func() {
		if value := recover(); value != nil && value != (bailout{}) {
			panic(value)
		}
	}()
	c.decodeText(data)
	document := c.parseXML()
	c.validateElement(document)
	c.stopOnErrors()

	c.root = c.declareState(document, nil)
	c.declareVariables()
	c.readState(c.root)
	c.stopOnErrors()

	c.matchDescriptors(hostEvents)
	c.checkEntries()
	c.checkUndefinedReads()
	c.planTimers()
	c.planCompletions()
	c.planRules()
	c.stopOnErrors()

	c.assignNames()
	return c.buildResult()
}

func (c *converter) stopOnErrors() {
	if len(c.errors) > 0 {
		panic(bailout{})
	}
}

// errorf records an error in an element.
func (c *converter) errorf(e *element, format string, args ...any) {
	c.addError(e.offset, fmt.Sprintf("<%.80s>: ", e.name)+fmt.Sprintf(format, args...))
	if len(c.errors) == spec.MaxErrors {
		c.failAt(e.offset, "too many errors")
	}
}

// fatalf records an error in an element, and ends the conversion.
func (c *converter) fatalf(e *element, format string, args ...any) {
	c.errorf(e, format, args...)
	panic(bailout{})
}

// failAt records an error at a byte offset in c.text, and ends the conversion.
func (c *converter) failAt(offset int, format string, args ...any) {
	c.addError(offset, fmt.Sprintf(format, args...))
	panic(bailout{})
}

func (c *converter) addError(offset int, message string) {
	c.errors = append(c.errors, &spec.Error{Pos: c.getPosition(offset), Message: message})
}

func (c *converter) getPosition(offset int) spec.Pos {
	before := c.text[:offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return spec.Pos{File: c.file, Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(before[lineStart:]) + 1}
}

// quote puts text in backticks, truncated if it is long.
func quote(text string) string {
	if utf8.RuneCountInString(text) > 80 {
		return fmt.Sprintf("`%.80s...`", text)
	}
	return "`" + text + "`"
}
