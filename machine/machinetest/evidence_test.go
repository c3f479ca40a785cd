package machinetest_test

import (
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

// newInertSuite returns a suite for a system that ignores every event and reports nothing.
func newInertSuite(t testing.TB) *machinetest.Suite {
	ignoreEvent := func(machinetest.Values) {}
	return newBreakerSuite(t, func(_ *lazyBreaker, s *machinetest.System) {
		*s = machinetest.System{Events: machinetest.Events{"trip": ignoreEvent, "retire": ignoreEvent}}
	})
}

func TestInertSystemFails(t *testing.T) {
	assertContains(t, runFailingChild(t, "inert", "-test.run TestChild -test.v"),
		"--- SKIP: TestChild/it_closes_again", "not observable: `open` is a state, and System.State is nil",
		"--- SKIP: TestChild/it_retires_once", "not observable: the property names no action, no state and no event of System.Requests",
		"--- FAIL: TestChild/conformance", "--- FAIL: TestChild/paths", "--- FAIL: TestChild/concurrent", "so nothing was tested")
	assertContains(t, runFailingChild(t, "inert properties", "-test.run TestChild -test.v"),
		"--- SKIP: TestChild/a_receipt_follows", "not exercised: `lock` happened in none of", "so nothing was tested")
}

// newTillCase returns a test of sentence on a till with the given replacements.
func newTillCase(sentence string, configure func(*machinetest.Suite), oldAndNew ...string) func(*testing.T) {
	return func(t *testing.T) {
		suite := newMutantSuite(t, reportMode{}, oldAndNew...)
		suite.Spec = loadTillSpec(t, "properties:\n", "properties:\n  subject: "+sentence+"\n")
		if configure != nil {
			configure(suite)
		}
		suite.Properties(t)
	}
}

// skippingCases are tests whose property "subject" is skipped, and the reasons.
var skippingCases = map[string]struct {
	run    func(*testing.T)
	reason string
}{
	"state": {newTillCase("enter serving leads to lock", nil), "not observable: `serving` is a state, and System.State is nil"},
	"var":   {newTillCase("always total < 17", nil), "not observable: `total` is a var"},
	"hidden action": {
		newTillCase("shut leads to lock", func(s *machinetest.Suite) { s.Hidden = []string{"lock"} }, "    exit: lock\n", ""),
		"not observable: Suite.Hidden lists the action `lock`",
	},
	"trigger is excluded": {
		newTillCase("open while fee == 2 leads to unlock", func(s *machinetest.Suite) { s.Params = machine.Fields{machine.Int("fee", 0)} }),
		"not exercised: `open while fee == 2` happened in none of",
	},
	"condition is never true": {newTillCase("never show while total > 18", nil), "not exercised: `total > 18` was true in none of"},
	"action is never reported": {
		newTillCase("never show while filing", nil, "; show(total)", ""), "the system never reported `show`, even where the spec has it",
	},
	"parent state": {func(t *testing.T) {
		suite := newBreakerSuite(t, func(b *lazyBreaker, s *machinetest.System) {
			s.State = func() string { return map[bool]string{false: "active", true: "retired"}[b.state == "retired"] }
		})
		suite.Spec.Properties[0].Title = "subject"
		suite.Properties(t)
	}, "do not show whether `closed` is active"},
}

func TestPropertyWithoutEvidenceIsSkipped(t *testing.T) {
	for name, test := range skippingCases {
		t.Run(name, func(t *testing.T) {
			assertContains(t, runChild(t, name, "-test.run TestChild/subject -test.v", 0), "--- SKIP: TestChild/subject", test.reason)
		})
	}
}
