package machinetest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
)

const startInput = "(start) fee=0"

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		name, old, new string
		mode           reportMode
		trace          string
		parts          []string
	}{
		{"wrong action", "do: receipt", "do: remind", reportMode{}, startInput + "; open; shut; filed", []string{">>remind<<", "transition `filed in filing -> ", "spec: receipt", "system: remind"}},
		{"wrong argument", "show(total)", "show(total + 1)", reportMode{}, startInput + "; open; pay coins=1", []string{"spec: show(total=1)", "system: show(total=2)"}},
		{"wrong for large fields", "pay: {if: total < 12,", "pay: {if: total < 12 and event.coins < 4,", reportMode{}, startInput + "; open; pay coins=4", []string{"spec: show(total=4)", "system: none"}},
		{"wrong for one param", "total = fee", "total = 0", reportMode{}, "(start) fee=1; open; pay coins=1", nil},
		{"early timer", "idle: 1s", "idle: 900ms", reportMode{}, startInput + "; open; wait 900ms", []string{">>lock<<", "spec: none"}},
		{"late timer", "idle: 1s", "idle: 1001ms", reportMode{}, startInput + "; open; wait 1s", []string{"spec: lock"}},
		{"only with the timers in another order", "{do: remind}", "{do: lock}", reportMode{callsDuration: true}, startInput + "; open; wait 1s", []string{"spec: remind"}},
		{"default durations are preferred", "idle: filing", "idle: {do: remind, to: filing}", reportMode{callsDuration: true}, startInput + "; open; wait 1s", []string{"system: lock, remind"}},
		{"wrong state", "shut: filing", "shut: closed", reportMode{steps: true}, startInput + "; open; shut", []string{"transition `shut in ", "spec: shut -> filing", "system: shut -> closed"}},
		{"var not assigned", "unlock; total = fee", "unlock", reportMode{steps: true}, "(start) fee=1; open", []string{"total"}},
		{"early step", "idle: 1s", "idle: 900ms", reportMode{steps: true}, startInput + "; open; wait 900ms", []string{"reported `idle`, but no step was expected"}},
		{"late step", "idle: 1s", "idle: 2s", reportMode{steps: true}, startInput + "; open; wait 1s", []string{"reported no step for `idle`"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assertFailure(t, newMutantSuite(t, c.mode, c.old, c.new).FindDifference(t), c.trace, c.parts...)
		})
	}
}

func TestViolationInAReportedStepIsMarked(t *testing.T) {
	suite := newMutantSuite(t, reportMode{steps: true}, "do: receipt", "do: receipt; show(0)")
	suite.Spec = loadTillSpec(t, "do: receipt", "do: receipt; show(0)")
	assertFailure(t, suite.FindViolation(t, "no total when shut"), startInput+"; open; shut; filed", "receipt, >>show(total=0)<<")
}

func TestViolations(t *testing.T) {
	for _, c := range []struct{ name, old, new, title, trace, part string }{
		{"forbidden action", "do: receipt", "do: receipt; show(0)", "no total when shut", startInput + "; open; shut; filed", "receipt, >>show(total=0)<<"},
		{"late response", "idle: 1s", "idle: 2s", "it's open for a while only", startInput + "; open; wait 1s", "`lock` is still pending, and `idle` is not armed"},
		{"no response", "do: receipt, ", "", "a receipt follows", startInput + "; open; shut; filed; wait 1m0s", "`receipt` is still pending, and no timer or fair event is enabled"},
	} {
		t.Run(c.name, func(t *testing.T) {
			suite := newMutantSuite(t, reportMode{}, c.old, c.new)
			for _, p := range suite.Spec.Properties[:3] {
				if f := suite.FindViolation(t, p.Title); p.Title == c.title {
					if assertFailure(t, f, c.trace, c.part, p.Sentence); f.Property != p {
						t.Errorf("Failure.Property is %v", f.Property)
					}
				} else if f != nil && c.name != "late response" { // in that case lock also follows receipt
					t.Errorf("another property fails:\n%s", f)
				}
			}
		})
	}
}

func blockForever() { select {} }

func leakAtOpen(_ *machinetest.Recorder, s *machinetest.System) {
	open := s.Events["open"]
	s.Events["open"] = func(with machinetest.Values) { go blockForever(); open(with) }
}

