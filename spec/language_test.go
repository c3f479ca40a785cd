package spec_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/spec"
)

func TestWorkedExamplesLoad(t *testing.T) {
	for _, path := range slices.Concat(globFiles(t, "../testdata/specs/*.yaml"), globFiles(t, "../machine/*/*.yaml")) {
		if s, err := spec.Load(path); err != nil {
			t.Error(err)
		} else if filepath.Clean(s.Pos.File) != path {
			t.Errorf("positions in %s name %s", path, s.Pos.File)
		}
	}
}

func TestDocsAreKept(t *testing.T) {
	s := parseSpec(t, `
machine: m
doc: |
  machine
enums: {e: {values: [x], doc: enum}}
params: {p: {type: e, doc: param}}
vars: {v: {type: int, doc: var}}
timers: {t: {default: 1s, doc: timer}}
events: {e: {doc: event, with: {f: {type: int, doc: field}}}}
actions: {a: {doc: action, with: {g: {type: int, doc: argument}}}}
initial: s
states: {s: {doc: state (sad, on: {e: {doc: transition}}}}`)
	actual := []string{
		s.Doc, s.Enums[0].Doc, s.Params[0].Doc, s.Vars[0].Doc, s.Timers[0].Doc, s.Events[0].Doc,
		s.Events[0].Fields[0].Doc, s.Actions[0].Doc, s.Actions[0].Args[0].Doc, s.States[0].Doc, s.Rules[0].Doc,
	}
	if expected := "machine,enum,param,var,timer,event,field,action,argument,state (sad,transition"; strings.Join(actual, ",") != expected {
		t.Errorf("got %q, expected %s", actual, expected)
	}
}

func TestNames(t *testing.T) {
	// Each name is a state and an event at once, since their name spaces differ.
	const text = `
machine: NAME
events:
  NAME:
initial: NAME
states:
  NAME:
    on:
      NAME: NAME
    always:
      if: not NAME
      to: NAME
properties:
  NAME: NAME while NAME leads to enter NAME`
	for _, name := range strings.Fields("exited-draining SYN-SENT a_1 größe 停止 on off no yes y null Null True to most once times inf e1 func") {
		s := parseSpec(t, strings.ReplaceAll(text, "NAME", name))
		if state := s.FindState(name); s.Name != name || state == nil || s.Rules[0].To[0] != state || s.Rules[0].Event != s.FindEvent(name) {
			t.Errorf("%s does not name the machine, the state and the event", name)
		}
	}
	for _, name := range strings.Fields("not and or true false ignore event while before after per at leads within 1st _a -a a.b") {
		_ = parseErrors(t, "m.yaml", "machine: m"+oneState+"vars: {"+name+": bool}")
		_ = parseErrors(t, "m.yaml", "machine: m"+oneState+"actions: {"+name+": }")
	}
	for _, name := range strings.Fields("always never reachable enter leave") {
		parseSpec(t, "machine: m"+oneState+"vars: {"+name+": bool}\nproperties: {p: always "+name+"}")
		_ = parseErrors(t, "m.yaml", "machine: m"+oneState+"timers: {"+name+": 1s}")
	}
}

func TestDeclarations(t *testing.T) {
	for _, test := range []struct{ written, typ, initial, checkRange string }{
		{"bool", "bool", "false", "0..1"},
		{"{type: bool, default: true}", "bool", "true", "0..1"},
		{"2..5", "2..5", "2", "2..5"},
		{"-3..-1", "-3..-1", "-3", "-3..-1"},
		{"{type: 0..1000, default: 2, check: 1..3}", "0..1000", "2", "1..3"},
		{"[no, yes, null]", "[no, yes, null]", "no", "0..2"},
		{"{type: [no, null], default: null}", "[no, null]", "null", "0..1"},
		{"{type: outcome, default: crashed}", "[clean, crashed]", "crashed", "0..1"},
		{"int", "int", "0", ""},
		{"{type: int, default: -1, check: -1..1}", "int", "-1", "-1..1"},
		{"{type: string, default: 010}", "string", "010", ""},
		{"{type: time.Duration, default: 2us}", "time.Duration", "2000", ""},
		{"error", "error", "0", ""},
		{`"*os/exec.Cmd"`, "*os/exec.Cmd", "0", ""},
		{`"map[ string ] []gopkg.in/yaml.v3.Node"`, "map[string][]gopkg.in/yaml.v3.Node", "0", ""},
		{`"func(a, b int) (err error)"`, "func(int, int) error", "0", ""},
		{"Request", "Request", "0", ""},
	} {
		d := parseSpec(t, "machine: m"+oneState+"enums: {outcome: [clean, crashed]}\nvars:\n  v: "+test.written).Vars[0]
		actual := test
		actual.typ, actual.initial, actual.checkRange = d.Type.String(), cmp.Or(d.DefaultText, d.Type.DecodeValue(d.Default).String()), ""
		if domain, ok := d.GetDomain(); ok {
			actual.checkRange = domain.String()
		}
		if actual != test {
			t.Errorf("got %+v, expected %+v", actual, test)
		}
	}
}

