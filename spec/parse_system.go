package spec

import (
	"fmt"
	"slices"
	"strings"
)

// A systemParser builds a System. Its parser holds the file, the errors and the enums of every group.
type systemParser struct {
	*parser
	system   *System
	loadSpec func(path string) (*Spec, error)
	// groups has nil for a group whose spec has errors.
	groups             map[string]*Group
	observationIndexes map[GroupObservation]int
}

func (p *parser) readSystem(root *node, loadSpec func(path string) (*Spec, error)) *System {
	system := &System{Capacity: DefaultCapacity, source: p.source, instances: map[string]*Instance{}}
	sp := &systemParser{p, system, loadSpec, map[string]*Group{}, map[GroupObservation]int{}}
	top := p.readKeys(root, "a system", "system", "doc", "capacity", "instances", "links", "properties")
	if name := top["system"]; p.expectKind(name, scalarNode, "the system's name") && p.checkWellFormed(name, "system") {
		system.Name, system.Pos = name.text, name.pos
	}
	system.Doc = p.readDoc(top["doc"])
	if n := top["capacity"]; n != nil {
		system.Capacity = p.readCount(n, "`capacity`", MaxCapacity)
	}
	for _, e := range p.listEntries(top["instances"], "`instances`") {
		sp.declareGroup(e)
	}
	if len(sp.groups) == 0 {
		p.errorf(root.pos, "the system has no instances").SetHintf("list them, as in `instances: {worker: {spec: worker.yaml}}`")
	}
	if links := top["links"]; links != nil && !links.null && p.expectKind(links, listNode, "`links`") {
		for _, n := range links.items {
			sp.readLink(n)
		}
	}
	sp.checkTopology()
	for _, e := range p.listEntries(top["properties"], "`properties`") {
		sp.readProperty(e)
	}
	for _, group := range system.Groups {
		sp.addOwnProperties(group)
	}
	return system
}

// readCount reads an integer in 1..limit. It returns 1 after an error.
func (p *parser) readCount(n *node, what string, limit int) int {
	if !p.expectKind(n, scalarNode, what) {
		return 1
	}
	count, ok := p.readInteger(n.text, n.pos)
	if ok && (count < 1 || count > limit) {
		p.errorf(n.pos, "%s is %d, outside 1..%d", what, count, limit)
		return 1
	}
	return max(count, 1)
}

func (p *systemParser) declareGroup(e entry) {
	p.checkName(e.key, "instance", reservedForObservables...)
	if p.groups[e.key.text] = nil; len(p.groups) > MaxGroups {
		p.fatalf(e.key.pos, "`instances` has more than %d entries", MaxGroups)
	}
	keys := map[string]*node{"spec": e.value}
	if e.value.kind != scalarNode {
		keys = p.readKeys(e.value, "an instance", "spec", "count", "params", "doc")
	}
	group := &Group{Name: e.key.text, Doc: p.readDoc(keys["doc"]), Pos: e.key.pos, Index: len(p.system.Groups), HasCount: keys["count"] != nil}
	count := 1
	if group.HasCount {
		count = p.readCount(keys["count"], "`count`", MaxInstances)
	}
	if group.Spec = p.readSpecPath(group, keys["spec"]); group.Spec == nil {
		return
	}
	if len(p.system.Instances)+count > MaxInstances {
		p.fatalf(group.Pos, "the system has more than %d instances", MaxInstances)
	}
	p.groups[group.Name], p.system.Groups = group, append(p.system.Groups, group)
	p.addMembers(group, count)
	p.importEnums(group.Spec)
	for _, param := range p.listEntries(keys["params"], "`params`") {
		p.fixParam(group, param)
	}
}

func (p *systemParser) readSpecPath(group *Group, n *node) *Spec {
	if n == nil || n.null {
		p.errorf(group.Pos, "instance %s has no `spec`", quoteText(group.Name)).SetHintf("give the path of its file, relative to this one")
		return nil
	}
	if !p.expectKind(n, scalarNode, "`spec`") {
		return nil
	}
	return p.loadRelativeSpec(n, p.loadSpec, "an instance", "the system's")
}