func TestSystemAndAdapterFaults(t *testing.T) {
	type (
		recorder = machinetest.Recorder
		system   = machinetest.System
		values   = machinetest.Values
	)
	for _, c := range []struct {
		name  string
		alter func(*recorder, *system)
		trace string
		parts []string
	}{
		{"leak", leakAtOpen, startInput + "; open", []string{"goroutines leaked after this trace and Close: goroutine", "machinetest_test.blockForever"}},
		{"leaked ticker", func(*recorder, *system) {
			go func() {
				for {
					time.Sleep(time.Second)
				}
			}()
		}, startInput, []string{"goroutines leaked", "time.Sleep"}},
		{"Close hangs", func(_ *recorder, s *system) { s.Close = blockForever }, startInput, []string{"Close does not return", "machinetest_test.blockForever"}},
		{"Close panics", func(_ *recorder, s *system) { s.Close = func() { panic("test panic") } }, startInput, []string{"Close panicked: test panic"}},
		{"New panics", func(*recorder, *system) { panic("test panic") }, startInput, []string{"New panicked: test panic", "faults_test.go"}},
		{"New blocks", func(*recorder, *system) { time.Sleep(time.Second) }, startInput, []string{"Suite.New must not block"}},
		{"event panics", func(_ *recorder, s *system) { s.Events["shut"] = func(values) { panic("test panic") } }, startInput + "; open; shut", []string{"shut panicked: test panic", "faults_test.go"}},
		{"serialized event blocks", func(_ *recorder, s *system) { s.Events["open"] = func(values) { blockForever() } }, startInput, []string{`"open" blocked, but Suite.Serialized is set`}},
		{"serialized event sleeps", func(_ *recorder, s *system) { s.Events["open"] = func(values) { time.Sleep(time.Second) } }, startInput + "; wait 1s; open", []string{`"open" blocked, but`}},
		{"event missing", func(_ *recorder, s *system) { delete(s.Events, "pay") }, startInput, []string{`no function for the event "pay"`}},
		{"timer among the events", func(_ *recorder, s *system) { s.Events["idle"] = func(values) {} }, startInput, []string{`"idle", which is not an event`}},
		{"unknown action", func(r *recorder, _ *system) { r.Action("lick") }, startInput, []string{`no action "lick"`}},
		{"argument missing", func(r *recorder, _ *system) { r.Action("show") }, startInput, []string{"expected the argument total of type int"}},
		{"argument of another type", func(r *recorder, _ *system) { r.Action("show", machine.Bool("total", true)) }, startInput, []string{"expected the argument total"}},
		{"extra argument", func(r *recorder, _ *system) { r.Action("lock", machine.Int("n", 1)) }, startInput, []string{"expected only ()"}},
		{"unknown timer", func(r *recorder, _ *system) { r.Duration("open") }, startInput, []string{`no timer "open"`}},
		{"unknown param", func(r *recorder, _ *system) { r.Params().Int("fie") }, startInput, []string{`no field or param is named "fie" among: fee=0`}},
		{"Errorf during a wait", func(r *recorder, s *system) {
			timer := time.AfterFunc(time.Second, func() { r.Errorf("too %s", "long") })
			s.Close = func() { timer.Stop() }
		}, startInput + "; wait 1s", []string{"too long"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assertFailure(t, newAlteredSuite(t, c.alter).FindDifference(t), c.trace, c.parts...)
		})
	}
}

func TestCleanupFailureDoesNotMaskOtherFailures(t *testing.T) {
	for name, injectFault := range map[string]func(*machinetest.System){
		"leak":        func(*machinetest.System) { go blockForever() },
		"Close hangs": func(s *machinetest.System) { s.Close = blockForever },
	} {
		t.Run(name, func(t *testing.T) {
			suite := newMutantSuite(t, reportMode{}, "do: receipt", "do: remind")
			faulty := suite.New
			suite.New = func(r *machinetest.Recorder) machinetest.System {
				system := faulty(r)
				injectFault(&system)
				return system
			}
			assertFailure(t, suite.FindDifference(t), startInput+"; open; shut; filed", "the actions differ")
			if f := suite.FindViolation(t, "no total when shut"); f != nil {
				t.Errorf("a property that holds fails:\n%s", f)
			}
		})
	}
}

func TestLeakShowsOnlyItsOwnGoroutines(t *testing.T) {
	if f := newAlteredSuite(t, leakAtOpen).FindDifference(t); strings.Count(f.Message, "synctest bubble") != 1 {
		t.Error(f)
	}
}
