package spec

// resolveEnumValue gives an enum's value the enum that its context expects, if that has it.
func (e *Expr) resolveEnumValue(expected Type) {
	if e.name != "" && expected.Kind == EnumKind {
		if i := expected.Enum.findIndex(e.name); i >= 0 {
			e.Type, e.Value = expected, i
		}
	}
}

// requireType reports an error unless e fits the type that `what` must have.
func (p *parser) requireType(expected Type, e *Expr, what string) *Expr {
	e.resolveEnumValue(expected)
	switch {
	case expected.isAssignableFrom(e.Type):
		return e
	case e.name != "" && expected.Kind == EnumKind:
		p.errorf(e.Pos, "%s is not one of %s", quoteText(e.name), expected)
	case e.Type.Kind == OpaqueKind && expected.Kind != OpaqueKind:
		p.reportOpaque(e)
	default:
		if expected.IsNumber() {
			expected = intType
		}
		err := p.errorf(e.Pos, "%s must be %s, but %s is %s", what, expected, quoteText(e.String()), e.Type)
		if expected.Kind == BoolKind && e.name == "" {
			err.SetHintf("compare it with a value")
		}
	}
	return &Expr{Pos: e.Pos}
}

func (p *parser) reportOpaque(e *Expr) {
	p.errorf(e.Pos, "%s is a Go %s, which can be stored and passed on but not tested", quoteText(e.String()), e.Type).
		SetHintf("add a bool or an enum for what the machine needs to know")
}

func (p *parser) checkComparison(e *Expr) {
	x, y := e.X, e.Y
	if x.name != "" && y.name != "" {
		// Neither side determines the other's enum, so look for an enum that has both.
		for _, enum := range p.conditions[x.name].enums {
			if enum.findIndex(y.name) >= 0 {
				x.resolveEnumValue(enum.toType())
			}
		}
	}
	if x.name != "" && y.name == "" {
		x, y = y, x
	}
	switch {
	case x.Type.Kind == invalid || y.Type.Kind == invalid:
	case x.Type.Kind == OpaqueKind:
		p.reportOpaque(x)
	case e.Op != Equal && e.Op != NotEqual && !x.Type.IsNumber():
		p.errorf(e.Pos, "`%s` needs numbers, but %s is %s", e.Op, quoteText(x.String()), x.Type).SetHintf("enums and bools have only `==` and `!=`")
	default:
		p.requireType(x.Type, y, "the other side of "+quoteText(x.String()+" "+e.Op.String()))
	}
}
