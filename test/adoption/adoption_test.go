package adoption

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine/machinetest"
)

var errFailed = errors.New("test failure")

// getResult returns the error that the field `ok` stands for.
func getResult(with machinetest.Values) error {
	if with.Bool("ok") {
		return nil
	}
	return errFailed
}

// A fault is a defect to inject into one of our implementations. The empty fault injects none.
type fault string

// assertConformance runs suite, and checks that it hides no action and takes every transition.
func assertConformance(t *testing.T, suite *machinetest.Suite) {
	t.Helper()
	if suite.Run(t); suite.Hidden != nil || len(suite.ListUncoveredRules()) > 0 {
		t.Errorf("Suite.Hidden is %q, and %s", suite.Hidden, suite.FormatCoverage())
	}
}

// assertFaultsAreDetected checks that each fault gives a failure that contains its text.
func assertFaultsAreDetected(t *testing.T, newSuite func(*testing.T, fault) *machinetest.Suite, textByFault map[fault]string) {
	for injected, text := range textByFault {
		t.Run(string(injected), func(t *testing.T) {
			f := newSuite(t, injected).FindDifference(t)
			if f == nil {
				t.Fatal("the fault was not detected")
			}
			if t.Logf("\n%s", f); !strings.Contains(strings.Join(strings.Fields(f.String()), " "), text) {
				t.Errorf("the failure does not contain %q", text)
			}
		})
	}
}

func TestAdaptersHaveAtMost50Lines(t *testing.T) {
	for _, name := range []string{"service", "breaker", "supervisor"} {
		source, err := os.ReadFile(name + "_adapter_test.go")
		if lineCount := bytes.Count(source, []byte("\n")); err != nil || lineCount > 50 {
			t.Errorf("the %s adapter has %d lines, and reading it returned %v", name, lineCount, err)
		}
	}
}
