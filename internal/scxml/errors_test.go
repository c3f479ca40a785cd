package scxml

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

// wrapBody returns a document that has the integer n and the boolean b, with body from line 2.
func wrapBody(body string) string {
	return `<scxml><datamodel><data id="n" expr="0"/><data id="b" expr="true"/></datamodel>` + "\n" + body + "</scxml>"
}

func assertImportError(t *testing.T, document, expected string) {
	t.Helper()
	_, err := Import("f", strings.NewReader(document), nil)
	if list, _ := errors.AsType[spec.ErrorList](err); len(list) == 0 || !strings.Contains(list[0].Error(), expected) {
		t.Errorf("%.300s\nerror: %.500v\nexpected: %s", document, err, expected)
	}
}

func TestMalformedFiles(t *testing.T) {
	for document, expected := range map[string]string{
		"":                              "f:1:1: the file has no <scxml> element",
		"machine: yaml":                 "f:1:1: malformed XML: text `machine: yaml` is outside",
		"<html/>":                       "f:1:1: <html>: expected the root element <scxml>",
		`<scxml xmlns="urn:x"/>`:        "<{urn:x}scxml>: expected the root element",
		"<scxml/>":                      "<scxml>: the document has no states",
		"<scxml/><scxml/>":              "f:1:9: <scxml>: the file has a second root",
		"<scxml>\n<state>":              "f:2:8: malformed XML: unexpected EOF",
		"<scxml>\n<state></scxml>":      "f:2:16: malformed XML: element <state> closed by </scxml>",
		"<scxml name='\xff'/>":          "malformed XML: invalid UTF-8",
		`<scxml name="&a;"/>`:           "invalid character entity &a;",
		`<scxml name="a" name="b"/>`:    "attribute `name` is repeated",
		`<scxml datamodel="xpath"/>`:    "datamodel `xpath` is not supported, expected `ecmascript` or `null`",
		`<?xml encoding="x"?><scxml/>`:  "unknown encoding `x`",
		`<!DOCTYPE s [<!ENTITY a "">]>`: "f:1:1: <!DOCTYPE>: entity and other markup declarations",
		`<scxml binding="late"><state><datamodel/></state></scxml>`: "f:1:30: <datamodel>: late binding",
	} {
		assertImportError(t, document, expected)
	}
}

func TestUnsupportedStructure(t *testing.T) {
	for _, test := range [][2]string{
		{`<state id="é"><invoke/></state>`, "f:2:15: <invoke>: not supported; remove it, and add a task"},
		{`<script>n++</script>`, "f:2:1: <script>: not supported"},
		{`<final><donedata/></final>`, "<donedata>: not supported"},
		{`<state><x:y xmlns:x="urn:x"/></state>`, "<{urn:x}y>: not supported"},
		{`<state src="x"/>`, "<state>: attribute `src` is not supported"},
		{`<state>text</state>`, "unexpected text `text`"},
		{`<parallel><final/></parallel>`, "f:2:11: <final>: not allowed in <parallel>"},
		{`<parallel><parallel/></parallel>`, "a region that is parallel needs a child"},
		{`<state id="a"/><state id="a"/>`, "f:2:16: <state>: id `a` is already declared on line 2"},
		{`<state id="a b"/>`, "has a space"},
		{`<state initial="a"/>`, "no child states"},
		{`<state id="a" initial="a"><state/></state>`, "initial `a` is not inside state `a`"},
		{`<state initial="a"><initial/><state id="a"/></state>`, "already has an initial state"},
		{`<state><initial/><state/></state>`, "it has 0 transitions, expected 1"},
		{`<state><initial><transition event="e" target="a"/></initial><state id="a"/></state>`, "no `event` or `cond`"},
		{`<state><transition/></state>`, "expected an `event`, a `cond` or a `target`"},
		{`<state><transition target="x"/></state>`, "target names the unknown state `x`"},
		{`<state id="a"><transition event="e" target="a c"/></state><state id="c"/>`, "f:2:15: <transition>: the spec would be invalid: targets `a` and `c` are not in different regions"},
		{`<state><history id="h"/></state>`, "f:2:8: <history>: the spec would be invalid"},
		{`<state><transition event="*"/></state>`, "matches no event; name the events with --event"},
		{`<state><transition event="a*"/></state>`, "event name `a*` is invalid"},
		{`<state id="a"><transition event="done.state.a"/></state>`, "matches no state that can complete"},
		{`<state><history><transition target="a"><raise event="e"/></transition></history><state id="a"/></state>`, "<raise>: a spec runs no statements for the default"},
		{`<state><transition target="a"/></state><state id="p"><initial><transition target="a"><raise event="e"/></transition></initial><state id="a"/></state>`, "enters state `p` without its <initial>"},
		{`<state><history id="h" type="deep"/><state id="a"><onexit><raise event="x"/></onexit><state><transition event="e" target="h"/></state></state></state>`, "whether it exits state `a` depends"},
		{`<datamodel><data id="u"/></datamodel><state><transition cond="u == 0"/></state>`, "`u` may be undefined here"},
		{`<datamodel><data id="u"/></datamodel><state><transition event="e" target="a"><if cond="b"><assign location="u" expr="1"/></if></transition></state><state id="a"><onexit><assign location="n" expr="u"/></onexit></state>`, "<assign>: `u` may be undefined"},
		{`<datamodel><data id="s" expr="'text'"/></datamodel><state/>`, "`'text'` is not supported here"},
		{`<datamodel><data id="s">n</data></datamodel><state/>`, "text `n` is not an integer or a boolean"},
		{`<datamodel><data id="s" expr="In('a')"/></datamodel><state id="a"/>`, "is not a constant"},
		{`<state><onentry><if cond="b"><assign location="n" expr="1"/></if></onentry></state>`, "f:2:30: <assign>: a spec has no conditional statement"},
		{`<state><onexit><if cond="b"><assign location="b" expr="false"/></if></onexit></state>`, "booleans that it does not test"},
		{`<state><onentry><assign location="b" expr="In('a')"/></onentry><state id="a"/></state>`, "In(`a`) tests a state that comes after"},
		{`<state id="a"><onexit><assign location="n" expr="1"/></onexit><transition event="e" target="a"><if cond="n"><raise event="x"/></if></transition></state>`, "cond depends on `n`"},
		{`<parallel><state><transition event="e"><assign location="n" expr="1"/></transition></state><state><transition event="e"><if cond="n"><raise event="x"/></if></transition></state></parallel>`, "cond depends on `n`"},
		{`<state id="a"><onentry><send event="t" delay="1s"/></onentry><transition event="e" target="a"/></state>`, "f:2:24: <send>: event `t` would still be sent after the transition on line 2"},
		{`<state id="a"><onentry><send event="t" delay="1s"/><send event="t" delay="2s"/></onentry><transition event="t" target="a"/></state>`, "would still be sent"},
		{`<state><onentry><send id="i" event="t" delay="1s"/></onentry><state><onentry><send id="i" event="u" delay="1s"/></onentry></state></state>`, "another <send> that can be pending"},
		{`<state><onentry><send event="t" delay="0s"/></onentry></state>`, "delay `0s` is not a positive duration"},
		{`<state><onentry><send event="t" delayexpr="n"/></onentry></state>`, "only as a string literal"},
		{`<final><onentry><send event="t" delay="1s"/></onentry></final>`, "a final state cannot have a timer"},
	} {
		assertImportError(t, wrapBody(test[0]), test[1])
	}
}

