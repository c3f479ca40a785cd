package machinetest_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

// caseVariable is the environment variable that selects a child test binary's failing case.
const caseVariable = "MACHINETEST_CASE"

var failingCases = map[string]func(*testing.T){
	"late": func(t *testing.T) { newMutantSuite(t, reportMode{}, "idle: 1s", "idle: 2s").Run(t) },
	"random": func(t *testing.T) {
		t.Run("conformance", newMutantSuite(t, reportMode{}, "do: receipt", "do: remind").Conformance)
	},
	"leak": func(t *testing.T) { runWithConcurrent(t, newAlteredSuite(t, leakAtOpen)) },
	"race": func(t *testing.T) { newLostUpdateSuite(t).Concurrent(t) },
	"random race": func(t *testing.T) {
		suite := newLostUpdateSuite(t)
		suite.Serialized = true
		suite.Concurrent(t)
	},
	"inert": func(t *testing.T) { runWithConcurrent(t, newInertSuite(t)) },
	"inert properties": func(t *testing.T) {
		newAlteredSuite(t, func(_ *machinetest.Recorder, s *machinetest.System) {
			for name := range s.Events {
				s.Events[name] = func(machinetest.Values) {}
			}
		}).Properties(t)
	},
	"empty":  func(t *testing.T) { new(machinetest.Suite).Run(t) },
	"digest": func(t *testing.T) { machinetest.LoadGenerated(t, "testdata/till.yaml", "stale") },
	"file":   func(t *testing.T) { machinetest.Load(t, "absent.yaml") },
	"title":  func(t *testing.T) { newMutantSuite(t, reportMode{}).FindViolation(t, "none such") },
	"reach":  func(t *testing.T) { newMutantSuite(t, reportMode{}).FindViolation(t, "it can fill up") },

	"hidden":    newMisconfiguredCase(func(s *machinetest.Suite) { s.Hidden = []string{"lick"} }),
	"params":    newMisconfiguredCase(func(s *machinetest.Suite) { s.Params = machine.Fields{machine.Int("fee", 10)} }),
	"timer":     newMisconfiguredCase(func(s *machinetest.Suite) { s.Durations = map[string]time.Duration{"open": 1} }),
	"stream":    newMisconfiguredCase(func(s *machinetest.Suite) { s.Streams = [][]string{{"lick"}} }),
	"repeated":  newMisconfiguredCase(func(s *machinetest.Suite) { s.Streams, s.Unordered = [][]string{{"lock"}}, []string{"lock"} }),
	"tolerance": newMisconfiguredCase(func(s *machinetest.Suite) { s.Tolerance = -time.Second }),
	"negative":  newMisconfiguredCase(func(s *machinetest.Suite) { s.Durations = map[string]time.Duration{"idle": -time.Second} }),
}

// runWithConcurrent also runs the subtest that Run omits after a sequential failure.
func runWithConcurrent(t *testing.T, suite *machinetest.Suite) {
	suite.Run(t)
	t.Run("concurrent", suite.Concurrent)
}

func newMisconfiguredCase(configure func(*machinetest.Suite)) func(*testing.T) {
	return func(t *testing.T) {
		suite := newMutantSuite(t, reportMode{})
		configure(suite)
		suite.Run(t)
	}
}

func TestChild(t *testing.T) {
	run := failingCases[os.Getenv(caseVariable)]
	if run == nil {
		run = skippingCases[os.Getenv(caseVariable)].run
	}
	if run == nil {
		t.Skip("other tests run this in a child process")
	}
	run(t)
}

func FuzzChild(f *testing.F) {
	if os.Getenv(caseVariable) == "" {
		f.Skip("another test runs this in a child process")
	}
	newMutantSuite(f, reportMode{}, "do: receipt", "do: remind").Fuzz(f)
}

// runFailingChild runs the named case in a child process and returns its output. It passes
// flags through a shell, to test their quoting.
func runFailingChild(t *testing.T, name, flags string) string {
	t.Helper()
	return runChild(t, name, flags, 1)
}

