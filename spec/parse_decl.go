package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

func (p *parser) declareEnums(n *node) {
	for _, e := range p.listEntries(n, "`enums`") {
		p.checkName(e.key, "enum", "bool", "int")
		enum, list := &Enum{Name: e.key.text, Pos: e.key.pos}, e.value
		if list.kind == mapNode {
			keys := p.readKeys(list, "an enum", "values", "doc")
			enum.Doc, list = p.readDoc(keys["doc"]), keys["values"]
		}
		if list == nil {
			p.errorf(e.key.pos, "enum %s has no `values`", quoteText(enum.Name))
		} else if p.expectKind(list, listNode, "an enum") {
			p.addEnum(enum, list, true)
		}
		p.enums[enum.Name] = enum
	}
}

// addEnum reads the enum's values. One that equals an earlier enum is listed
// only if it has a name of its own.
func (p *parser) addEnum(enum *Enum, list *node, named bool) {
	if len(list.items) == 0 {
		p.errorf(list.pos, "an enum needs at least one value")
	}
	var values []*node
	enum.indexes = map[string]int{}
	for _, item := range list.items {
		switch {
		case !p.expectKind(item, scalarNode, "an enum's value"):
		case enum.findIndex(item.text) >= 0:
			p.errorf(item.pos, "repeated enum value %s", quoteText(item.text))
		default:
			enum.indexes[item.text] = len(enum.Values)
			values = append(values, item)
			enum.Values, enum.ValuesPos = append(enum.Values, item.text), append(enum.ValuesPos, item.pos)
		}
	}
	key := strings.Join(enum.Values, " ")
	enum.SameAs = p.enumsByValues[key]
	if named || enum.SameAs == nil {
		p.Enums = append(p.Enums, enum)
	}
	if enum.SameAs == nil {
		p.enumsByValues[key] = enum
		for _, value := range values {
			p.declareCondition(value, symbol{kind: enumValue, enums: []*Enum{enum}})
		}
	}
}

func (p *parser) declareValues(n *node, role Role, owner string) []*Decl {
	var decls []*Decl
	for _, e := range p.listEntries(n, "the "+role.String()+"s") {
		d := &Decl{Name: e.key.text, Pos: e.key.pos, Role: role, Owner: owner, Slot: len(p.Decls)}
		if owner == "" {
			p.declareCondition(e.key, symbol{kind: role.String(), decl: d})
		} else {
			p.checkName(e.key, role.String())
		}
		p.readDecl(d, e.value)
		decls, p.Decls = append(decls, d), append(p.Decls, d)
	}
	return decls
}

func (p *parser) readDecl(d *Decl, n *node) {
	keys := map[string]*node{"type": n}
	if n.kind == mapNode {
		known := []string{"type", "default", "check", "doc"}
		switch d.Role {
		case Param:
			known = append(known, "persist", "renamed-from")
		case Var:
			known = append(known, "renamed-from")
		}
		keys = p.readKeys(n, "a declaration", known...)
	}
	if persist := keys["persist"]; persist != nil {
		d.Persistent, _ = p.readBool(persist, "`persist`")
	}
	d.FormerNames = p.readFormerNames(keys["renamed-from"], d.Role.String())
	d.Doc = p.readDoc(keys["doc"])
	if d.Type = p.readType(d, keys["type"]); d.Type.Kind == invalid {
		return
	}
	d.Default = d.Type.Range.Lo
	if check := keys["check"]; check != nil {
		p.readCheck(d, check)
	}
	defaultNode := keys["default"]
	if defaultNode != nil && (!p.expectKind(defaultNode, scalarNode, "`default`") || !p.readConstant(d, defaultNode, "default")) {
		return
	}
	switch {
	case d.Check == nil || d.Check.Contains(d.Default):
	case defaultNode != nil:
		p.errorf(defaultNode.pos, "default %d is outside the check range %s", d.Default, d.Check)
	case d.Role == Param || d.Role == Var:
		p.errorf(d.Pos, "%s %s starts as %d, outside its check range %s", d.Role, quoteText(d.Name), d.Default, d.Check).
			SetHintf("give it a `default` in that range")
	default:
		d.Default = d.Check.Lo
	}
}

func (p *parser) readType(d *Decl, n *node) Type {
	switch {
	case n == nil || n.null && p.enums[n.text] == nil:
		p.errorf(d.Pos, "%s %s has no type", d.Role, quoteText(d.Name)).SetHintf("write `bool`, `int`, a range such as `0..3`, a list of names, or a Go type")
		return Type{}
	case n.kind == listNode:
		enum := &Enum{Name: strings.ReplaceAll(d.GetFullName(), ".", "-"), Pos: d.Pos}
		p.addEnum(enum, n, false)
		return getEnumType(enum)
	case !p.expectKind(n, scalarNode, "a type"):
		return Type{}
	}
	switch text := strings.TrimSpace(n.text); {
	case text == "bool":
		return boolType
	case text == "int":
		return intType
	case p.enums[text] != nil:
		return getEnumType(p.enums[text])
	case text != "" && (text[0] == '-' || unicode.IsDigit(rune(text[0]))):
		if r, ok := p.readRange(n); ok {
			return Type{Kind: RangeKind, Range: r}
		}
		return Type{}
	default:
		return p.readGoType(n, text)
	}
}

