package spectest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

type typeKind uint8

const (
	boolKind   typeKind = iota
	numberKind          // a range, or an int with a check range
	enumKind
	uncheckedIntKind // an int without a check range, which no condition may read
	stringKind
)

type valueType struct {
	kind          typeKind
	source        string
	hasCheckRange bool       // the domain is a check range
	domain        spec.Range // of a number
	names         []string   // of an enum
}

// A value is a param, var, field or argument.
type value struct {
	name string
	valueType
}

func newEnumType(names ...string) valueType {
	return valueType{kind: enumKind, source: "[" + strings.Join(names, ", ") + "]", names: names}
}

// commonTypes has the more useful types more than once.
var commonTypes = []valueType{
	{kind: boolKind, source: "bool"},
	{kind: boolKind, source: "bool"},
	{kind: boolKind, source: "bool"},
	{kind: numberKind, source: "0..2", domain: spec.Range{Lo: 0, Hi: 2}},
	{kind: numberKind, source: "0..2", domain: spec.Range{Lo: 0, Hi: 2}},
	{kind: numberKind, source: "-1..1", domain: spec.Range{Lo: -1, Hi: 1}},
	{kind: numberKind, source: "-3..-2", domain: spec.Range{Lo: -3, Hi: -2}},
	{kind: numberKind, source: "1..9", hasCheckRange: true, domain: spec.Range{Lo: 1, Hi: 2}},
	{kind: numberKind, source: "int", hasCheckRange: true, domain: spec.Range{Lo: 0, Hi: 2}},
	{kind: numberKind, source: "int", hasCheckRange: true, domain: spec.Range{Lo: -1, Hi: 0}},
	newEnumType("red", "green"),
	newEnumType("green", "amber", "red"),
	newEnumType("fast", "slow"),
	{kind: uncheckedIntKind, source: "int"},
	{kind: stringKind, source: "string"},
}

func (g *specGenerator) writeEnums() {
	g.types = commonTypes
	if g.drawOneIn(2) {
		named := newEnumType("fast", "slow")
		g.writeLine(0, "enums:")
		g.writeLine(1, pickItem(g.randomSource, "pace: %s", "pace: {values: %s, doc: How quickly it goes.}"), named.source)
		named.source = "pace"
		g.types = slices.Concat(g.types, []valueType{named, named, named})
	}
}

// generateDecls returns values with the given names, and a mapping entry for each.
func (g *specGenerator) generateDecls(names []string, oftenDefault bool) (values []value, declarations []string) {
	defaultOneIn := 8
	if oftenDefault {
		defaultOneIn = 3
	}
	for _, name := range names {
		t := pickItem(g.randomSource, g.types...)
		check, declaration := "", t.source
		if t.hasCheckRange {
			check = "check: " + t.domain.String()
		}
		defaultEntry, doc := g.generateOptionalEntry(defaultOneIn, "default", func() string { return g.generateLiteral(t) }), g.generateDoc()
		if check+defaultEntry+doc != "" {
			declaration = formatFlowMapping("type: "+t.source, defaultEntry, check, doc)
		}
		values, declarations = append(values, value{name, t}), append(declarations, name+": "+declaration)
	}
	return values, declarations
}

func (g *specGenerator) generateLiteral(t valueType) string {
	switch t.kind {
	case boolKind:
		return pickItem(g.randomSource, "false", "true")
	case numberKind:
		return strconv.Itoa(g.drawInRange(t.domain.Lo, t.domain.Hi))
	case enumKind:
		return pickItem(g.randomSource, t.names...)
	case uncheckedIntKind:
		return pickItem(g.randomSource, "0", "7", "-40")
	default:
		return fmt.Sprintf("%q", pickItem(g.randomSource, "plain", `a "quoted" \ one`))
	}
}

// canAssign reports whether every value of v is assignable to t.
func (t valueType) canAssign(v value) bool {
	if t.kind == uncheckedIntKind && v.kind == numberKind {
		return true
	}
	return t.kind == v.kind && t.domain.Covers(v.domain) && slices.Equal(t.names, v.names)
}

func (v value) isNumber() bool { return v.kind == numberKind }

func (v value) isTestable() bool { return v.kind != uncheckedIntKind && v.kind != stringKind }
