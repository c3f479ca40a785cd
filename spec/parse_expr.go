package spec

import (
	"slices"
	"strings"
)

// newEventScanner returns a scanner for text in which `event` means the given
// event, or nothing if that is nil.
func (p *parser) newEventScanner(n *node, event *Event) *scanner {
	s := p.newScanner(n)
	if event != nil {
		s.owner, s.fields, s.hasUnknownOwner = "event", event.Fields, event.Index < 0
	}
	return s
}

// ifKey names the only key under which a condition may call a guard.
const ifKey = "`if`"

// readCondition reads a bool expression, or returns nil if n is.
func (p *parser) readCondition(n *node, what string, event *Event) (cond *Expr) {
	if n == nil {
		return nil
	}
	cond = &Expr{Pos: n.pos}
	if !p.expectKind(n, scalarNode, what) {
		return cond
	}
	if strings.TrimSpace(n.text) == "" {
		p.errorf(n.pos, "%s needs a condition", what)
		return cond
	}
	defer recoverPanicOfType[syntaxError]()
	s := p.newEventScanner(n, event)
	s.allowsGuards = what == ifKey
	s.advanceToken()
	cond = s.parseCondition()
	if s.token.kind != endToken {
		s.failExpecting("an operator")
	}
	return cond
}

func (s *scanner) parseCondition() *Expr {
	return s.requireType(boolType, s.parseExpression(), "a condition")
}

func (s *scanner) parseExpression() *Expr {
	return s.parseLogic(Or, func() *Expr { return s.parseLogic(And, s.parseNegation) })
}

func (s *scanner) parseLogic(op Op, operand func() *Expr) *Expr {
	x := operand()
	for what := "an operand of `" + op.String() + "`"; s.acceptToken(op.String()); {
		x = &Expr{Op: op, Type: boolType, Pos: x.Pos, X: s.requireType(boolType, x, what), Y: s.requireType(boolType, operand(), what)}
	}
	return x
}

func (s *scanner) parseNegation() *Expr {
	if pos := s.token.pos; s.acceptToken("not") {
		return &Expr{Op: Not, Type: boolType, Pos: pos, X: s.requireType(boolType, s.parseNegation(), "the operand of `not`")}
	}
	return s.parseComparison()
}

// peekOperator returns the current token's operation if it lies in first..last.
func (s *scanner) peekOperator(first, last Op) (Op, bool) {
	i := slices.Index(opText[first:last+1], s.token.text)
	return first + Op(max(i, 0)), i >= 0
}

func (s *scanner) parseComparison() *Expr {
	x := s.parseSum()
	op, ok := s.peekOperator(Equal, GreaterEqual)
	if !ok {
		return x
	}
	s.advanceToken()
	e := &Expr{Op: op, Type: boolType, Pos: x.Pos, X: x, Y: s.parseSum()}
	if _, chained := s.peekOperator(Equal, GreaterEqual); chained {
		s.failWithHint("join them with `and`", "comparisons do not chain")
	}
	s.checkComparison(e)
	return e
}

func (s *scanner) parseSum() *Expr {
	x := s.parseOperand()
	for {
		op, ok := s.peekOperator(Add, Subtract)
		if !ok {
			// Stop at another language's operator, before a type error is reported for x.
			if s.token.text == "=" || operatorHints[s.token.text] != "" {
				s.failExpecting("an operator")
			}
			return x
		}
		s.advanceToken()
		what := "an operand of `" + op.String() + "`"
		x = &Expr{Op: op, Type: intType, Pos: x.Pos, X: s.requireType(intType, x, what), Y: s.requireType(intType, s.parseOperand(), what)}
		if x.X.Type.Kind == invalid || x.Y.Type.Kind == invalid {
			x.Type = Type{}
		}
	}
}