func getEnumType(enum *Enum) Type {
	if len(enum.Values) == 0 {
		return Type{}
	}
	return enum.toType()
}

var foreignTypeNames = map[string]string{
	"boolean": "bool", "integer": "int", "number": "int", "str": "string", "float": "float64", "duration": "time.Duration",
}

func (p *parser) readGoType(n *node, text string) Type {
	if len(text) > MaxTokens {
		p.errorf(n.pos, "a Go type may have at most %d characters", MaxTokens)
		return Type{}
	}
	goType, err := parseGoType(text)
	if err == nil && (goType.Text == "bool" || goType.Text == "int") {
		err = errNotAType
	}
	// A bare name may be a type of the user's package, unless it looks like a typo.
	if err != nil || slices.Equal(goType.Local, []string{text}) && unicode.IsLower([]rune(text)[0]) {
		hint := SuggestName(text, slices.AppendSeq([]string{"bool", "int", "string", "error"}, maps.Keys(p.enums)))
		if goName, ok := foreignTypeNames[text]; ok {
			hint = "did you mean `" + goName + "`?"
		}
		if hint == "" && err != nil {
			hint = err.Error()
		}
		if hint != "" {
			p.errorf(n.pos, "unknown type %s", quoteText(text)).Hint = hint
			return Type{}
		}
	}
	return Type{Kind: OpaqueKind, Go: goType}
}

func (p *parser) readRange(n *node) (Range, bool) {
	loText, hiText, _ := strings.Cut(n.text, "..")
	lo, loErr := strconv.ParseFloat(strings.TrimSpace(loText), 64)
	hi, hiErr := strconv.ParseFloat(strings.TrimSpace(hiText), 64)
	if n.kind != scalarNode || loErr != nil || hiErr != nil {
		if n.kind != invalidNode {
			p.errorf(n.pos, "expected a range").SetHintf("write it as LO..HI, such as `0..3`")
		}
		return Range{}, false
	}
	if lo > hi {
		p.errorf(n.pos, "range %s is empty", quoteText(n.text)).SetHintf("write the lower bound first")
		return Range{}, false
	}
	first, firstOK := p.readInteger(strings.TrimSpace(loText), n.pos)
	last, lastOK := p.readInteger(strings.TrimSpace(hiText), n.pos)
	return Range{first, last}, firstOK && lastOK
}

func (p *parser) readInteger(text string, pos Pos) (int, bool) {
	n, err := strconv.ParseInt(text, 10, 0)
	switch {
	case n > MaxInt || n < -MaxInt:
		p.errorf(pos, "%s is too large", quoteText(text)).SetHintf("integers in a spec lie within ±2^53")
	case err != nil:
		p.errorf(pos, "%s is not an integer", quoteText(text))
	default:
		return int(n), true
	}
	return 0, false
}

func (p *parser) readCheck(d *Decl, n *node) {
	if !d.Type.IsNumber() {
		p.errorf(n.pos, "only an int or a range can have a `check` range, and %s is %s", quoteText(d.Name), d.Type)
		return
	}
	switch r, ok := p.readRange(n); {
	case !ok:
		d.Type = Type{}
	case d.Type.Kind == RangeKind && !d.Type.Range.Covers(r):
		p.errorf(n.pos, "check range %s is not within the type %s", r, d.Type)
	default:
		d.Check = &r
	}
}

// readConstant sets the default of d. Errors call n by the given noun.
func (p *parser) readConstant(d *Decl, n *node, noun string) bool {
	ok := true
	switch t := d.Type; {
	case t.Kind == invalid:
	case t.Kind == BoolKind:
		var value bool
		value, ok = p.readBool(n, "a bool's "+noun)
		d.Default = boolToInt(value)
	case t.Kind == EnumKind:
		if d.Default = t.Enum.findIndex(n.text); d.Default < 0 {
			p.errorf(n.pos, "%s %s is not one of %s", noun, quoteText(n.text), t).Hint = SuggestName(n.text, t.Enum.Values)
			return false
		}
	case t.IsNumber():
		if d.Default, ok = p.readInteger(n.text, n.pos); ok && !t.AllowsValue(d.Default) {
			p.errorf(n.pos, "%s %d is outside the type %s", noun, d.Default, t)
			return false
		}
	case n.null:
	case t.Go.Text == "string":
		d.DefaultText = n.text
	case t.Go.Text == "time.Duration":
		d.Default = int(p.readDuration(n))
	default:
		p.errorf(n.pos, "type %s cannot have a %s", quoteText(t.Go.Text), noun).SetHintf("of other Go types, only string and time.Duration can")
	}
	return ok
}

