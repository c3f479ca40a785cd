package scxml

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/gen"
)

const modulePath = "github.com/ordain-go/ordain"

var compilesSCION = flag.Bool("scion-engines", false, "compile the SCION cases with both engines too")

// TestCasesInEngines generates each case with both engines, and runs them all in one test binary.
func TestCasesInEngines(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	dir := t.TempDir()
	tests, packageCount := jen.NewFile("scratch"), 0
	for _, name := range []string{"own", "scion"} {
		t.Run(name, func(t *testing.T) {
			if name == "scion" && !*compilesSCION {
				t.Skip("it compiles about 100 packages; run with -scion-engines")
			}
			for _, c := range caseLoaders[name](t) {
				result := importCase(t, c)
				for _, engine := range []gen.Engine{gen.Stateless, gen.Switch} {
					packageCount++
					packageName := fmt.Sprint(engine, packageCount)
					source, err := gen.Source(result.Spec, gen.Options{Engine: engine, Package: packageName})
					requireNoError(t, err)
					writeFile(t, filepath.Join(dir, packageName, "machine.go"), source)
					importPath := "scratch/" + packageName
					tests.Func().Id("Test_" + packageName).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
						jen.Id("runSteps").Call(jen.Id("t"), jen.Lit(c.Name), jen.Qual(importPath, "New"), jen.Qual(importPath, "NopHooks").Values(),
							printSteps(translateSteps(t, c, result))))
				}
			}
		})
	}
	writeFile(t, filepath.Join(dir, "cases_test.go"), []byte(tests.GoString()))
	for source, destination := range map[string]string{"testdata/driver_test.go.txt": "driver_test.go", "../../go.mod": "go.mod", "../../go.sum": "go.sum"} {
		data, err := os.ReadFile(source)
		requireNoError(t, err)
		writeFile(t, filepath.Join(dir, destination), data)
	}
	root, err := filepath.Abs("../..")
	requireNoError(t, err)
	runGoCommand(t, dir, "mod", "edit", "-module", "scratch", "-require", modulePath+"@v0.0.0", "-replace", modulePath+"="+root)
	output := runGoCommand(t, dir, "test", "-v", "-vet=off", "-gcflags=scratch/...=-N -l -dwarf=false", ".")
	if passCount := strings.Count(output, "--- PASS"); passCount != packageCount {
		t.Errorf("%d machines passed, expected %d", passCount, packageCount)
	}
	t.Logf("%d generated machines passed", packageCount)
}

func printSteps(steps []translatedStep) jen.Code {
	return jen.Index().Id("step").ValuesFunc(func(list *jen.Group) {
		for _, step := range steps {
			fields := jen.Dict{jen.Id("leaves"): jen.Lit(strings.Join(step.leaves, " "))}
			if len(step.values) > 0 {
				fields[jen.Id("values")] = jen.Op(fmt.Sprintf("%#v", step.values))
			}
			if step.event != nil {
				fields[jen.Id("event")], fields[jen.Id("delaySeconds")] = jen.Lit(step.event.Name), jen.Lit(step.event.Duration.Seconds())
			}
			list.Values(fields)
		}
	})
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	requireNoError(t, os.WriteFile(path, data, 0o666))
}

func runGoCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}
