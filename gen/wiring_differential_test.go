package gen

import (
	"flag"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var (
	systemCount      = flag.Int("systems", 4, "how many random systems the wiring test compiles")
	usesRaceDetector = flag.Bool("systems.race", false, "run those systems with the race detector")
)

// propertiesPattern matches the properties of a random system or machine, which need not hold.
var propertiesPattern = regexp.MustCompile(`(?m)^properties:\n(  .*\n)*`)

func parseSystem(t testing.TB, archive string) *spec.System {
	t.Helper()
	system, err := spectest.ParseSystemArchive(archive)
	requireNoError(t, err)
	return system
}

// TestWiringMatchesInterpreter compiles systems, runs them with concurrent random events, and verifies their traces.
func TestWiringMatchesInterpreter(t *testing.T) {
	m, tests := newModule(t), jen.NewFile("scratch")
	addSystem := func(name, archive string, engine Engine, mayFail bool) {
		files, err := PlanSystemFiles(parseSystem(t, archive), filepath.Join(m.dir, name), SystemOptions{Engine: engine})
		requireNoError(t, err)
		assertFormatted(t, files[0].Path, string(files[0].Source))
		requireNoError(t, WriteFiles(files))
		tests.Func().Id("Test_" + name).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
			jen.Id("runSystem").Call(jen.Id("t"), jen.Qual(path.Join(scratchPath, name), "New"), jen.Lit(archive), jen.Lit(mayFail)))
	}
	m.writeFiles(map[string]string{"depot/porter/parcel.go": "package porter\n\ntype Parcel struct{ Label string }\n"})
	addSystem("depot", readFile(t, "testdata/wiring/depot.txtar"), Switch, false)
	for seed, count := *firstSeed, 0; count < *systemCount; seed++ {
		archive := propertiesPattern.ReplaceAllString(spectest.GenerateSystemText().Example(seed), "")
		report, err := check.System(t.Context(), parseSystem(t, archive), check.Options{MaxStates: 20_000})
		if err != nil {
			t.Logf("skipping seed %d: %v", seed, err)
			continue
		}
		mayFail := slices.ContainsFunc(report.Failures, func(f check.Failure) bool { return f.Kind != check.DeadEnd })
		// Only every third system may fail, since a failure shortens its runs.
		if !mayFail || count%3 == 2 {
			addSystem(fmt.Sprint("seed", seed), archive, engines[count%len(engines)], mayFail)
			count++
		}
	}
	m.writeFiles(map[string]string{"all_test.go": tests.GoString(), "driver_test.go": readFile(t, "testdata/wiring/driver_test.go")})
	t.Log(m.runGoCommand("test", "-count=1", "-v", fmt.Sprint("-race=", *usesRaceDetector), "."))
}
