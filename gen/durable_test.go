package gen

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
)

var durableSpecCount = flag.Int("durable-specs", 0, "how many random specs the differential test of durable steps compiles")

func TestDurableStepsMatchInterpreter(t *testing.T) {
	if *durableSpecCount == 0 {
		t.Skip("pass -durable-specs to compile random specs")
	}
	module, tests := newModule(t), jen.NewFile("scratch")
	for seed := *firstSeed; seed < *firstSeed+*durableSpecCount; seed++ {
		name, text := fmt.Sprint("seed", seed), spectest.GenerateText().Example(seed)
		s, options := parseSpec(t, text), Options{Durable: true, Engine: engines[seed%2], Core: seed%3 == 0}
		source, err := Source(s, options)
		requireNoError(t, err)
		module.writeFiles(map[string]string{name + "/machine.go": string(source), name + "/open.go": renderDurableOpener(t, s, options)})
		tests.Func().Id("Test_" + name).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
			jen.Qual(replayPath, "RunDurable").Call(jen.Id("t"), jen.Lit(text), jen.Qual(scratchPath+"/"+name, "Open")))
	}
	module.writeFiles(map[string]string{"all_test.go": tests.GoString()})
	module.runGoCommand("test", "-count=1", "-vet=off", ".")
	module.runGoCommand("vet", "./...")
}

// renderDurableOpener returns a Go file that connects the machine beside it to a backend, with guards that answer at random.
func renderDurableOpener(t *testing.T, s *spec.Spec, options Options) string {
	g, err := newGenerator(s, options, &packageScope{})
	requireNoError(t, err)
	file, random := jen.NewFile(g.options.Package), jen.Id("random").Op("*").Qual("math/rand/v2", "Rand")
	file.Type().Id("randomGuards").Struct(jen.Id("DurableHooks"), random)
	for _, guard := range s.Guards {
		file.Func().Params(jen.Id("answers randomGuards")).Id(g.hookNames.guards[guard.Index]).Params(g.printParameters(guard.Args, printContextParam())...).Bool().
			Block(jen.Id("return answers.random.IntN(2) == 0"))
	}
	file.Func().Id("Open").Params(jen.Id("backend").Add(qualifyDurable("Backend")), random).Error().Block(
		jen.Id("_, err := NewDurable").Call(jen.Qual("context", "Background").Call(), jen.Id("backend, randomGuards{random: random}")), jen.Return(jen.Err()))
	return file.GoString()
}

func TestDurableRefusesTypesThatJSONCannotHold(t *testing.T) {
	const localTypes = `package stored

import "time"

type Plain struct {
	At    time.Time
	Next  *Plain
	Lines map[int][]string
	Cache chan int ` + "`json:\"-\"`" + `
}
type Hidden struct{ Plain; secret string }
type Nested struct{ Items []struct{ Callback func() } }
`
	types := []struct{ text, reason string }{
		{"string", ""}, {"error", ""}, {"map[string]any", ""}, {"time.Duration", ""}, {"'*math/big.Int'", ""}, {"Plain", ""}, {"map[net/netip.Addr]State", ""},
		{"chan int", "`chan int` has no JSON form"},
		{"complex128", "`complex128` has no JSON form"},
		{"io.Closer", "`io.Closer` is an interface"},
		{"'[]error'", "`error` is an interface"},
		{"map[float64]int", "the keys of `map[float64]int`"},
		{"Hidden", "the field `secret` of `stored.Hidden` is not exported"},
		{"Nested", "`func()` has no JSON form"},
	}
	text, expectedCount := "machine: stored\ninitial: idle\nstates: {idle: }\nguards: {is-open: {with: {file: io.Closer}}}\nvars:\n", 0
	for index, c := range types {
		text += fmt.Sprintf("  v%d: %s\n", index, c.text)
	}
	module := newModule(t)
	module.writeFiles(map[string]string{"stored/types.go": localTypes})
	_, err := PlanFiles(parseSpec(t, text), filepath.Join(module.dir, "stored"), Options{Durable: true})
	for index, c := range types {
		if c.reason == "" {
			continue
		}
		expectedCount++
		if expected := fmt.Sprintf(":%d:3: a durable machine stores var `v%d` as JSON, which cannot hold it: %s", index+6, index, c.reason); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("the error lacks %q", expected)
		}
	}
	if count := strings.Count(fmt.Sprint(err), "a durable machine stores"); count != expectedCount {
		t.Errorf("%d types are refused, expected %d:\n%v", count, expectedCount, err)
	}

	for _, declaration := range []string{"params: {p: io.Closer}", "events: {e: {with: {f: chan int}}}", "actions: {a: {with: {f: chan int}}}", "tasks: {k: {returns: {f: chan int}}}"} {
		s := parseSpec(t, "machine: stored\ninitial: idle\nstates: {idle: }\n"+declaration)
		if _, err := PlanFiles(s, filepath.Join(module.dir, "new", "directory"), Options{Durable: true}); !strings.Contains(fmt.Sprint(err), "JSON, which cannot hold it") {
			t.Errorf("the error for %q is %v", declaration, err)
		}
	}
}
