package gen

import (
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/spec"
)

var engines = []Engine{Stateless, Switch}

const (
	richSpec = "testdata/rich/courier.yaml"
	// minimalSpec is a minimal spec. More keys may follow it.
	minimalSpec = "machine: tiny\ninitial: only\nstates: {only: }\n"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(data)
}

func writeFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		requireNoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

func parseSpec(t testing.TB, text string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("spec.yaml", []byte(text))
	requireNoError(t, err)
	return s
}

func generateSource(t testing.TB, s *spec.Spec, engine Engine) string {
	t.Helper()
	source, err := Source(s, Options{Engine: engine})
	requireNoError(t, err)
	return string(source)
}

func assertFormatted(t testing.TB, name, source string) {
	t.Helper()
	formatted, err := format.Source([]byte(source))
	requireNoError(t, err)
	if string(formatted) != source {
		t.Errorf("gofmt changes %s:\n%s", name, cmp.Diff(source, string(formatted)))
	}
}

const (
	rootPath = "github.com/ordain-go/ordain"
	// scratchPath lies under gen, so that the module may import gen/internal.
	scratchPath = rootPath + "/gen/scratch"
)

// A module is a temporary Go module that uses this checkout of ordain.
type module struct {
	t     *testing.T
	dir   string
	tests bool // generate them too
}

func newModule(t *testing.T) module {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	root, err := filepath.Abs("..")
	requireNoError(t, err)
	m := module{t: t, dir: t.TempDir()}
	m.writeFiles(map[string]string{"go.mod": readFile(t, "../go.mod"), "go.sum": readFile(t, "../go.sum")})
	m.runGoCommand("mod", "edit", "-module", scratchPath, "-require", rootPath+"@v0.0.0", "-replace", rootPath+"="+root)
	return m
}

func (m module) writeFiles(files map[string]string) {
	m.t.Helper()
	writeFiles(m.t, m.dir, files)
}

// addMachine generates the machine into the package name/engine, for each engine,
// beside the given files.
func (m module) addMachine(name string, s *spec.Spec, siblings map[string]string) {
	m.t.Helper()
	for _, engine := range engines {
		dir := filepath.Join(m.dir, name, string(engine))
		writeFiles(m.t, dir, siblings)
		files, err := PlanFiles(s, dir, Options{Engine: engine, Tests: m.tests})
		if err != nil {
			m.t.Errorf("%s: %v", name, err)
			return
		}
		for _, f := range files {
			assertFormatted(m.t, f.Path, string(f.Source))
		}
		requireNoError(m.t, WriteFiles(files))
	}
}

// runGoCommand returns the output of a go command, which must succeed.
func (m module) runGoCommand(args ...string) string {
	m.t.Helper()
	cmd := exec.CommandContext(m.t.Context(), "go", args...)
	cmd.Dir = m.dir
	// No flag may apply to the dependencies, which would then be compiled and vetted a second time.
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false -vet=off '-gcflags="+scratchPath+"/...=-N -l -dwarf=false'")
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}
