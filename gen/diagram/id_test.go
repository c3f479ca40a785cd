package diagram

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

func TestAddingAStateKeepsOtherLines(t *testing.T) {
	const text = `{machine: m, events: {go: , back: }, initial: a, states: {%s
		a: {on: {go: [x2, y]}},
		both: {parallel: true, on: {back: memory}, states: {x: {initial: x1, states: {x1: {on: {go: y}}, x2: }}, y: }},
		outer: {initial: inner, states: {memory: {history: deep}, inner: {on: {go: [x1, y]}}}}}}`
	before, after := parseSpec(t, fmt.Sprintf(text, "")), parseSpec(t, fmt.Sprintf(text, "added: {on: {go: [x2, y]}},"))
	for name, render := range map[string]func(*spec.Spec, Options) []byte{"Mermaid": Mermaid, "DOT": DOT} {
		kept := slices.DeleteFunc(slices.Collect(strings.Lines(string(render(after, Options{})))), func(line string) bool { return strings.Contains(line, "s_added") })
		if actual, expected := strings.Join(kept, ""), string(render(before, Options{})); actual != expected {
			t.Errorf("%s without the added state's lines is\n%s\nexpected\n%s", name, actual, expected)
		}
	}
}

func TestAllocateID(t *testing.T) {
	ids := idSet{}
	actual := []string{ids.allocateID("s_", "p-end"), ids.allocateID("s_", "p", parentSuffixes...), ids.allocateID("s_", "q", parentSuffixes...)}
	for _, name := range []string{"q-any", "a-b", "a_b", "a-b-2", "größe", "worker[0]"} {
		actual = append(actual, ids.allocateID("s_", name))
	}
	if expected := strings.Fields("s_p_end s_p_2 s_q s_q_any_2 s_a_b s_a_b_2 s_a_b_2_2 s_gruf6udfe s_worker_0"); !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}
