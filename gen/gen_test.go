package gen

import (
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			golden := "testdata/rich/" + string(engine) + ".golden"
			source := generateSource(t, parseSpec(t, readFile(t, richSpec)), engine)
			if *update {
				writeFiles(t, ".", map[string]string{golden: source})
			}
			if diff := cmp.Diff(strings.ReplaceAll(readFile(t, golden), "\r\n", "\n"), source); diff != "" {
				t.Errorf("the output changed; if that is meant, run with -update (-expected +actual):\n%s", diff)
			}
			assertFormatted(t, golden, source)
			if imported := strings.Contains(source, statelessPath); imported != (engine == Stateless) {
				t.Errorf("imports stateless: %v", imported)
			}
		})
	}
}

func TestOutputIsRepeatable(t *testing.T) {
	// Packages with one name show any dependence on the order of a map.
	imports := minimalSpec + "vars: {a: a.io/log.T, b: b.io/log.T, c: c.io/log.T, d: d.io/time.T}"
	for _, text := range []string{readFile(t, richSpec), imports} {
		for _, engine := range engines {
			s := parseSpec(t, text)
			first := generateSource(t, s, engine)
			for range 5 {
				if generateSource(t, s, engine) != first || generateSource(t, parseSpec(t, text), engine) != first {
					t.Fatalf("%s gives different bytes for:\n%s", engine, text)
				}
			}
		}
	}
}

func TestDefaultEngineIsStateless(t *testing.T) {
	if s := parseSpec(t, minimalSpec); generateSource(t, s, "") != generateSource(t, s, Stateless) {
		t.Error("the default differs from stateless")
	}
}

// TestGeneratedAPI runs a user's test against each engine.
func TestGeneratedAPI(t *testing.T) {
	m := newModule(t)
	m.addMachine("courier", parseSpec(t, readFile(t, richSpec)), map[string]string{"api_test.go": readFile(t, "testdata/rich/api_test.go")})
	m.runGoCommand("test", "-gcflags="+scratchPath+"/...=-dwarf=false", "./...") // optimized, since it counts allocations
}
