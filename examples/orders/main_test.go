package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/sqlite"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/verify"
)

// mainVariable makes the test binary run as the command.
const mainVariable = "ORDERS_RUN_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(mainVariable) != "" {
		main()
		return
	}
	m.Run()
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(text)
}

func runCommand(t *testing.T, store string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Args[0], "-store", store)
	command.Env, command.Stderr = append(os.Environ(), mainVariable+"=1"), t.Output()
	output, err := command.Output()
	requireNoError(t, err)
	// On a slow machine a lease can expire, which repeats a hook with the same key.
	return strings.Join(slices.Compact(strings.Split(string(output), "\n")), "\n")
}

var (
	orderPrefix = regexp.MustCompile(`(?m)^  \w+-`)
	keyToken    = regexp.MustCompile(`key \w+-`)
)

// removeRandomParts keeps the part of each ID that is the same in every run.
func removeRandomParts(output string) string {
	return keyToken.ReplaceAllString(orderPrefix.ReplaceAllString(output, "  "), "key ")
}

func TestOrdersSurviveKillAndUpgrade(t *testing.T) {
	store := filepath.Join(t.TempDir(), "orders.db")
	for range 2 { // the second run finds the ended orders of the first
		output := runCommand(t, store)
		if !strings.Contains(removeRandomParts(readFile(t, "README.md")), "$ go run .\n"+removeRandomParts(output)+"```") {
			t.Errorf("the output differs from that in README.md:\n%s", output)
		}
		if captures := regexp.MustCompile(`.*: capture .*`).FindAllString(output, -1); len(captures) != 2 || captures[0] != captures[1] {
			t.Errorf("the captures are %q, expected two with one key", captures)
		}
	}

	backend, err := sqlite.OpenDatabase(store, sqlite.WithReadOnly())
	requireNoError(t, err)
	defer func() { requireNoError(t, backend.Close()) }()
	listing, err := backend.ListRecords(t.Context(), durable.Query{Machine: "order"})
	requireNoError(t, err)
	if len(listing.Records) != 4 {
		t.Fatalf("the store has %d orders, expected 4", len(listing.Records))
	}
	for _, path := range []string{"v1/order.yaml", "v2/order.yaml"} {
		s, err := spec.Load(path)
		requireNoError(t, err)
		for _, record := range listing.Records {
			var trace bytes.Buffer
			requireNoError(t, backend.WriteTrace(t.Context(), &trace, "order", record.ID, s.ComputeVersion()))
			if _, err := verify.Trace(s, &trace); err != nil {
				t.Errorf("the history of %s under %s: %v", record.ID, path, err)
			}
		}
	}
}

func TestSpecsAndUpgradeAreProvedForAllValues(t *testing.T) {
	current := check.Test(t, "v2/order.yaml")
	reports := append(current.ListUpgrades(), current, check.Test(t, "v1/order.yaml"))
	if len(reports) != 3 {
		t.Fatalf("there are %d reports, expected one for each version and one for the upgrade", len(reports))
	}
	for _, report := range reports {
		if report.Strict = true; !report.HasPassed() || report.GetScope() != check.AllValues {
			t.Errorf("expected a proof for all values:\n%s", report)
		}
	}
}

// README.md shows this edit.
func TestUnsafeUpgradeIsRefused(t *testing.T) {
	from, err := spec.Load("v1/order.yaml")
	requireNoError(t, err)
	text := strings.Replace(readFile(t, "v2/order.yaml"), "    renamed-from: paid\n",
		"    renamed-from: paid\n    always: {if: refunded == total, to: closed}\n", 1)
	to, err := spec.Parse("v2/order.yaml", []byte(text))
	requireNoError(t, err)
	report, err := check.Upgrade(t.Context(), from, to, check.Options{})
	requireNoError(t, err)
	if report.GetLoadVerdict() != check.Failed {
		t.Errorf("expected a stored order that does not load:\n%s", report)
	}
}