func (p *parser) readBool(n *node, what string) (value, ok bool) {
	if !p.expectKind(n, scalarNode, what) {
		return false, false
	}
	value, ok = strings.EqualFold(n.text, "true"), strings.EqualFold(n.text, "false")
	if !value && !ok {
		p.errorf(n.pos, "%s must be `true` or `false`, not %s", what, quoteText(n.text))
	}
	return value, value || ok
}

func (p *parser) readDuration(n *node) time.Duration {
	if !p.expectKind(n, scalarNode, "a duration") {
		return 0
	}
	d, err := parseDuration(n.text)
	if err != nil || d < 0 {
		p.errorf(n.pos, "%s is not a duration", quoteText(n.text)).SetHintf("write a number and a unit, such as `250ms`, `5s`, `1h30m` or `7d`")
	}
	return d
}

// parseDuration is [time.ParseDuration] with a leading number of days allowed.
func parseDuration(text string) (time.Duration, error) {
	days, remainder, hasDays := strings.Cut(text, "d")
	if !hasDays || strings.Trim(days, "0123456789.") != "" || strings.ContainsAny(remainder, "+-") {
		return time.ParseDuration(text)
	}
	// Summing in ParseDuration keeps its rounding and its overflow check.
	return time.ParseDuration(strings.Repeat(days+"h", 24) + remainder)
}

// FormatDuration returns d as a spec writes it: 1m for 1m0s, 1h for 1h0m0s, and 2d for 48h0m0s.
func FormatDuration(d time.Duration) string {
	if d > 24*time.Hour && d%(24*time.Hour) == 0 {
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
	text := d.String()
	for _, unit := range []time.Duration{time.Minute, time.Hour} {
		if d != 0 && d%unit == 0 {
			text = text[:len(text)-len("0s")]
		}
	}
	return text
}

func (p *parser) addEvent(key *node, kind string) *Event {
	event := &Event{Name: key.text, Pos: key.pos, Index: len(p.Events) + len(p.Timers)}
	if event.Index == MaxNames {
		p.fatalf(key.pos, "the spec has more than %d events and timers", MaxNames)
	}
	p.declareObservable(key, symbol{kind: kind, event: event})
	p.events[event.Name] = event
	return event
}

func (p *parser) declareEvents(n *node) {
	for _, e := range p.listEntries(n, "`events`") {
		event := p.addEvent(e.key, "event")
		p.Events = append(p.Events, event)
		keys := p.readKeys(e.value, "an event", "arrives", "fair", "check", "internal", "with", "doc")
		event.Doc = p.readDoc(keys["doc"])
		if internal := keys["internal"]; internal != nil {
			event.Internal, _ = p.readBool(internal, "`internal`")
		}
		for _, key := range []string{"arrives", "fair", "check"} {
			if event.Internal && keys[key] != nil {
				p.errorf(keys[key].pos, "internal event %s cannot have `%s`", quoteText(event.Name), key).SetHintf("only the machine raises it")
			}
		}
		event.Fields = p.declareValues(keys["with"], Field, event.Name)
		p.pending = append(p.pending, func() {
			event.Arrives = p.readCondition(keys["arrives"], "`arrives`", event)
			event.Fair = p.readCondition(keys["fair"], "`fair`", event)
			event.Check = p.readCondition(keys["check"], "`check`", event)
		})
	}
}

func (p *parser) declareTimers(n *node) {
	for _, e := range p.listEntries(n, "`timers`") {
		timer := p.addEvent(e.key, "timer")
		timer.Timer = true
		p.Timers = append(p.Timers, timer)
		duration := e.value
		if duration.kind == mapNode {
			keys := p.readKeys(duration, "a timer", "default", "renamed-from", "doc")
			timer.FormerNames = p.readFormerNames(keys["renamed-from"], "timer")
			timer.Doc, duration = p.readDoc(keys["doc"]), keys["default"]
		}
		if duration == nil || duration.null {
			p.errorf(e.key.pos, "timer %s has no default duration", quoteText(timer.Name)).SetHintf("write one, such as `5s`")
		} else {
			timer.Duration = p.readDuration(duration)
		}
	}
}

func (p *parser) declareActions(n *node) {
	for _, e := range p.listEntries(n, "`actions`") {
		action := &Action{Name: e.key.text, Pos: e.key.pos, Index: len(p.Actions)}
		p.declareObservable(e.key, symbol{kind: "action", action: action})
		p.Actions = append(p.Actions, action)
		keys := p.readKeys(e.value, "an action", "with", "doc")
		action.Doc = p.readDoc(keys["doc"])
		action.Args = p.declareValues(keys["with"], Argument, action.Name)
	}
}
