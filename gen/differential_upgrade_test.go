package gen

import (
	"bytes"
	"encoding/gob"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/dave/jennifer/jen"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/gen/internal/replay"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

var upgradeCount = flag.Int("upgrades", 1, "how many random pairs of versions the differential test restores across")

// addUpgrades holds the interpreter's Upgrade, which the checker's proof follows, to a compiled Restore.
func (d *differentialTest) addUpgrades() {
	d.addUpgrade("upgrade", readFile(d.t, "testdata/upgrade/before.yaml"), readFile(d.t, "testdata/upgrade/after.yaml"))
	for seed := *firstSeed; seed < *firstSeed+*upgradeCount; seed++ {
		texts := spectest.GenerateVersions(spectest.GenerateText().Example(seed), 2).Example(seed)
		d.addUpgrade(fmt.Sprint("upgrade", seed), texts[0], texts[1])
	}
}

func (d *differentialTest) addUpgrade(name, fromText, toText string) {
	from, to := parseSpec(d.t, fromText), parseSpec(d.t, toText)
	if len(from.ListTriggers()) == 0 {
		return
	}
	var cases []replay.UpgradeCase
	for seed := range scriptsPerSpec {
		cases = append(cases, rapid.Custom(func(t *rapid.T) []replay.UpgradeCase { return drawUpgradeCases(t, from, to) }).Example(seed)...)
	}
	if cases == nil {
		return
	}
	for _, c := range cases {
		d.countUpgradeCoverage(c)
	}
	var encoded bytes.Buffer
	requireNoError(d.t, gob.NewEncoder(&encoded).Encode(cases))
	d.module.writeFiles(map[string]string{name + ".gob": encoded.String()})
	d.addPackage(name, to, Options{Engine: Switch, Core: true})
	d.tests.Func().Id("Test_" + name).Params(jen.Id("t").Op("*").Qual("testing", "T")).Block(
		jen.Qual(replayPath, "RunUpgrades").Call(jen.Id("t"),
			jen.Qual(path.Join(scratchPath, name, string(Switch)), "Subject"), jen.Lit(name+".gob"), jen.Lit(fromText+"---\n"+toText)))
}

func (d *differentialTest) countUpgradeCoverage(c replay.UpgradeCase) {
	deadlines, ids := slices.Collect(maps.Values(c.Expected.Timers)), slices.Collect(maps.Values(c.Expected.Tasks))
	for name, isCovered := range map[string]bool{
		"refused": c.IsRefused, "loaded": !c.IsRefused, "action": c.Actions != nil, "history": c.Expected.History != nil,
		"new timer": slices.Contains(deadlines, replay.NewDeadline), "stored timer": slices.Contains(deadlines, replay.StoredDeadline),
		"fired timer": slices.Contains(deadlines, "fired"), "finished task": slices.Contains(ids, 0),
		"new task": slices.Contains(ids, replay.NewTaskID), "stored task": slices.Contains(ids, replay.StoredTaskID),
	} {
		if isCovered {
			d.counts["upgrade: "+name]++
		}
	}
}

// drawUpgradeCases upgrades a random run of from after each step that it accepts.
func drawUpgradeCases(t *rapid.T, from, to *spec.Spec) (cases []replay.UpgradeCase) {
	earlier, input := sim.New(from), machine.Step{Params: spectest.GenerateParams(from).Draw(t, "params")}
	for range 24 {
		step, err := earlier.Apply(input)
		if err != nil {
			t.Fatal(err)
		} else if step.Error != "" {
			break
		}
		if input = spectest.GenerateInput(from).Draw(t, "input"); step.Refused {
			continue
		}
		o := &oracle{t: t, spec: to}
		o.oracleState = oracleState{machine: sim.New(to), deadlines: map[*spec.Event]time.Duration{}, taskIDs: map[*spec.Task]machine.TaskID{}, taskArguments: map[*spec.Task][]any{}}
		o.unfinishedCounts, o.machine.Listener, o.machine.AnswerGuard = map[*spec.Task]int{}, o, o.answerGuard
		c := replay.UpgradeCase{Stored: buildSnapshot(earlier, oracleState{})}
		step, err = o.machine.Upgrade(earlier, nil)
		if c.Answers, c.IsRefused = o.answers, err != nil; !c.IsRefused {
			c.Expected, c.Actions = buildSnapshot(o.machine, o.oracleState), slices.Clone(step.Actions)
		}
		if err != machine.ErrLoop || len(cases) == 0 { //nolint:errorlint // it is not wrapped, and a compiled loop is slow
			cases = append(cases, c)
		}
	}
	return cases
}

// buildSnapshot returns that of m, where started has the timers and tasks that are new.
func buildSnapshot(m *sim.Machine, started oracleState) replay.Snapshot {
	s, line := m.GetSpec(), m.FormatRestoreLine()
	encodeValues := func(decls []*spec.Decl) map[string]jsontext.Value {
		values := map[string]jsontext.Value{}
		for _, d := range filterTraceable(decls) {
			values[d.Name], _ = json.Marshal(d.Type.DecodeValue(m.GetValue(d))) // a Value always encodes
		}
		return values
	}
	snapshot := replay.Snapshot{
		Version: 2, Machine: s.Name, State: line.State, States: line.States, History: line.History, Params: encodeValues(s.Params), Vars: encodeValues(s.Vars),
		Timers: map[string]string{}, Tasks: map[string]machine.TaskID{}, LastTaskID: replay.StoredTaskID, TaskArguments: map[string]map[string]jsontext.Value{},
	}
	for _, timer := range s.Timers {
		switch _, isNew := started.deadlines[timer]; {
		case !slices.ContainsFunc(timer.States, m.IsActive):
		case !m.IsArmed(timer):
			snapshot.Timers[timer.Name] = "fired"
		case isNew:
			snapshot.Timers[timer.Name] = replay.NewDeadline
		default:
			snapshot.Timers[timer.Name] = replay.StoredDeadline
		}
	}
	for _, task := range s.Tasks {
		switch _, isNew := started.taskIDs[task]; {
		case !slices.ContainsFunc(task.States, m.IsActive):
		case !m.IsRunning(task):
			snapshot.Tasks[task.Name] = 0
		case isNew:
			snapshot.Tasks[task.Name] = replay.NewTaskID
		default:
			snapshot.Tasks[task.Name], snapshot.TaskArguments[task.Name] = replay.StoredTaskID, encodeValues(task.ListSavedArguments())
		}
	}
	return snapshot
}