func (s *scanner) parseOperand() *Expr {
	switch t := s.token; {
	case s.acceptToken("("):
		e := s.parseExpression()
		s.requireToken(")")
		return e
	case s.acceptToken("-"):
		if s.token.kind != numberToken {
			s.failWithHint("write `0 - x` to negate a value", "expected a number after `-`, found %s", s.token)
		}
		return s.parseNumber("-", t.pos)
	case t.kind == numberToken:
		return s.parseNumber("", t.pos)
	case s.acceptToken("true") || s.acceptToken("false"):
		return newConstant(boolType, boolToInt(t.text == "true"), t.pos)
	case t.text == "not":
		s.failWithHint("put parentheses around it", "`not` binds less tightly than a comparison or a sum")
	case t.kind != wordToken || t.text != "event" && slices.Contains(reservedWords, t.text):
		s.failExpecting("a value")
	}
	name := s.advanceToken()
	if s.resolveOperand != nil && !slices.Contains(boolSpellings, name.text) {
		return s.resolveOperand(name)
	}
	if s.acceptToken(".") {
		return s.resolveField(name, s.requireWord("a field's name"))
	}
	return s.resolveName(name)
}

func (s *scanner) parseNumber(sign string, pos Pos) *Expr {
	n, ok := s.readInteger(sign+s.advanceToken().text, pos)
	if !ok {
		return &Expr{Pos: pos}
	}
	return newConstant(intType, n, pos)
}

func newRead(d *Decl, pos Pos) *Expr { return &Expr{Op: Read, Type: d.Type, Pos: pos, Decl: d} }

// YAML has these spellings too, and some tools write them.
var boolSpellings = []string{"True", "TRUE", "False", "FALSE"}

func (s *scanner) resolveName(name token) *Expr {
	if _, declared := s.conditions[name.text]; !declared && slices.Contains(boolSpellings, name.text) {
		return newConstant(boolType, boolToInt(name.text[0] == 'T'), name.pos)
	}
	if guard := s.conditions[name.text].guard; guard != nil {
		return s.parseGuardCall(name, guard)
	}
	sym, err := s.lookUpSymbol(name.text, name.pos, "var", "param", "state", enumValue)
	switch {
	case sym.decl != nil:
		return newRead(sym.decl, name.pos)
	case sym.state != nil:
		return &Expr{Op: InState, Type: boolType, Pos: name.pos, State: sym.state}
	case err == nil:
		e := newConstant(sym.enums[0].toType(), sym.enums[0].findIndex(name.text), name.pos)
		e.name = name.text
		return e
	}
	if slices.ContainsFunc(s.fields, func(d *Decl) bool { return d.Name == name.text }) {
		err.SetHintf("write `%s.%s` for the field", s.owner, name.text)
	} else if s.hasUnspacedMinus(name.text) {
		err.SetHintf("a minus sign needs spaces around it")
	} else if s.token.text == "(" {
		err.SetHintf("to call Go code, declare it under `guards`")
		panic(syntaxError{})
	}
	return &Expr{Pos: name.pos}
}

// hasUnspacedMinus reports whether a name starts with a number's name and a hyphen.
func (s *scanner) hasUnspacedMinus(name string) bool {
	for i := range min(len(name), MaxTokens) {
		if d := s.conditions[name[:i]].decl; name[i] == '-' && d != nil && d.Type.IsNumber() {
			return true
		}
	}
	return false
}

func (s *scanner) resolveField(owner, name token) *Expr {
	var names []string
	for _, d := range s.fields {
		if d.Name == name.text && owner.text == s.owner {
			return newRead(d, owner.pos)
		}
		names = append(names, d.Name)
	}
	switch full := quoteText(owner.text + "." + name.text); {
	case s.hasUnknownOwner:
	case owner.text == s.owner:
		s.errorf(name.pos, "unknown field %s", full).Hint = SuggestName(name.text, names)
	case slices.Contains(names, name.text) || s.owner == "event":
		s.errorf(owner.pos, "cannot read %s here", full).SetHintf("write `%s.%s`", s.owner, name.text)
	case owner.text == "event" && s.owner == "":
		s.errorf(owner.pos, "cannot read %s here", full).SetHintf("`event` is known only in an event's declaration, `if` and `do`; store the field in a var")
	default:
		s.errorf(owner.pos, "cannot read %s here", full).SetHintf("fields can be read only in the `while` after that one event or action")
	}
	return &Expr{Pos: owner.pos}
}

// readStatements reads `entry`, `exit` or `do`.
func (p *parser) readStatements(n *node, what string, event *Event) []*Stmt {
	if n == nil || n.null && p.observables[n.text].action == nil {
		return nil
	}
	return p.readStatementList(n, what, event, (*scanner).parseStatement)
}