func TestGoTypesKeepTheirImports(t *testing.T) {
	actual := parseSpec(t, "machine: m"+oneState+`vars: {v: "map[Key]*os/exec.Cmd"}`).Vars[0].Type.Go
	if expected := []spec.GoTypePart{{Text: "map[Key]*"}, {Path: "os/exec", Text: "Cmd"}}; !slices.Equal(actual.Parts, expected) || !slices.Equal(actual.Local, []string{"Key"}) {
		t.Errorf("got %+v", actual)
	}
}

func TestEqualListsAreOneType(t *testing.T) {
	s := parseSpec(t, "machine: m"+oneState+`
enums: {first: [x, y], second: [x, y]}
vars: {a: second, b: [x, y], reversed: [y, x]}`)
	if a, b, reversed := s.Vars[0].Type, s.Vars[1].Type, s.Vars[2].Type; a != b || a.Enum.Name != "first" || reversed == a {
		t.Errorf("got types %+v, %+v and %+v", a, b, reversed)
	}
}

func TestTimerDurations(t *testing.T) {
	s := parseSpec(t, "machine: m"+oneState+"timers: {a: 250ms, b: {default: 1h30m}, c: 0}")
	for i, expected := range []time.Duration{250 * time.Millisecond, 90 * time.Minute, 0} {
		if actual := s.Timers[i].Duration; actual != expected {
			t.Errorf("timer %d lasts %v, expected %v", i, actual, expected)
		}
	}
}

func TestExpressions(t *testing.T) {
	const template = `
machine: m
vars:
  n: {type: 0..9, default: 5}
  n-1: 0..9
  light: [red, green]
  pen: [green, blue, red]
initial: outer
states:
  outer: {initial: inner, states: {inner: , sibling: }}
  other:
properties:
  p: always `
	condition := func(text string) (*spec.Spec, *spec.Expr) {
		s := parseSpec(t, template+text)
		return s, s.Properties[0].Cond
	}
	for text, expected := range map[string]bool{
		"n - 2 - 1 == 2":              true,
		"n - (2 - 1) == 4":            true,
		"n + -1 == 4 and -1 < 0":      true,
		"n-1 == 0":                    true, // a name, not a difference
		"n + 1 > n":                   true,
		"not n == 4":                  true,
		"not false and false":         false,
		"not (false and false)":       true,
		"true or true and false":      true,
		"(true or true) and false":    false,
		"not not true":                true,
		"n <= 5 and n >= 5":           true,
		"n < 5 or n > 5 or n != 5":    false,
		"(n == 5) == inner":           true,
		"light == red":                true,
		"pen == red":                  false,
		"green == pen and red != pen": true,
		"red == blue":                 false,
		"inner and outer":             true,
		"sibling or other":            false,
	} {
		s, e := condition(text)
		leaf := s.FindState("inner")
		if e.Holds(newEnv(s, leaf)) != expected || e.Simplify(leaf).Holds(newEnv(s, leaf)) != expected {
			t.Errorf("%s is not %v", text, expected)
		}
		if s, printed := condition(e.String()); printed.Holds(newEnv(s, s.FindState("inner"))) != expected {
			t.Errorf("%s prints as %s, which is not %v", text, e, expected)
		}
	}
}

func TestStatementForms(t *testing.T) {
	for _, written := range []string{
		"n = 1; ping; send(n, true)",
		`"n=1;;ping();send(n,true);"`,
		"|\n      n = 1\n\n      ping\n      send(n,\n        true)",
		"\n      - n = 1; ping\n      - send(n, true)",
	} {
		s := parseSpec(t, `
machine: m
vars: {n: int}
actions: {ping: , send: {with: {n: int, last: bool}}}
initial: idle
states:
  idle:
    entry: `+written)
		if actual := fmt.Sprint(s.States[0].Entry); actual != "[n = 1 ping send(n, true)]" {
			t.Errorf("%s reads as %s", written, actual)
		}
	}
}

