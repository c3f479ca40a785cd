package spectest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// buildScope returns the values that an expression can read, with fields weighted double.
func (g *specGenerator) buildScope(fields []value) []value {
	return slices.Concat(fields, fields, g.vars, g.params)
}

func (g *specGenerator) generateCondition(scope []value) string {
	return g.generateBooleanExpr(scope, 2)
}

// generateLikelyCondition returns a condition that is usually true.
func (g *specGenerator) generateLikelyCondition(scope []value) string {
	if !g.drawOneIn(2) {
		return "true"
	}
	return g.generatePredicate(scope) + " or not " + g.generatePredicate(scope)
}

func (g *specGenerator) generateBooleanExpr(scope []value, depth int) string {
	if depth == 0 || !g.drawOneIn(3) {
		return g.generatePredicate(scope)
	}
	x := g.generateBooleanExpr(scope, depth-1)
	if g.drawOneIn(5) {
		return "not (" + x + ")"
	}
	return fmt.Sprintf(pickItem(g.randomSource, "%s or %s", "%s and %s", "%s or not %s", "(%s) and (%s)", "(%s) != (%s)"), x, g.generateBooleanExpr(scope, depth-1))
}

// generatePredicate returns a condition without `and` or `or`.
func (g *specGenerator) generatePredicate(scope []value) string {
	if g.allowsGuards && g.drawFeature(Guards, 3) {
		if call := g.generateGuardCall(scope); call != "" {
			return pickItem(g.randomSource, "", "", "not ") + call
		}
	}
	testable := filterItems(scope, value.isTestable)
	if len(testable) == 0 || g.drawOneIn(5) {
		if g.drawOneIn(12) {
			return pickItem(g.randomSource, "true", "false")
		}
		return pickItem(g.randomSource, "", "not ") + g.pickStateName()
	}
	switch v := pickItem(g.randomSource, testable...); {
	case v.isNumber():
		return g.generateComparison(v, filterItems(scope, value.isNumber))
	case v.kind == boolKind && !g.drawOneIn(4):
		return pickItem(g.randomSource, "", "not ") + v.name
	default:
		operands := []string{v.name, g.generateAssignableOperand(v.valueType, scope)}
		first := g.drawIndex(2)
		return operands[first] + pickItem(g.randomSource, " == ", " != ") + operands[1-first]
	}
}

// generateGuardCall returns "" if scope has no operands for the guard that it drew.
func (g *specGenerator) generateGuardCall(scope []value) string {
	return formatCall(pickItem(g.randomSource, g.guards...), func(t valueType) string {
		// An argument must fit its type at run time too, where a check range does not apply.
		return g.generateAssignableOperand(t, filterItems(scope, func(v value) bool { return !v.hasCheckRange || t.source == "int" }))
	})
}

// formatCall returns a call to callee, or "" if generateArgument returns that for any argument.
func formatCall(callee signal, generateArgument func(valueType) string) string {
	if len(callee.with) == 0 {
		return callee.name
	}
	var args []string
	for _, arg := range callee.with {
		args = append(args, generateArgument(arg.valueType))
	}
	if slices.Contains(args, "") {
		return ""
	}
	return callee.name + "(" + strings.Join(args, ", ") + ")"
}

func (g *specGenerator) generateComparison(v value, numbers []value) string {
	op, n := pickItem(g.randomSource, "==", "!=", "<", "<=", ">", ">="), g.drawInRange(v.domain.Lo, v.domain.Hi)
	switch other := pickItem(g.randomSource, numbers...); g.drawIndex(8) {
	case 4:
		return fmt.Sprint(n, " ", op, " ", v.name)
	case 5:
		return fmt.Sprint(v.name, " + 1 ", op, " ", n+1)
	case 6:
		return fmt.Sprint(v.name, " ", op, " ", other.name)
	case 7:
		return fmt.Sprintf("%s - (%s - %d) %s %d", v.name, other.name, other.domain.Lo, op, n)
	default:
		return fmt.Sprint(v.name, " ", op, " ", n)
	}
}

// generateAssignableOperand returns a name or a constant that is always assignable to t, or "" if
// there is none.
func (g *specGenerator) generateAssignableOperand(t valueType, scope []value) string {
	sources := filterItems(scope, t.canAssign)
	switch {
	case len(sources) > 0 && (t.kind == stringKind || g.drawOneIn(2)):
		return pickItem(g.randomSource, sources...).name
	case t.kind == stringKind:
		return ""
	}
	return g.generateLiteral(t)
}

// generateAssignableExpr returns an expression to assign to a value of type t, or "" if there is none.
func (g *specGenerator) generateAssignableExpr(t valueType, scope []value) string {
	switch numbers := filterItems(scope, value.isNumber); {
	case t.kind == boolKind && g.drawOneIn(2):
		return g.generateBooleanExpr(scope, 1)
	case len(numbers) == 0:
	case t.kind == uncheckedIntKind && g.drawOneIn(2), t.kind == numberKind && g.allowsRangeErrors && g.drawOneIn(2):
		return pickItem(g.randomSource, numbers...).name + pickItem(g.randomSource, " + ", " - ") + pickItem(g.randomSource, "1", "-1", pickItem(g.randomSource, numbers...).name)
	case t.kind == numberKind && g.drawOneIn(3):
		// Shift a value into the domain.
		if v := pickItem(g.randomSource, numbers...); v.domain.Len() <= t.domain.Len() {
			return fmt.Sprintf("%s + %d", v.name, t.domain.Lo-v.domain.Lo)
		}
	}
	return g.generateAssignableOperand(t, scope)
}

// generateStatement returns "" if scope has no operands for the statement that it drew.
func (g *specGenerator) generateStatement(scope []value, raisable []signal) string {
	generateArgument := func(t valueType) string { return g.generateAssignableExpr(t, scope) }
	switch {
	case len(raisable) > 0 && g.drawOneIn(4):
		if call := formatCall(pickItem(g.randomSource, raisable...), generateArgument); call != "" {
			return "raise " + call
		}
	case len(g.vars) > 0 && g.drawOneIn(2):
		v := pickItem(g.randomSource, g.vars...)
		if expr := g.generateAssignableExpr(v.valueType, scope); expr != "" {
			return v.name + " = " + expr
		}
	case len(g.actions) > 0:
		return formatCall(pickItem(g.randomSource, g.actions...), generateArgument)
	}
	return ""
}

// generateStatements returns the YAML for `entry`, `exit` or `do`, in any of its forms.
func (g *specGenerator) generateStatements(scope []value, raisable []signal) string {
	var list []string
	for range g.drawInRange(1, 3) {
		if statement := g.generateStatement(scope, raisable); statement != "" {
			list = append(list, statement)
		}
	}
	if len(list) > 0 && g.drawOneIn(4) {
		return `["` + strings.Join(list, `", "`) + `"]`
	}
	return strconv.Quote(strings.Join(list, pickItem(g.randomSource, "; ", "\n")))
}
