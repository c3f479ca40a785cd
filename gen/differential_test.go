package gen

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"flag"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/gen/internal/replay"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

var (
	specCount = flag.Int("specs", 10, "how many random specs the differential test compiles")
	firstSeed = flag.Int("seed", 0, "the seed of its first spec")
)

const (
	scriptsPerSpec = 24
	// minOperationCount is the fewest operations that make a random spec worth compiling.
	minOperationCount = 300
	replayPath        = rootPath + "/gen/internal/replay"
)

// TestEnginesMatchInterpreter compiles specs with each engine, and runs scripts on
// their Machine and their Core, whose outcomes the interpreter has computed.
func TestEnginesMatchInterpreter(t *testing.T) {
	d := &differentialTest{t: t, module: newModule(t), tests: jen.NewFile("scratch"), counts: map[string]int{}}
	for _, name := range []string{"rich/courier", "conditions", "faults", "overflow", "statechart"} {
		d.addSpec(path.Base(name), readFile(t, "testdata/"+name+".yaml"), 0)
	}
	d.addSpec("large", buildLargeSpec(240), 0) // more than 256 states, and a chart in several parts
	for seed, end := *firstSeed, d.counts["spec"]+*specCount; d.counts["spec"] < end; seed++ {
		d.addSpec(fmt.Sprint("seed", seed), spectest.GenerateText().Example(seed), minOperationCount)
	}
	d.addUpgrades()
	d.module.writeFiles(map[string]string{"all_test.go": d.tests.GoString()})
	d.module.runGoCommand("test", "-count=1", "-vet=off", ".")
	d.module.runGoCommand("vet", "./...")

	for _, name := range slices.Sorted(maps.Keys(d.counts)) {
		t.Log(name, d.counts[name])
	}
	assertCovered := func(prefix string, names ...string) {
		for _, name := range names {
			if d.counts[prefix+name] == 0 {
				t.Errorf("no script covers %q", prefix+name)
			}
		}
	}
	for _, prefix := range []string{"Machine: ", "Core: "} {
		assertCovered(prefix, "guard call", "several leaves", "range failure", "overflow failure", "loop failure",
			string(replay.Wait), string(replay.Restore), string(replay.FinishTask), string(replay.FinishStaleTask),
			string(machine.NoHandler), string(machine.NoGuardHolds), string(machine.CannotArrive), string(machine.OutOfRange), string(machine.Ended))
	}
	assertCovered("upgrade: ", "refused", "loaded", "new timer", "stored timer", "fired timer", "new task", "stored task", "finished task", "action", "history")
	assertCovered("Machine: ", string(replay.Post), string(machine.Failed), "discard", "restore with a timer", "restore with a task", "restore with history")
	assertCovered("Core: ", string(replay.Unmarshal), string(replay.RestartTasks), "start timer", "cancel timer", "cancel task")
}

type differentialTest struct {
	t      *testing.T
	module module
	tests  *jen.File
	counts map[string]int // of what the scripts cover
}

// addSpec adds the packages and tests of a spec, unless its scripts have fewer than minOperationCount operations.
func (d *differentialTest) addSpec(name, text string, minOperationCount int) {
	s := parseSpec(d.t, text)
	var scripts []replay.Script
	operationCount, hasLoop := 0, map[bool]bool{}
	for seed := range scriptsPerSpec {
		options := scriptOptions{usesCore: seed%2 == 1, usesExtremes: seed%3 == 2}
		// A loop is slow, so each kind of instance has one in every few specs.
		options.allowsLoop = !hasLoop[options.usesCore] && d.counts[getInstanceKind(options.usesCore)+"loop failure"] <= d.counts["spec"]/12
		scripts = append(scripts, generateScript(s, options).Example(seed))
		hasLoop[options.usesCore] = hasLoop[options.usesCore] || slices.ContainsFunc(scripts[seed].Operations, func(op replay.Operation) bool {
			return op.Expected.Result == machine.ErrLoop.Error() || slices.ContainsFunc(op.Expected.Steps, isLoopStep)
		})
		operationCount += len(scripts[seed].Operations)
	}
	if operationCount < minOperationCount {
		return
	}
	for _, script := range scripts {
		d.countCoverage(script)
	}
	var encoded bytes.Buffer
	requireNoError(d.t, gob.NewEncoder(&encoded).Encode(scripts))
	d.module.writeFiles(map[string]string{name + ".gob": encoded.String()})
	for i, engine := range engines {
		// The Core alternates between the engines, so that two packages cover four combinations.
		d.addPackage(name, s, Options{Engine: engine, Core: (d.counts["spec"]+i)%2 == 1})
		d.tests.Func().Id("Test_" + name + "_" + string(engine)).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
			jen.Qual(replayPath, "RunScripts").Call(jen.Id("t"),
				jen.Qual(path.Join(scratchPath, name, string(engine)), "Subject"), jen.Lit(name+".gob"), jen.Lit(text)))
	}
	d.counts["spec"]++
}

func (d *differentialTest) addPackage(name string, s *spec.Spec, options Options) {
	directory := filepath.Join(d.module.dir, name, string(options.Engine))
	writeFiles(d.t, directory, map[string]string{"subject.go": renderSubjectFile(d.t, s, options)})
	files, err := PlanFiles(s, directory, options)
	requireNoError(d.t, err)
	for _, f := range files {
		assertFormatted(d.t, f.Path, string(f.Source))
	}
	requireNoError(d.t, WriteFiles(files))
}

func getInstanceKind(usesCore bool) string {
	if usesCore {
		return "Core: "
	}
	return "Machine: "
}

func (d *differentialTest) countCoverage(script replay.Script) {
	count := func(name string, isCovered bool) {
		if isCovered {
			d.counts[getInstanceKind(script.UsesCore)+name]++
		}
	}
	for _, op := range script.Operations {
		expected, result := op.Expected, op.Expected.Result
		count("operation", true)
		count(string(op.Kind), true)
		count("guard call", len(op.Answers) > 0)
		count("several leaves", len(expected.Leaves) > 1)
		for _, prefix := range []string{"start timer", "cancel timer", "cancel task", "discard"} {
			count(prefix, slices.ContainsFunc(slices.Concat(expected.Calls, expected.TaskCalls), func(call string) bool { return strings.HasPrefix(call, prefix) }))
		}
		for _, step := range expected.Steps {
			result = cmp.Or(string(step.Reason), step.Error)
			count("restore with a timer", len(step.Armed) > 0)
			count("restore with a task", len(step.Tasks) > 0)
			count("restore with history", len(step.History) > 0)
		}
		switch {
		case result == machine.ErrLoop.Error():
			count("loop failure", true)
		case strings.Contains(result, "overflow"):
			count("overflow failure", true)
		case strings.Contains(result, ".."):
			count("range failure", true)
		default:
			count(cmp.Or(result, "accepted"), true)
		}
	}
}
