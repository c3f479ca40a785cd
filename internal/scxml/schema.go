package scxml

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// An elementSchema is the supported form of an element.
type elementSchema struct {
	required, optional []string // attributes
	children           []string
	allowsText         bool
}

var executableElements = []string{"raise", "assign", "if", "send", "cancel", "log"}

var schemas = map[string]elementSchema{
	"scxml": {
		optional: []string{"initial", "name", "version", "datamodel", "binding"},
		children: []string{"state", "parallel", "final", "datamodel"},
	},
	"state": {
		optional: []string{"id", "initial"},
		children: []string{"state", "parallel", "final", "history", "initial", "transition", "onentry", "onexit", "datamodel"},
	},
	"parallel": {
		optional: []string{"id"},
		children: []string{"state", "parallel", "history", "transition", "onentry", "onexit", "datamodel"},
	},
	"final":      {optional: []string{"id"}, children: []string{"onentry", "onexit"}},
	"history":    {optional: []string{"id", "type"}, children: []string{"transition"}},
	"initial":    {optional: []string{"id"}, children: []string{"transition"}},
	"transition": {optional: []string{"event", "cond", "target", "type"}, children: executableElements},
	"onentry":    {children: executableElements},
	"onexit":     {children: executableElements},
	"datamodel":  {children: []string{"data"}},
	"data":       {required: []string{"id"}, optional: []string{"expr"}, allowsText: true},
	"assign":     {required: []string{"location"}, optional: []string{"expr"}, allowsText: true},
	"raise":      {required: []string{"event"}},
	"if":         {required: []string{"cond"}, children: append([]string{"elseif", "else"}, executableElements...)},
	"elseif":     {required: []string{"cond"}},
	"else":       {},
	"send":       {required: []string{"event"}, optional: []string{"id", "delay", "delayexpr", "target", "type"}},
	"cancel":     {required: []string{"sendid"}},
	"log":        {optional: []string{"label", "expr"}},
}

// attributeValues has the values of each enumerated attribute, by element and attribute name.
var attributeValues = map[[2]string][]string{
	{"scxml", "version"}:   {"1.0"},
	{"scxml", "datamodel"}: {"ecmascript", "null"},
	{"scxml", "binding"}:   {"early", "late"},
	{"history", "type"}:    {"shallow", "deep"},
	{"transition", "type"}: {"external", "internal"},
	{"send", "target"}:     {"#_internal"},
	{"send", "type"}:       {"scxml", "http://www.w3.org/TR/scxml/#SCXMLEventProcessor"},
}

// replacements has what a spec uses in place of an unsupported element.
var replacements = map[string]string{
	"script":   "an action",
	"foreach":  "an action",
	"invoke":   "a task",
	"donedata": "a var",
	"param":    "an event field",
	"content":  "an event field",
}

// validateElement reports all that schemas does not allow in e and its descendants.
func (c *converter) validateElement(e *element) {
	schema, errorCount := schemas[e.name], len(c.errors)
	for _, name := range slices.Sorted(maps.Keys(e.attributes)) {
		values := attributeValues[[2]string{e.name, name}]
		if !slices.Contains(schema.required, name) && !slices.Contains(schema.optional, name) {
			c.errorf(e, "attribute %s is not supported", quote(name))
		} else if values != nil && !slices.Contains(values, e.getAttribute(name)) {
			c.errorf(e, "%s %s is not supported, expected `%s`", name, quote(e.attributes[name]), strings.Join(values, "` or `"))
		}
	}
	for _, name := range schema.required {
		// An unsupported attribute, such as eventexpr, may stand for the missing one.
		if e.getAttribute(name) == "" && len(c.errors) == errorCount {
			c.errorf(e, "attribute `%s` is missing or empty", name)
		}
	}
	if e.text = bytes.TrimSpace(e.text); len(e.text) > 0 && !schema.allowsText {
		c.errorf(e, "unexpected text %s", quote(string(e.text)))
	}
	for _, child := range e.children {
		_, isKnown := schemas[child.name]
		switch {
		case slices.Contains(schema.children, child.name):
			c.validateElement(child)
		case isKnown:
			c.errorf(child, "not allowed in <%s>", e.name)
		case replacements[child.name] != "":
			c.errorf(child, "not supported; remove it, and add %s to the imported spec", replacements[child.name])
		default:
			c.errorf(child, "not supported")
		}
	}
}
