package gen

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// TestGeneratedTestsPass runs, on each engine, the tests of random specs that the checker
// proves, and of a spec with every statechart feature.
func TestGeneratedTestsPass(t *testing.T) {
	m := newModule(t)
	m.tests = true
	for seed, left := *firstSeed, max(*specCount/4, 1); left > 0; seed++ {
		name, text := fmt.Sprint("seed", seed), spectest.GenerateText().Example(seed)
		s, err := spec.Parse(filepath.Join(m.dir, name+".yaml"), []byte(text))
		requireNoError(t, err)
		report, err := check.Spec(t.Context(), s, check.Options{})
		requireNoError(t, err)
		if report.HasPassed() && len(s.Properties) > 0 {
			m.writeFiles(map[string]string{name + ".yaml": text})
			m.addMachine(name, s, nil)
			left--
		}
	}
	uplink := readFile(t, "../machine/machinetest/testdata/uplink.yaml")
	s, err := spec.Parse(filepath.Join(m.dir, "uplink.yaml"), []byte(uplink))
	requireNoError(t, err)
	m.writeFiles(map[string]string{"uplink.yaml": uplink})
	m.addMachine("uplink", s, nil)
	m.runGoCommand("test", "./...")
}
