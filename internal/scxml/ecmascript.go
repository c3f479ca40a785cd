package scxml

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ordain-go/ordain/spec"
)

const stringPattern = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

var (
	getTokenPattern   = compileLazily(stringPattern + `|\d[\w.]*|[\pL\pN_$]+|[=!]==?|<<|>>|[<>]=|&&|\|\||\+\+|--|\S`)
	getDecimalPattern = compileLazily(`^(0|[1-9]\d*)$`)
	getLiteralPattern = compileLazily(`^(-?\d+|true|false)$`)
)

// binaryOperators has the supported ECMAScript operators, from the lowest precedence to the highest.
var binaryOperators = []map[string]spec.Op{
	{"||": spec.Or},
	{"&&": spec.And},
	{"==": spec.Equal, "===": spec.Equal, "!=": spec.NotEqual, "!==": spec.NotEqual},
	{"<": spec.Less, "<=": spec.LessEqual, ">": spec.Greater, ">=": spec.GreaterEqual},
	{"+": spec.Add, "-": spec.Subtract},
}

// An exprParser parses the ECMAScript expressions that a spec can express.
type exprParser struct {
	*converter
	tokens []string
	err    error // the first error, after which tokens is empty
}

func (c *converter) parseExpr(text string) (*expr, error) {
	p := &exprParser{converter: c, tokens: getTokenPattern().FindAllString(text, spec.MaxTokens+1)}
	if len(p.tokens) > spec.MaxTokens {
		return nil, fmt.Errorf("it has more than %d tokens", spec.MaxTokens)
	}
	e := p.parseBinary(0)
	p.requireToken("")
	return e, p.err
}

// readCondition reads the cond attribute of e.
func (c *converter) readCondition(e *element) *expr {
	condition, err := c.parseExpr(e.attributes["cond"])
	if err != nil {
		c.errorf(e, "cond %s: %v", quote(e.attributes["cond"]), err)
		return trueExpr
	}
	return convertToBoolean(condition)
}

// parseValue parses the expr attribute or the text of a <data> or <assign> element.
func (c *converter) parseValue(e *element) (*expr, error) {
	text := e.getAttribute("expr")
	if len(e.text) > 0 {
		if text != "" {
			return nil, errors.New("it has both `expr` and text")
		} else if text = string(e.text); !getLiteralPattern().MatchString(text) {
			return nil, fmt.Errorf("text %s is not an integer or a boolean", quote(text))
		}
	}
	value, err := c.parseExpr(text)
	if err != nil {
		return nil, fmt.Errorf("expr %s: %w", quote(text), err)
	} else if value.valueType == truthyType {
		return nil, fmt.Errorf("expr %s: `&&` and `||` on an integer are supported only in a condition", quote(text))
	}
	return value, nil
}

// convertToBoolean is ECMAScript's ToBoolean.
func convertToBoolean(e *expr) *expr {
	switch e.valueType {
	case integerType:
		return newBinary(spec.NotEqual, e, newInteger(0))
	case truthyType:
		return e.x
	default:
		return e
	}
}

func (p *exprParser) failParsing(format string, args ...any) *expr {
	if p.err == nil {
		p.err, p.tokens = fmt.Errorf(format, args...), nil
	}
	return falseExpr
}

// peekToken returns the next token, or "" at the end.
func (p *exprParser) peekToken() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *exprParser) takeToken() string {
	token := p.peekToken()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *exprParser) requireToken(expected string) {
	if token := p.takeToken(); token != expected {
		p.rejectToken(token)
	}
}

func (p *exprParser) rejectToken(token string) *expr {
	if token == "" {
		return p.failParsing("unexpected end of the expression")
	}
	return p.failParsing("%s is not supported here", quote(token))
}

func (p *exprParser) parseBinary(level int) *expr {
	if level == len(binaryOperators) {
		return p.parseOperand()
	}
	x := p.parseBinary(level + 1)
	for {
		op, ok := binaryOperators[level][p.peekToken()]
		if !ok {
			return x
		}
		operator := p.takeToken()
		x = p.applyOperator(operator, op, x, p.parseBinary(level+1))
	}
}

func (p *exprParser) applyOperator(operator string, op spec.Op, x, y *expr) *expr {
	areBooleans := x.valueType == booleanType && y.valueType == booleanType
	isLogical := op == spec.And || op == spec.Or
	switch {
	case isLogical && !areBooleans:
		return &expr{valueType: truthyType, x: newBinary(op, convertToBoolean(x), convertToBoolean(y))}
	case areBooleans && (isLogical || op == spec.Equal || op == spec.NotEqual), x.valueType == integerType && y.valueType == integerType:
		return newBinary(op, x, y)
	}
	return p.failParsing("`%s` is not supported on %s and %s", operator, x.valueType, y.valueType)
}

func (p *exprParser) parseOperand() *expr {
	switch token := p.takeToken(); {
	case token == "(":
		defer p.requireToken(")")
		return p.parseBinary(0)
	case token == "!":
		return newNot(convertToBoolean(p.parseOperand()))
	case token == "-":
		return p.applyOperator(token, spec.Subtract, newInteger(0), p.parseOperand())
	case token == "true" || token == "false":
		return newBoolean(token == "true")
	case token == "In":
		return p.parseStateTest()
	case getDecimalPattern().MatchString(token):
		value, err := strconv.Atoi(token)
		if err != nil || value > spec.MaxInt {
			return p.failParsing("%s is greater than 2^53", quote(token))
		}
		return newInteger(value)
	case p.variablesByID[token] != nil:
		return newRead(p.variablesByID[token])
	case getIdentifierPattern().MatchString(token) && token != "_event":
		return p.failParsing("%s is not declared by a <data> element", quote(token))
	default:
		return p.rejectToken(token)
	}
}

// parseStateTest parses the argument of In. The null data model writes it without quotes.
func (p *exprParser) parseStateTest() *expr {
	p.requireToken("(")
	id := p.takeToken()
	if len(id) > 1 && strings.ContainsAny(id[:1], `'"`) {
		id = id[1 : len(id)-1]
	} else if p.root.element.getAttribute("datamodel") == "ecmascript" || p.variablesByID[id] != nil {
		return p.failParsing("the argument of `In` must be a string literal")
	} else {
		for p.peekToken() != ")" && p.peekToken() != "" {
			id += p.takeToken()
		}
	}
	p.requireToken(")")
	s := p.statesByID[id]
	if s == nil || s.isHistory() {
		return p.failParsing("%s is not a state that can be active", quote(id))
	}
	return &expr{op: spec.InState, valueType: booleanType, state: s}
}

// hasAssignment reports whether an ECMAScript expression has an assignment, increment or decrement.
func hasAssignment(text string) bool {
	for _, token := range getTokenPattern().FindAllString(text, -1) {
		if token == "=" || token == "++" || token == "--" {
			return true
		}
	}
	return false
}
