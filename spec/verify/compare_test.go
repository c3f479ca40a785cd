package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/sim"
	"github.com/ordain-go/ordain/spec/verify"
)

func TestCompareSteps(t *testing.T) {
	parseStep := func(members string) machine.Step {
		parseStep, err := sim.NewTrace(strings.NewReader(`{"event":"e",` + members + `}`)).Next()
		if err != nil {
			t.Fatal(err)
		}
		return parseStep
	}
	const (
		minimal = `"actions":["a","b"],"state":"s"`
		full    = minimal + `,"args":[{},{"x":1,"y":true}],"vars":{"v":1,"w":"up"}`
		refused = `"refused":true,"reason":"no handler","state":"s"`
	)
	for _, c := range []struct{ expected, actual, difference string }{
		{full, full, ""},
		{full, minimal, ""},
		{full, minimal + `,"args":[null,{"y":true,"x":1}],"vars":{"w":"up","v":1}`, ""},
		{minimal, minimal + `,"args":[{},{}],"vars":{}`, ""},
		{refused, `"refused":true,"state":"s"`, ""},
		{full, `"actions":["b","a"],"state":"s"`, "the actions are `b, a`, but the spec expects `a, b`"},
		{full, `"state":"s"`, "the actions are none, but the spec expects `a, b`"},
		{full, `"actions":["a","b"],"state":"t"`, "the state is `t`, but the spec expects `s`"},
		{full, minimal + `,"args":[]`, "`args` has 0 objects, expected 2"},
		{full, minimal + `,"args":[{},{"x":"1","y":true}]`, "the arguments of `b` are `{\"x\":\"1\",\"y\":true}`, but"},
		{full, minimal + `,"args":[{},{"x":1,"x":1}]`, "the arguments of `b`"},
		{minimal, full, "the arguments of `b`"},
		{full, minimal + `,"vars":{}`, "the changed vars are `{}`, but"},
		{full, minimal + `,"vars":{"v":true,"w":"up"}`, "the changed vars"},
		{minimal, refused, "`e` was refused, but the spec accepts it"},
		{refused, minimal, "`e` was accepted, but the spec refuses it in `s`: no handler"},
		{minimal, minimal + `,"error":"x"`, `the step failed: "x"`},
		{minimal + `,"error":"x"`, minimal, "fails in the spec: x"},
	} {
		expected, actual := parseStep(c.expected), parseStep(c.actual)
		err := verify.CompareSteps(expected, actual)
		if (err == nil) != (c.difference == "") || !strings.Contains(fmt.Sprint(err), c.difference) {
			t.Errorf("%s: got %v, expected %q", c.actual, err, c.difference)
		}
		if err == nil && testing.AllocsPerRun(10, func() { _ = verify.CompareSteps(expected, actual) }) != 0 {
			t.Errorf("%s: CompareSteps allocates", c.actual)
		}
	}
}