func TestEventConditions(t *testing.T) {
	s := parseSpec(t, "machine: m"+oneState+`
events:
  request:
  fact: {arrives: event.ok, fair: idle, check: not event.ok, with: {ok: bool}}`)
	request, fact := s.Events[0], s.Events[1]
	if request.IsFact() || request.Fair != nil || request.Check != nil {
		t.Errorf("the request is %+v", request)
	}
	if actual := fmt.Sprint(fact.IsFact(), fact.Arrives, fact.Fair, fact.Check); actual != "true event.ok idle not event.ok" {
		t.Errorf("the fact is %s", actual)
	}
}

func TestSentences(t *testing.T) {
	const template = "machine: m" + oneState + `
vars: {ok: bool}
timers: {t: 1s, u: 1s}
events: {a: {with: {code: 0..1}}, r: }
actions: {b: {with: {code: int}}}
properties:
  p: `
	for _, test := range []struct {
		sentence string
		form     spec.Form
		parts    string
	}{
		{"always ok or idle", spec.Always, "ok or idle"},
		{"reachable not ok", spec.Reachable, "not ok"},
		{"never b", spec.Never, "B[b]"},
		{"never enter idle or leave idle or t", spec.Never, "B[enter idle leave idle t]"},
		{"a before b", spec.Before, "A[a] B[b]"},
		{"a or u before b per r", spec.Before, "A[a u] B[b] R[r]"},
		{"never b after a while a.code == 0", spec.NeverAfter, "A[a](event.code == 0) B[b]"},
		{"never b while b.code > 1 after a per r while ok", spec.NeverAfter, "A[a] B[b](b.code > 1) R[r](ok)"},
		{"b at most once", spec.AtMost, "A[b] 1"},
		{"b while ok at most 3 times per b", spec.AtMost, "A[b](ok) R[b] 3"},
		{"a or r while ok or idle leads to b", spec.LeadsTo, "A[a r](ok or idle) B[b]"},
		{"a leads to b while ok within t + u", spec.LeadsTo, "A[a] B[b](ok) t u"},
	} {
		s := parseSpec(t, template+test.sentence)
		p := s.Properties[0]
		if actual := formatSentenceParts(s, p); p.Form != test.form || actual != test.parts || p.Sentence != test.sentence {
			t.Errorf("%s: got form %d with %s, expected form %d with %s", test.sentence, p.Form, actual, test.form, test.parts)
		}
	}
}

func formatSentenceParts(s *spec.Spec, p *spec.Property) string {
	var text string
	if p.Cond != nil {
		text = p.Cond.String()
	}
	for i, pattern := range []*spec.Pattern{p.A, p.B, p.Reset} {
		if pattern == nil {
			continue
		}
		text += fmt.Sprintf(" %c[%s]", "ABR"[i], joinMapped(pattern.Any, s.DescribeObservation))
		if pattern.While != nil {
			text += "(" + pattern.While.String() + ")"
		}
	}
	if p.Form == spec.AtMost {
		text += fmt.Sprint(" ", p.Limit)
	}
	return strings.TrimSpace(text + " " + formatEventNames(p.Within))
}

func TestManualExampleLoads(t *testing.T) {
	_, remainder, _ := strings.Cut(readFile(t, "../docs/spec-language.md"), "```yaml\n")
	example, _, _ := strings.Cut(remainder, "```")
	parseSpec(t, example)
}

func TestLookUpVarAndProperty(t *testing.T) {
	s := parseSpec(t, "machine: m"+oneState+`params: {limit: bool}
vars: {left: bool, right: bool}
properties: {one: always left, the other: always right}`)
	if actual := s.FindVar("right"); actual != s.Vars[1] {
		t.Errorf("got the var %v", actual)
	}
	if actual := s.FindProperty("the other"); actual != s.Properties[1] {
		t.Errorf("got the property %v", actual)
	}
	if d, p := s.FindVar("limit"), s.FindProperty("left"); d != nil || p != nil {
		t.Errorf("names of another kind returned %v and %v", d, p)
	}
}
