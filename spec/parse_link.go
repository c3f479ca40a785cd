package spec

import (
	"slices"
	"strings"
)

func (p *systemParser) readLink(n *node) {
	defer recoverPanicOfType[syntaxError]()
	if !p.expectKind(n, mapNode, "a link") {
		return
	}
	if len(p.system.Links) == MaxLinks {
		p.fatalf(n.pos, "the system has more than %d links", MaxLinks)
	}
	keys := p.readKeys(n, "a link", "from", "to", "starts", "with", "route", "lossy", "duplicates", "unordered", "doc")
	link := &Link{Doc: p.readDoc(keys["doc"]), Pos: n.pos, Index: len(p.system.Links)}
	if keys["from"] == nil || (keys["to"] == nil) == (keys["starts"] == nil) {
		p.errorf(n.pos, "a link needs `from`, and either `to` or `starts`")
		return
	}
	p.scanText(keys["from"], "`from`", func(s *scanner) {
		group, sym := p.parseQualifiedName(s, s.requireWord("INSTANCE.ACTION"), "action")
		link.From, link.Action = group, sym.action
	})
	if keys["to"] != nil {
		p.readLinkEvent(link, keys["to"])
	} else {
		p.scanText(keys["starts"], "`starts`", func(s *scanner) { link.To = p.findGroup(s.requireWord("an instance")) })
		link.To.IsStartedByLink = true
	}
	for key, fault := range map[string]*bool{"lossy": &link.IsLossy, "duplicates": &link.MayDuplicate, "unordered": &link.IsUnordered} {
		if keys[key] == nil {
			continue
		}
		if *fault, _ = p.readBool(keys[key], quoteText(key)); *fault && link.IsStart() {
			p.errorf(keys[key].pos, "a link with `starts` carries no message, so it cannot have %s", quoteText(key))
		}
	}
	p.system.Links = append(p.system.Links, link)
	link.From.linksByAction[link.Action.Index] = append(link.From.ListLinks(link.Action), link)
	p.readLinkValues(link, keys["with"])
	p.readRoute(link, keys["route"])
}

// scanText calls parse, which must read all of a scalar. An error aborts the caller too.
func (p *parser) scanText(n *node, what string, parse func(*scanner)) {
	if !p.expectKind(n, scalarNode, what) {
		panic(syntaxError{})
	}
	s := p.newScanner(n)
	s.advanceToken()
	if parse(s); s.token.kind != endToken {
		s.failExpecting("the end of " + what)
	}
}

func (p *systemParser) readLinkEvent(link *Link, n *node) {
	p.scanText(n, "`to`", func(s *scanner) {
		group, sym := p.parseQualifiedName(s, s.requireWord("INSTANCE.EVENT"), "event")
		link.To, link.Event = group, sym.event
	})
	switch event := link.Event; {
	case event.Task != nil:
		p.errorf(n.pos, "%s is the outcome of a task, which a link cannot send", quoteText(event.Name))
	case event.Internal:
		p.errorf(n.pos, "%s is internal, so only its own machine can raise it", quoteText(event.Name))
	}
	link.To.isLinkedEvent[link.Event.Index] = true
}

func (p *systemParser) readLinkValues(link *Link, with *node) {
	targets, kind, owner := link.To.Spec.Params, "param", link.To.Name
	if !link.IsStart() {
		targets, kind, owner = link.Event.Fields, "field", link.To.Name+"."+link.Event.Name
	}
	given := map[*Decl]*node{}
	for _, e := range p.listEntries(with, "`with`") {
		given[p.findDecl(targets, e.key, kind, owner)] = e.value
	}
	for _, target := range targets {
		var value *Expr
		argument := findFirst(link.Action.Args, func(d *Decl) bool { return d.Name == target.Name })
		switch n, isFixed := given[target], link.IsStart() && link.To.FindFixedParam(target) != nil; {
		case n != nil && isFixed:
			p.errorf(n.pos, "param %s is already set under the instance's `params`", quoteText(target.Name))
		case n != nil && n.null && p.conditions[n.text].enums == nil, isFixed:
		case n != nil:
			value = p.readLinkExpression(link, n, "a value in `with`")
		case argument != nil:
			value = newRead(argument, link.Pos)
		case !link.IsStart():
			p.errorf(link.Pos, "field %s of %s has no value, since %s has no argument of that name", quoteText(target.Name), quoteText(owner), quoteText(link.Action.Name)).
				SetHintf("set it with `with: {%s: ...}`, or to null for its default", target.Name)
		}
		if value != nil && p.checkLinkValue(target, value, kind+" "+quoteText(target.Name)+" of "+quoteText(owner)) {
			link.Targets, link.Values = append(link.Targets, target), append(link.Values, value)
		}
	}
}

