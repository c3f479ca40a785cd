package check_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var counterSpecCount = flag.Int("counter-specs", 50, "how many random specs the soundness test checks")

// checkKey marks where the narrow version of a counter spec has its `check` keys.
const checkKey = "<check>"

// A counterSpecGenerator draws specs whose params, vars and fields are compared with each other.
type counterSpecGenerator struct {
	*rapid.T
	hasField bool // the transition being drawn can read event.n
}

func (g *counterSpecGenerator) drawOne(choices ...string) string {
	return rapid.SampledFrom(choices).Draw(g.T, "choice")
}

// drawConstant is often outside the check ranges, so that some faults show only at large values.
func (g *counterSpecGenerator) drawConstant() string {
	return g.drawOne("0", "0", "1", "1", "2", "5", "7", "9")
}

func (g *counterSpecGenerator) drawOperand() string {
	operands := []string{"x", "y", "limit", "limit", g.drawConstant()}
	if g.hasField {
		operands = append(operands, "event.n")
	}
	return g.drawOne(operands...)
}

func (g *counterSpecGenerator) drawComparison() string {
	left := g.drawOne("x", "y")
	if g.drawOne("plain", "plain", "sum") == "sum" {
		left += g.drawOne(" + ", " - ") + g.drawOperand()
	}
	return left + g.drawOne(" < ", " < ", " <= ", " > ", " >= ", " == ", " != ") + g.drawOperand()
}

func (g *counterSpecGenerator) drawTransition() string {
	v, step := g.drawOne("x", "y"), "1"
	if g.hasField {
		step = g.drawOne("1", "event.n")
	}
	var guard, statement string
	switch g.drawOne("up", "up", "down", "reset", "copy", "move", "free") {
	case "up":
		guard, statement = fmt.Sprintf("%s + %s <= %s", v, step, g.drawOne("limit", "limit", "y", "9", "7")), fmt.Sprintf("%s = %[1]s + %s", v, step)
	case "down":
		guard, statement = v+" >= "+step, fmt.Sprintf("%s = %[1]s - %s", v, step)
	case "reset":
		guard, statement = g.drawOne("true", g.drawComparison()), v+" = "+g.drawConstant()
	case "copy":
		guard, statement = g.drawOne("true", g.drawComparison()), v+" = "+g.drawOperand()
	case "move":
		guard, statement = "x > 0 and y < limit", "x = x - 1; y = y + 1"
	default:
		guard, statement = g.drawComparison(), g.drawOne("ping", "pong")
	}
	return fmt.Sprintf("{if: %q, do: %q%s}", guard, statement+g.drawOne("", "; ping", "; pong"), g.drawOne("", "", ", to: a", ", to: b", ", to: end"))
}

func (g *counterSpecGenerator) drawHandlers() string {
	var handlers []string
	for _, event := range []string{"step", "poke", "send"} {
		g.hasField = event == "send"
		transitions := []string{g.drawTransition(), g.drawOne("", "end", "a", "b", g.drawTransition())}
		handlers = append(handlers, event+": ["+strings.TrimSuffix(strings.Join(transitions, ", "), ", ")+"]")
	}
	g.hasField = false
	return strings.Join(handlers, ", ")
}

func (g *counterSpecGenerator) drawProperty() string {
	return g.drawOne(
		"always "+g.drawComparison(),
		"always "+g.drawComparison()+" or "+g.drawOne("a", "b", g.drawComparison()),
		"always "+g.drawOne("x", "y", "x + y")+" <= limit",
		"never ping while "+g.drawComparison(),
		"ping before pong while "+g.drawComparison(),
		"ping at most 3 times",
		"enter a leads to "+g.drawOne("enter end", "enter end or enter b", "ping or pong or leave a"),
		"reachable "+g.drawComparison(),
	)
}

func drawCounterSpec(t *rapid.T) string {
	g := &counterSpecGenerator{T: t}
	text := fmt.Sprintf(`machine: m
params: {limit: {type: 0..9<check>}}
vars: {x: {type: 0..9<check>}, y: {type: 0..9<check>}}
events:
  step: {fair: true}
  poke: {%s}
  send: {fair: %s, with: {n: {type: 0..9<check>}}}
actions: {ping: , pong: }
initial: a
states:
  a: {on: {%s}}
  b: {on: {%s}}
  end: {final: true}
properties:
`, g.drawOne("", "", "fair: true", "arrives: a and x < limit"), g.drawOne("false", "true", "event.n == 1", "event.n > x"), g.drawHandlers(), g.drawHandlers())
	for i := range 6 {
		text += fmt.Sprintf("  p%d: %s\n", i, g.drawProperty())
	}
	return text
}

