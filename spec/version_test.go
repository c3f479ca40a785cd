package spec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

// Durable stores hold versions, so these values must never change.
func TestVersionIsStableAcrossReleases(t *testing.T) {
	text := readFile(t, "testdata/version.yaml")
	for encoding, encode := range encodings {
		if actual, expected := parseSpec(t, encode(text)).ComputeVersion(), "e183e3470dc332a6"; actual != expected {
			t.Errorf("saved as %s, the version is %s, expected %s", encoding, actual, expected)
		}
	}
}

func computeEditedVersion(t *testing.T, edit [2]string) string {
	t.Helper()
	text := readFile(t, "testdata/version.yaml")
	if !strings.Contains(text, edit[0]) {
		t.Fatalf("the spec does not contain %q", edit[0])
	}
	return parseSpec(t, strings.Replace(text, edit[0], edit[1], 1)).ComputeVersion()
}

func TestVersionIgnoresWhatDoesNotAffectInstances(t *testing.T) {
	expected := computeEditedVersion(t, [2]string{})
	for _, edit := range [][2]string{
		{"machine: order", "# comment\nmachine: order\ndoc: text"},
		{"machine: order", "machine: order\nupgrades-from: [testdata/version.yaml]"},
		{"always count <= 3", "never ship"},
		{"count: 0..3", "count: {type: 0..3, check: 0..1, renamed-from: total}"},
		{"  paid: bool\n  count: 0..3", "  count: 0..3\n  paid: bool"},
		{"[low, high]", "{type: [high, low], default: low}"},
		{"arrives: open", "arrives: open, fair: true, check: paid"},
		{"count + 1", "(count + 1)"},
		{"{retry: idle, cancel: closed}", "{cancel: closed, retry: idle}"},
		{"idle: , paused: {final: true}", "paused: {final: true}, idle: "},
		{"1m", "60s"},
	} {
		if actual := computeEditedVersion(t, edit); actual != expected {
			t.Errorf("replacing %q with %q changes the version", edit[0], edit[1])
		}
	}
}

func TestVersionChangesWithBehaviourAndStoredData(t *testing.T) {
	editByVersion := map[string]string{computeEditedVersion(t, [2]string{}): "no edit"}
	for _, edit := range [][2]string{
		{"machine: order", "machine: sale"},
		{"count: 0..3", "count: 0..4"},
		{"count: 0..3", "count: {type: 0..3, default: 1}"},
		{"count: 0..3", "count: 0..3\n  extra: bool"},
		{"[low, high]", "[high, low]"},
		{"[low, high]", "[low, high, urgent]"},
		{"sandbox", "live"},
		{"persist: true", "persist: false"},
		{"cause: error", "cause: string"},
		{"1m", "2m"},
		{"{expiry: 1m, poll: 1s}", "{poll: 1s, expiry: 1m}"},
		{"arrives: open", "arrives: paid"},
		{"internal: true", "internal: false"},
		{"amount: int", "amount: 0..9"},
		{"receipt: string", "receipt: int"},
		{"initial: idle", "initial: paused"},
		{"entry:", "exit:"},
		{"every:", "after:"},
		{"history: deep", "history: shallow"},
		{"default: idle", "default: paused"},
		{"reenter: true", "reenter: false"},
		{"charge(count)", "charge(1)"},
		{"not paid and", "not paid or"},
		{"count + 1", "count - 1"},
		{"on-done: closed", "always: closed"},
		{"closed: {final: true}", "closed: {}"},
		{"{if: paid, to: closed}, ignore", "ignore, {if: paid, to: closed}"},
	} {
		version := computeEditedVersion(t, edit)
		if other, isTaken := editByVersion[version]; isTaken {
			t.Errorf("%q has the same version as %q", edit[1], other)
		}
		editByVersion[version] = edit[1]
	}
}

// writeVersions creates files in a new working directory.
func writeVersions(t *testing.T, textByPath map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range textByPath {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUpgradesFromLoadsEachFileOnce(t *testing.T) {
	const versionCount = 40
	textByPath := map[string]string{}
	var earlier []string
	for i := range versionCount {
		text := "machine: m\nupgrades-from: [" + strings.Join(earlier, ", ") + "]" + oneState
		textByPath[fmt.Sprintf("v%d/m.yaml", i)] = encodings["UTF-16LE and CRLF"](text)
		earlier = append(earlier, fmt.Sprintf("../v%d/m.yaml", i))
	}
	writeVersions(t, textByPath)
	s, err := spec.Load(fmt.Sprintf("v%d/m.yaml", versionCount-1))
	if err != nil {
		t.Fatal(err)
	}
	if len(s.UpgradesFrom) != versionCount-1 || s.UpgradesFrom[1].UpgradesFrom[0] != s.UpgradesFrom[0] {
		t.Errorf("UpgradesFrom has %d specs, expected %d that share their earlier versions", len(s.UpgradesFrom), versionCount-1)
	}
}

func TestUpgradesFromErrors(t *testing.T) {
	writeVersions(t, map[string]string{
		"v1.yaml":      "machine: m" + oneState,
		"other.yaml":   "machine: other" + oneState,
		"system.yaml":  "system: s\ninstances: {a: v1.yaml}",
		"invalid.yaml": "machine: m\nunknown: 1" + oneState,
		"cycle.yaml":   "machine: m\nupgrades-from: m.yaml" + oneState,
	})
	for value, expected := range map[string]string{
		"[missing.yaml]":       "m.yaml:2:17: there is no file `missing.yaml`; the path is relative to this spec's file",
		"[other.yaml]":         "m.yaml:2:17: `other.yaml` is machine `other`, not an earlier version of `m`",
		"[system.yaml]":        "m.yaml:2:17: `system.yaml` is a system, but `upgrades-from` needs the spec of one machine",
		"[invalid.yaml]":       "invalid.yaml:2:1: unknown key `unknown`",
		"[m.yaml]":             "m.yaml:2:17: `upgrades-from` has a cycle: `m.yaml` is this spec, or upgrades from it",
		"[cycle.yaml]":         "cycle.yaml:2:16: `upgrades-from` has a cycle: `m.yaml` is this spec, or upgrades from it",
		"[v1.yaml, ./v1.yaml]": "m.yaml:2:26: `./v1.yaml` is already listed",
		"['']":                 "m.yaml:2:17: a path in `upgrades-from` is empty",
		"{v1: v1.yaml}":        "m.yaml:2:16: a path in `upgrades-from` must be text, not a mapping",
	} {
		if actual := parseErrors(t, "m.yaml", "machine: m\nupgrades-from: "+value+oneState).Error(); !strings.HasPrefix(actual, expected) {
			t.Errorf("%s: got error %q, expected %q", value, actual, expected)
		}
	}
}