func (p *systemParser) addMembers(group *Group, count int) {
	for member := range count {
		instance := &Instance{ID: group.Name, Index: len(p.system.Instances), Group: group, Member: member}
		if group.HasCount {
			instance.ID = fmt.Sprintf("%s[%d]", group.Name, member)
		}
		group.Members, p.system.Instances = append(group.Members, instance), append(p.system.Instances, instance)
		p.system.instances[instance.ID] = instance
	}
	group.Sender = &Decl{Name: "sender", Pos: group.Pos, Role: Param, Slot: len(group.Spec.Decls), Type: Type{Kind: RangeKind, Range: Range{0, count - 1}}}
	group.linksByAction, group.isLinkedEvent = make([][]*Link, len(group.Spec.Actions)), make([]bool, len(group.Spec.Events))
}

// importEnums lets the system's expressions name the values of the enums of s.
func (p *systemParser) importEnums(s *Spec) {
	for _, enum := range s.Enums {
		if key := strings.Join(enum.Values, " "); p.enumsByValues[key] == nil {
			p.enumsByValues[key] = enum
			for _, value := range enum.Values {
				p.conditions[value] = symbol{kind: enumValue, enums: append(p.conditions[value].enums, enum)}
			}
		}
	}
}

// unifyType returns t with the first equal enum of any group, so that values of different instances can be compared.
func (p *systemParser) unifyType(t Type) Type {
	if t.Kind == EnumKind {
		return p.enumsByValues[strings.Join(t.Enum.Values, " ")].toType()
	}
	return t
}

func (p *systemParser) fixParam(group *Group, e entry) {
	param := p.findDecl(group.Spec.Params, e.key, "param", group.Name)
	if param == nil || !p.expectKind(e.value, scalarNode, "a param's value") {
		return
	}
	if fixed := *param; p.readConstant(&fixed, e.value, "value") {
		group.FixedParams = append(group.FixedParams, &fixed)
	}
}

// findDecl returns the one of decls that n names, or reports an error.
func (p *parser) findDecl(decls []*Decl, n *node, kind, owner string) *Decl {
	names := make([]string, len(decls))
	for i, d := range decls {
		names[i] = d.Name
	}
	if i := slices.Index(names, n.text); i >= 0 {
		return decls[i]
	}
	p.errorf(n.pos, "%s has no %s %s", quoteText(owner), kind, quoteText(n.text)).Hint = SuggestName(n.text, names)
	return nil
}

// findGroup returns the group that name gives. It reports an error and aborts the text if there is none.
func (p *systemParser) findGroup(name token) *Group {
	group, isDeclared := p.groups[name.text]
	if !isDeclared {
		names := make([]string, len(p.system.Groups))
		for i, g := range p.system.Groups {
			names[i] = g.Name
		}
		p.errorf(name.pos, "unknown instance %s", quoteText(name.text)).Hint = SuggestName(name.text, names)
	}
	if group == nil {
		panic(syntaxError{})
	}
	return group
}

// lookUpMember returns the symbol of one of the given kinds in a group's spec. It
// reports an error and aborts the text if there is none.
func (p *systemParser) lookUpMember(group *Group, name token, kinds ...string) symbol {
	conditions, observables := p.conditions, p.observables
	defer func() { p.conditions, p.observables = conditions, observables }()
	p.conditions, p.observables = group.Spec.conditions, group.Spec.observables
	sym, err := p.lookUpSymbol(name.text, name.pos, kinds...)
	if err != nil {
		err.Message += " in " + quoteText(group.Name)
		panic(syntaxError{})
	}
	return sym
}

// parseQualifiedName parses INSTANCE.NAME.
func (p *systemParser) parseQualifiedName(s *scanner, instance token, kinds ...string) (*Group, symbol) {
	switch _, isInstance := p.groups[instance.text]; {
	case s.token.text == "[":
		s.failWithHint("use `count(...)` or `for each`", "a single member of a group cannot be named")
	case s.token.text != "." && !isInstance:
		p.errorf(instance.pos, "%s needs the name of its instance", quoteText(instance.text)).SetHintf("write `INSTANCE.%s`", instance.text)
		panic(syntaxError{})
	}
	group := p.findGroup(instance)
	s.requireToken(".")
	return group, p.lookUpMember(group, s.requireWord(addArticle(kinds[0])), kinds...)
}