// The exhaustive search of the declared ranges is the reference. The narrow check
// must agree with it, and so must the abstraction alone, which gets no help from a wider search.
func TestProverIsSound(t *testing.T) {
	var trueCount, provedCount, abstractlyProvedCount, largeFaultCount int
	for seed := range *counterSpecCount {
		text := rapid.Custom(drawCounterSpec).Example(seed)
		exhaustive := runCheck(t, parseSpec(t, strings.ReplaceAll(text, checkKey, "")))
		narrowSpec := parseSpec(t, strings.ReplaceAll(text, checkKey, ", check: 0..2"))
		narrow := runCheck(t, narrowSpec)
		first, abstract, err := check.RunWithoutWiderSearch(t.Context(), narrowSpec)
		if err != nil {
			t.Fatal(err)
		}
		if isUndecided := slices.ContainsFunc(exhaustive.Failures, func(f check.Failure) bool { return f.Kind == check.Range }); isUndecided {
			if abstract.GetBuiltInVerdict() == check.Proved || narrow.GetBuiltInVerdict() != check.Failed {
				t.Fatalf("a range failure is missed:\n%s\n%s\n%s", abstract, narrow, text)
			}
			continue
		}
		compare := func(name string, expected, inFirst, inAbstract, inNarrow check.Verdict, isExistential bool) {
			if inNarrow != expected || inAbstract != expected && inAbstract != check.Bounded && (!isExistential || abstract.GetScope() == check.AllValues) {
				t.Fatalf("%s is %s, but %s by the abstraction and %s with check ranges:\n%s\n%s\n%s", name, expected, inAbstract, inNarrow, exhaustive, narrow, text)
			}
			switch {
			case isExistential:
			case expected == check.Failed && inFirst != check.Failed:
				largeFaultCount++
			case expected == check.Proved && name != "":
				trueCount++
				provedCount += countIf(inNarrow == check.Proved)
				abstractlyProvedCount += countIf(inAbstract == check.Proved)
			}
		}
		compare("", exhaustive.GetBuiltInVerdict(), first.GetBuiltInVerdict(), abstract.GetBuiltInVerdict(), narrow.GetBuiltInVerdict(), false)
		for i, p := range narrowSpec.Properties {
			compare(p.Title, exhaustive.GetVerdict(exhaustive.Spec.Properties[i]), first.GetVerdict(p), abstract.GetVerdict(p), narrow.GetVerdict(p), p.Form == spec.Reachable)
		}
		for _, f := range narrow.Failures {
			assertReplays(t, narrowSpec, slices.Concat(f.Trace, f.Cycle))
		}
	}
	t.Logf("of %d true properties, %d are proved, and %d by the abstraction alone; %d faults show only beyond the check ranges",
		trueCount, provedCount, abstractlyProvedCount, largeFaultCount)
	if abstractlyProvedCount*100 < trueCount*95 || largeFaultCount == 0 {
		t.Error("expected the abstraction to prove 95% of the true properties, and some faults to need large values")
	}
}

// The same, for specs with regions, history, guards, tasks and raised events.
func TestProverIsSoundOnStatecharts(t *testing.T) {
	provedCount, withoutDefault := 0, regexp.MustCompile(`(?m)^(  [\w-]+: \{type: int,) check`)
	narrowedInt := regexp.MustCompile(`type: int((, default: [^,}]+)?, check)`)
	for seed := range *counterSpecCount {
		text := withoutDefault.ReplaceAllString(spectest.GenerateText().Example(seed), "$1 default: 0, check")
		text = narrowedInt.ReplaceAllString(text, "type: -3..6$1")
		s, err := spec.Parse("m.yaml", []byte(text))
		if err != nil { // a guard's argument no longer fits its narrower type
			continue
		}
		exhaustive, err := check.Spec(t.Context(), parseSpec(t, checkCondition.ReplaceAllString(text, "")), check.Options{MaxStates: 20_000})
		if err != nil {
			continue
		}
		_, abstract, err := check.RunWithoutWiderSearch(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		isUnsound := abstract.GetBuiltInVerdict() == check.Proved && exhaustive.GetBuiltInVerdict() == check.Failed
		for i, p := range s.Properties {
			provedCount += countIf(abstract.GetVerdict(p) == check.Proved)
			isUnsound = isUnsound || abstract.GetVerdict(p) == check.Proved && exhaustive.GetVerdict(exhaustive.Spec.Properties[i]) == check.Failed
		}
		if isUnsound {
			t.Fatalf("the proof:\n%s\ncontradicts the exhaustive search:\n%s\n%s", abstract, exhaustive, text)
		}
	}
	if provedCount == 0 {
		t.Error("no property was proved")
	}
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func runCheck(t tester, s *spec.Spec) *check.Report {
	report, err := check.Spec(t.Context(), s, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}
