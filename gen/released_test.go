package gen

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec/verify"
)

// releasedDir has a directory for each machine that 7ca8116 shipped. It holds the
// spec, and a trace and snapshots that the generated code of 7ca8116 wrote.
const releasedDir = "testdata/7ca8116"

var releasedMachines = []string{"agent", "child", "loop", "report", "supervisor", "toolcall"}

func getReleasedSpecPath(name string) string { return filepath.Join(releasedDir, name, name+".yaml") }

func TestReleasedTracesVerify(t *testing.T) {
	machineBySpecPath := map[string]string{"../machine/agent/agent.yaml": "agent"}
	for _, name := range releasedMachines {
		machineBySpecPath[getReleasedSpecPath(name)] = name
	}
	for specPath, name := range machineBySpecPath {
		trace := readFile(t, filepath.Join(releasedDir, name, "trace.jsonl"))
		summary, err := verify.Trace(parseSpec(t, readFile(t, specPath)), strings.NewReader(trace))
		if lineCount := strings.Count(trace, "\n"); err != nil || summary.Steps != lineCount {
			t.Errorf("%s: verified %d steps, expected %d: %v", specPath, summary.Steps, lineCount, err)
		}
	}
}

func TestReleasedSnapshotsRestore(t *testing.T) {
	m := newModule(t)
	m.writeFiles(map[string]string{"restore_test.go": readFile(t, filepath.Join(releasedDir, "restore_test.go"))})
	for _, name := range releasedMachines {
		m.addMachine(name, parseSpec(t, readFile(t, getReleasedSpecPath(name))), nil)
		m.writeFiles(map[string]string{name + ".jsonl": readFile(t, filepath.Join(releasedDir, name, "snapshots.jsonl"))})
	}
	m.runGoCommand("test", "-vet=off", ".")
}