func (p *parser) readStatementList(n *node, what string, event *Event, parse func(*scanner) *Stmt) []*Stmt {
	var statements []*Stmt
	for _, item := range n.listItems() {
		if !p.expectKind(item, scalarNode, what) {
			continue
		}
		s := p.newEventScanner(item, event)
		s.lineBreaks = true
		for s.advanceToken(); s.token.kind != endToken; s.advanceToken() {
			if statement := s.parseTerminated(parse); statement != nil {
				statements = append(statements, statement)
			}
			// Skip the remaining tokens of an invalid statement.
			for s.depth = 0; s.token.kind != separatorToken && s.token.kind != endToken; s.depth = 0 {
				s.advanceToken()
			}
		}
	}
	return statements
}

// parseTerminated parses a statement and what ends it. It returns nil for an empty or invalid one.
func (s *scanner) parseTerminated(parse func(*scanner) *Stmt) (statement *Stmt) {
	defer recoverPanicOfType[syntaxError]()
	if s.token.kind == separatorToken {
		return nil
	}
	statement = parse(s)
	if s.token.kind == wordToken {
		s.failWithHint("YAML joins lines unless the text starts with `|`", "expected `;` before %s", s.token)
	} else if s.token.kind != separatorToken && s.token.kind != endToken {
		s.failExpecting("`;`")
	}
	return statement
}

func (s *scanner) parseStatement() *Stmt {
	switch name := s.requireWord("a var or an action"); {
	case s.acceptToken("="):
		return s.parseAssignment(name)
	case name.text == "raise" && s.token.kind == wordToken: // alone, it may name an action
		return s.parseRaise(s.advanceToken())
	default:
		return s.parseCall(name)
	}
}

func (s *scanner) parseRaise(name token) *Stmt {
	sym, err := s.lookUpSymbol(name.text, name.pos, "event")
	values := s.parseArguments()
	if err != nil || !s.checkArguments(name, sym.event.Fields, values) {
		return nil
	}
	if sym.event.IsFact() {
		s.errorf(name.pos, "%s is a fact, which only the host can report", quoteText(name.text))
	}
	return &Stmt{Pos: name.pos, Raises: sym.event, Targets: sym.event.Fields, Values: values}
}

func (s *scanner) parseAssignment(name token) *Stmt {
	sym, err := s.lookUpSymbol(name.text, name.pos, "var")
	value := s.parseExpression()
	if err != nil {
		return nil
	}
	return &Stmt{Pos: name.pos, Targets: []*Decl{sym.decl}, Values: []*Expr{s.requireType(sym.decl.Type, value, quoteText(name.text))}}
}

func (s *scanner) parseCall(name token) *Stmt {
	if s.token.kind == operatorToken && s.token.text != "(" && s.conditions[name.text].decl != nil {
		s.failExpecting("`=`")
	}
	sym, err := s.lookUpSymbol(name.text, name.pos, "action")
	if err != nil && s.observables[name.text].task != nil {
		err.SetHintf("start it with a state's `invoke`")
	} else if event := s.events[name.text]; err != nil && event != nil && !event.Timer {
		err.SetHintf("write `raise %s` to queue it", name.text)
	}
	values := s.parseArguments()
	if err != nil || !s.checkArguments(name, sym.action.Args, values) {
		return nil
	}
	return &Stmt{Pos: name.pos, Action: sym.action, Targets: sym.action.Args, Values: values}
}

// parseArguments parses a list in parentheses, if there is one.
func (s *scanner) parseArguments() (values []*Expr) {
	if s.acceptToken("(") {
		for ; !s.acceptToken(")"); values = append(values, s.parseExpression()) {
			if len(values) > 0 && !s.acceptToken(",") {
				s.failExpecting("`,` or `)`")
			}
		}
	}
	return values
}

// checkArguments type-checks and updates values, and reports whether there is one for each of args.
func (s *scanner) checkArguments(callee token, args []*Decl, values []*Expr) bool {
	if len(values) != len(args) {
		names := make([]string, len(args))
		for i, arg := range args {
			names[i] = arg.Name
		}
		s.errorf(callee.pos, "wrong number of arguments: %s takes %d, not %d", quoteText(callee.text), len(args), len(values)).
			SetHintf("write `%s`", strings.TrimSuffix(callee.text+"("+strings.Join(names, ", ")+")", "()"))
		return false
	}
	for i, arg := range args {
		values[i] = s.requireType(arg.Type, values[i], "argument "+quoteText(arg.Name))
	}
	return true
}