// checkLinkValue reports whether value fits target. An enum fits another that has all its values.
func (p *systemParser) checkLinkValue(target *Decl, value *Expr, what string) bool {
	switch from, to := value.Type, target.Type; {
	case from.Kind == EnumKind && to.Kind == EnumKind && value.name == "":
		index := slices.IndexFunc(from.Enum.Values, func(name string) bool { return to.Enum.findIndex(name) < 0 })
		if index >= 0 {
			p.errorf(value.Pos, "%s is %s, but %s can be %s", what, to, quoteText(value.String()), quoteText(from.Enum.Values[index]))
		}
		return index < 0
	case from.Kind == OpaqueKind && to.Kind != OpaqueKind:
		p.errorf(value.Pos, "%s must be %s, but %s is %s", what, to, quoteText(value.String()), from)
		return false
	}
	return p.requireType(target.Type, value, what) == value
}

func (p *systemParser) readLinkExpression(link *Link, n *node, what string) (value *Expr) {
	defer recoverPanicOfType[syntaxError]()
	var parsed *Expr
	p.scanText(n, what, func(s *scanner) {
		s.resolveOperand = func(name token) *Expr { return p.resolveLinkOperand(s, link, name) }
		parsed = s.parseExpression()
	})
	return parsed
}

func (p *systemParser) resolveLinkOperand(s *scanner, link *Link, name token) *Expr {
	switch {
	case name.text == "sender":
		return newRead(link.From.Sender, name.pos)
	case (name.text == "action" || name.text == link.Action.Name) && s.acceptToken("."):
		argument := s.requireWord("an argument")
		if d := p.findDecl(link.Action.Args, &node{text: argument.text, pos: argument.pos}, "argument", link.Action.Name); d != nil {
			return newRead(d, name.pos)
		}
	case p.conditions[name.text].enums != nil:
		return s.resolveName(name)
	default:
		p.errorf(name.pos, "unknown name %s", quoteText(name.text)).SetHintf("a link can read constants, `action.ARG` and `sender`")
	}
	panic(syntaxError{})
}

func (p *systemParser) readRoute(link *Link, n *node) {
	switch {
	case n == nil:
	case n.kind == mapNode:
		index := p.readKeys(n, "a route", "index")["index"]
		if index == nil {
			p.errorf(n.pos, "the route has no `index`")
		} else if value := p.readLinkExpression(link, index, "`index`"); value != nil {
			link.Route, link.MemberIndex = RouteIndex, p.requireType(intType, value, "`index`")
		}
	case !p.expectKind(n, scalarNode, "`route`"):
	case slices.Contains(routeNames[:RouteIndex], n.text):
		link.Route = Route(slices.Index(routeNames, n.text))
	default:
		p.errorf(n.pos, "unknown route %s", quoteText(n.text)).SetHintf("the routes are all, any, reply and {index: EXPR}")
	}
}

// checkTopology reports the faults that involve several links.
func (p *systemParser) checkTopology() {
	if len(p.errors) > 0 {
		return
	}
	isConnected, queueCount := map[[2]*Group]bool{}, 0
	for _, link := range p.system.Links {
		if pair := [2]*Group{link.From, link.To}; !link.IsStart() && !isConnected[pair] {
			isConnected[pair] = true
			if queueCount += len(link.From.Members) * len(link.To.Members); queueCount > MaxQueues {
				p.fatalf(link.Pos, "the system has more than %d queues, one for each linked pair of instances", MaxQueues)
			}
		}
	}
	for _, link := range p.system.Links {
		if link.Route == RouteReply && !isConnected[[2]*Group{link.To, link.From}] {
			p.errorf(link.Pos, "the route is `reply`, but no link goes from %s to %s", quoteText(link.To.Name), quoteText(link.From.Name))
		}
	}
	p.checkStartCycles()
}

// checkStartCycles rejects a cycle of `starts` links, which could make one step endless.
func (p *systemParser) checkStartCycles() {
	isFinished := map[*Group]bool{}
	var visit func(group *Group, path []string)
	visit = func(group *Group, path []string) {
		path = append(path, group.Name)
		for _, link := range slices.Concat(group.linksByAction...) {
			if first := slices.Index(path, link.To.Name); link.IsStart() && first >= 0 {
				p.errorf(link.Pos, "instances start each other in a cycle: %s starts %s", strings.Join(path[first:], " starts "), link.To.Name)
			} else if link.IsStart() && !isFinished[link.To] {
				visit(link.To, path)
			}
		}
		isFinished[group] = true
	}
	for _, group := range p.system.Groups {
		if !isFinished[group] {
			visit(group, nil)
		}
	}
}