func runChild(t *testing.T, name, flags string, expectedStatus int) string {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), "sh", "-c", `exec "$0" `+flags, self)
	// Rapid writes its fail files in the working directory.
	child.Dir, child.Env = t.TempDir(), append(os.Environ(), caseVariable+"="+name)
	if err := os.CopyFS(child.Dir+"/testdata", os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	output, err := child.CombinedOutput()
	if child.ProcessState.ExitCode() != expectedStatus {
		t.Fatalf("the child exited with %v, expected status %d:\n%s", err, expectedStatus, output)
	}
	return string(output)
}

func findSubmatches(t *testing.T, pattern, text string) []string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[1:]
}

func TestFailingSuitePrintsTrace(t *testing.T) {
	const trace = `
		till.yaml:46: property "it's open for a while only" fails
		    unlock leads to lock within idle

		        event          actions  state
		     0  (start) fee=0  -        closed
		     1  open           unlock   serving
		=>   2  wait 1s        -        filing

		    ` + "`lock` is still pending, and `idle` is not armed"
	output := runFailingChild(t, "late", "-test.run TestChild -test.v")
	assertContains(t, output, trace, "--- FAIL: TestChild/conformance", "--- PASS: TestChild/no_total_when_shut",
		"--- SKIP: TestChild/the_total_is_capped")
	if strings.Contains(output, "transitions taken") {
		t.Errorf("coverage follows a failure:\n%s", output)
	}
	if strings.Contains(output, "TestChild/concurrent") {
		t.Errorf("Concurrent ran after a sequential failure:\n%s", output)
	}

	rerunOutput := runFailingChild(t, "late", "-test.v -test.run "+findSubmatches(t, `To reproduce: go test -run (.*)`, output)[0])
	if assertContains(t, rerunOutput, trace); strings.Count(rerunOutput, "=== RUN") != 2 {
		t.Errorf("more than the one subtest ran:\n%s", rerunOutput)
	}
}

func TestRandomFailureIsReproducible(t *testing.T) {
	const lastLine = "=> 3 filed >>remind<< closed"
	output := runFailingChild(t, "random", "-test.run TestChild")
	assertContains(t, output, lastLine)
	flags := findSubmatches(t, `specify -run=(\S+) .*(-rapid.seed=\d+)`, output)
	assertContains(t, runFailingChild(t, "random", "-test.run="+strings.Join(flags, " ")), lastLine, "failed after 0 tests")
}

func TestLeakFailsTheSuiteButNoProperty(t *testing.T) {
	assertContains(t, runFailingChild(t, "leak", "-test.run TestChild -test.v"), "machinetest_test.blockForever", "-rapid.seed=",
		"--- PASS: TestChild/a_receipt_follows", "--- FAIL: TestChild/conformance", "--- FAIL: TestChild/paths", "--- FAIL: TestChild/concurrent")
	assertContains(t, runFailingChild(t, "leak", "-test.run TestChild/a_receipt_follows"), "goroutines leaked")
}

func TestFuzzSeedsDetectFault(t *testing.T) {
	assertContains(t, runFailingChild(t, "fuzz", "-test.run FuzzChild"), "=> 3 filed >>remind<< closed", "go test -run '^FuzzChild$/^seed#")
}

func TestMisuse(t *testing.T) {
	for name, expected := range map[string]string{
		"empty":     "Suite.Spec and Suite.New must not be nil",
		"digest":    "till.yaml has changed since the code was generated",
		"file":      "absent.yaml",
		"title":     `no property "none such"`,
		"reach":     "cannot violate the `reachable` property \"it can fill up\"",
		"hidden":    `in Suite.Hidden: the spec has no action "lick"`,
		"params":    "in Suite.Params: param `fee` is 10, outside 0..9",
		"timer":     `in Suite.Durations: the spec has no timer "open"`,
		"stream":    `in Suite.Streams: the spec has no action "lick"`,
		"repeated":  `in Suite.Unordered: the action "lock" is already listed`,
		"tolerance": "Suite.Tolerance is -1s, expected 0 to 24h0m0s",
		"negative":  `"idle" is -1s, expected 0 or more`,
	} {
		t.Run(name, func(t *testing.T) { assertContains(t, runFailingChild(t, name, "-test.run TestChild"), expected) })
	}
}