func TestUnsupportedContent(t *testing.T) {
	for _, test := range [][2]string{
		{`<raise/>`, "attribute `event` is missing"},
		{`<raise event="done.state.a"/>`, "is reserved for the completion"},
		{`<send event="x"/>`, "no external queue"},
		{`<send eventexpr="x"/>`, "attribute `eventexpr` is not supported"},
		{`<send event="x" target="#_parent"/>`, "target `#_parent` is not supported"},
		{`<send event="x" delay="1s"/>`, "only directly in <onentry>"},
		{`<cancel sendid="x"/>`, "only in the <onexit>"},
		{`<log expr="n++"/>`, "changes data"},
		{`<if cond="b"><else/><else/></if>`, "it follows the <else>"},
		{`<assign location="x" expr="1"/>`, "location `x` is not declared"},
		{`<assign location="n" expr="b"/>`, "the value is a boolean, but `n` is an integer"},
		{`<assign location="n" expr="n || 1"/>`, "supported only in a condition"},
		{`<assign location="n" expr="n * 2"/>`, "`*` is not supported here"},
		{`<assign location="n" expr="1.5"/>`, "`1.5` is not supported here"},
		{`<assign location="n" expr="010"/>`, "`010` is not supported here"},
		{`<assign location="n" expr="n--1"/>`, "`--` is not supported here"},
		{`<assign location="n" expr="n + b"/>`, "`+` is not supported on an integer and a boolean"},
		{`<assign location="n" expr="(n"/>`, "unexpected end"},
		{`<assign location="n" expr="9007199254740993"/>`, "greater than 2^53"},
		{`<assign location="n" expr="_event.data"/>`, "`_event` is not supported here"},
		{`<assign location="n" expr="m"/>`, "`m` is not declared"},
		{`<assign location="b" expr="In('x')"/>`, "`x` is not a state"},
	} {
		assertImportError(t, wrapBody(`<state><transition event="e">`+test[0]+`</transition></state>`), test[1])
	}
}

// repeatFormat formats each index below count, and joins the results.
func repeatFormat(format string, count int) string {
	var text strings.Builder
	for index := range count {
		fmt.Fprintf(&text, format, index)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	wrapContent := func(content string) string {
		return `<state><transition event="e">` + content + `</transition></state>`
	}
	const conditional = `<if cond="n"><raise event="x"/></if>`
	for _, test := range [][2]string{
		{strings.Repeat(" ", spec.MaxFileSize), "larger than 8 MiB"},
		{strings.Repeat("<state>", 100_000), "nested more than 120 deep"},
		{strings.Repeat("<state/>", spec.MaxNames+1), "more than 50000 states"},
		{`<state><transition cond="` + strings.Repeat("(", 100_000) + `"/></state>`, "more than 1000 tokens"},
		{wrapContent(strings.Repeat(conditional, 100)), "more than 256 branches"},
		{wrapContent(strings.Repeat(`<assign location="n" expr="n + n"/>`, 100) + conditional), "more than 1000 operators"},
		{wrapContent(strings.Repeat(conditional, 6) + strings.Repeat(`<raise event="x"/>`, 10_000)), "more than 500000 statements"},
		{repeatFormat(`<state><transition event="e%d *"/></state>`, 1000), "expand to more than 500000"},
		{"<datamodel>" + repeatFormat(`<data id="u%d"/>`, 65) + "</datamodel><state/>", "more than 64 variables have no value"},
	} {
		assertImportError(t, wrapBody(test[0]), test[1])
	}
	const depth = maxDepth - 3
	deepest := strings.Repeat("<state>", depth) + `<transition event="e" cond="b"><raise event="e"/></transition>` + strings.Repeat("</state>", depth)
	_, err := Import("f", strings.NewReader(wrapBody(deepest)), nil)
	requireNoError(t, err)
}
