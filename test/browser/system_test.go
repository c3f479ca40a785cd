package browser

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/sim"
)

const (
	cancelSystemPath = "testdata/cancel/cancel.yaml"
	commitDirectory  = "../../examples/commit/"
	serverID         = "server[1]"
)

// In crossingInputs a request is duplicated and then lost, and a cancel crosses the response.
var crossingInputs = []machine.Step{
	{ID: "client"},
	{ID: serverID},
	{ID: "client", Event: "ask"},
	{ID: serverID, From: "client", Event: "request", Duplicated: true},
	{ID: serverID, From: "client", Event: "request", Duplicated: true},
	{ID: serverID, From: "client", Event: "request", Lost: true},
	{ID: serverID, Event: "finish"},
	{ID: "client", Event: "give-up"},
	{ID: serverID, From: "client", Event: "cancel"},
	{ID: serverID, From: serverID, Event: "log"},
	{ID: "client", From: serverID, Event: "respond"},
}

func loadSystem(t *testing.T, path string) *spec.System {
	t.Helper()
	system, err := spec.LoadSystem(path)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func runSystem(t *testing.T, system *spec.System, inputs []machine.Step) (run *diagram.Sequence, trace string) {
	t.Helper()
	var lines []byte
	model := sim.NewSystem(system)
	run = diagram.NewSequence(system)
	for _, input := range inputs {
		line, err := model.Apply(input)
		if err != nil {
			t.Fatal(err)
		}
		run.AddLine(line)
		lines = line.AppendLine(lines)
	}
	return run, string(lines)
}

func TestViewStepsThroughASystemsCounterexample(t *testing.T) {
	v := newViewer(t)
	v.showSpec(commitDirectory+"duplicate-vote-bug.yaml", "")
	v.assertTexts(".lane", "coordinator", "participant[0]", "participant[1]", "participant[2]")
	v.assertStep(11, "committed")
	v.assertAnyContains(".notice.failure", "the outcome is atomic")
	v.assertTexts("#step-from code", "coordinator")
	v.assertTexts("#members .chips li", "yes-count = 3")
	for _, size := range [][2]int64{{1440, 900}, {1024, 768}, {360, 800}} {
		v.resizeViewport(size[0], size[1])
		v.waitForFrame()
		v.assertTrue(`document.documentElement.scrollWidth <= innerWidth`)
		v.saveScreenshot(fmt.Sprint("commit-", size[0]))
	}
	v.resizeViewport(1440, 900)

	v.pressKeys(kb.Home)
	v.assertStep(0, "collecting")
	v.assertTexts("#diagram-name", "coordinator")
	v.assertTexts("#members .muted", "not started", "not started", "not started")
	v.assertTexts("#queues .chips li", "prepare", "prepare", "prepare")
	v.pressKeys("s")
	v.assertAnyContains("#viewport #link-1", "duplicates")
	v.pressKeys("s", "j")
	v.assertStep(1, "idle")
}

func TestViewShowsLinksOfASystemThatHolds(t *testing.T) {
	v := newViewer(t)
	v.showSpec(commitDirectory+"commit.yaml", "")
	v.assertAnyContains("#summary", "The system holds")
	v.assertAnyContains("#viewport #group-1", "participant × 3")
	v.saveScreenshot("commit-holds")
}

func TestViewDrawsCrossingMessages(t *testing.T) {
	v := newViewer(t)
	_, trace := runSystem(t, loadSystem(t, cancelSystemPath), crossingInputs)
	v.showSpec(cancelSystemPath, trace)
	v.assertStep(10, "idle")
	v.assertAnyContains(".notice.failure", "respond was refused")
	v.pressKeys("k", "k")
	v.assertTexts("#step-from", "client crosses respond")
	v.pressKeys("k")
	v.assertStep(7, "idle")
	v.assertTexts("#queues .id", "client → server[1]", "server[1] → client", "server[1] → server[1]")
	v.assertTexts("#queues .chips li", "cancel", "respond", "log")
	v.assertTexts("#queues .changed", "cancel")
	// The response, the cancel and the server's message to itself pass through this row.
	v.assertTrue(`document.querySelectorAll("#steps-7 line.delivered").length === 3`)
	v.saveScreenshot("crossing")
	v.clickElement("#steps-5")
	v.assertTexts("#step-event", "request lost")
	v.assertTexts("#queues .chips li")
}

func TestViewMarksALineThatTheQueuesDoNotAllow(t *testing.T) {
	v := newViewer(t)
	_, trace := runSystem(t, loadSystem(t, cancelSystemPath), crossingInputs[:3])
	v.showSpec(cancelSystemPath, trace+`{"id":"server[0]","from":"client","event":"cancel","state":"idle"}`+"\n"+trace)
	v.assertStep(3)
	v.assertAnyContains(".notice.failure", "Line 4 does not conform to the system")
	v.assertTexts("#queues .chips li", "request")
	v.pressKeys("j")
	v.assertTexts("#members .muted", "not started", "not started")
	v.pressKeys("j")
	v.assertStep(5, "idle")
	v.assertTexts("#queues .chips li")
}

func TestViewHasFewRowsOfALongSystemTrace(t *testing.T) {
	v := newViewer(t)
	exchange := []machine.Step{
		{ID: "client", Event: "ask"},
		{ID: serverID, From: "client", Event: "request"},
		{ID: serverID, Event: "finish"},
		{ID: "client", From: serverID, Event: "respond"},
		{ID: serverID, From: serverID, Event: "log"},
	}
	_, trace := runSystem(t, loadSystem(t, cancelSystemPath), slices.Concat(crossingInputs[:2], slices.Repeat(exchange, 1000)))
	v.showSpec(cancelSystemPath, trace)
	v.pressKeys(kb.End, "k")
	v.assertStep(5000, "idle")
	v.assertTexts("#queues .chips li", "log")
	v.assertTexts("#members .chips li", "has-response = true")
	v.assertTrue(`document.querySelectorAll("#steps .row").length < 50`)
	t.Logf("%.1f ms a step", EvalJS[float64](v.Tab, `(() => {
		const start = performance.now();
		for (let i = 0; i < 100; i++) document.getElementById("previous").click();
		return (performance.now() - start) / 100;
	})()`))
}

func TestViewScrollsToTheActingLifeline(t *testing.T) {
	v := newViewer(t)
	v.resizeViewport(1024, 768)
	const path = "testdata/cancel/many.yaml"
	var inputs []machine.Step
	system := loadSystem(t, path)
	for _, instance := range system.Instances {
		inputs = append(inputs, machine.Step{ID: instance.ID})
	}
	_, trace := runSystem(t, system, append(inputs, machine.Step{ID: "client", Event: "ask"}, machine.Step{ID: "server[17]", From: "client", Event: "request"}))
	v.loadPage(writePage(t, path, trace, check.Options{MaxStates: 10}))
	for _, key := range []string{kb.Home, kb.End} {
		v.pressKeys(key)
		v.waitForFrame()
		v.assertTrue(`(() => {
			const getBox = (selector) => document.querySelector(selector).getBoundingClientRect();
			const lane = getBox(".lane.acting");
			return lane.left >= getBox("#steps .number").right - 1 && lane.right <= getBox("#steps .label").left + 1;
		})()`)
	}
	v.assertTexts(".lane.acting", "server[17]")
	v.saveScreenshot("many")
}

func assertMermaidLabels(tab *Tab, source []byte, expected ...string) {
	tab.t.Helper()
	text, err := json.Marshal(string(source))
	if err != nil {
		tab.t.Fatal(err)
	}
	shown := strings.Join(EvalJS[renderedChart](tab, fmt.Sprintf("renderChart(%s)", text)).Labels, "")
	for _, label := range expected {
		if !strings.Contains(removeSpaces(shown), removeSpaces(label)) {
			tab.t.Errorf("%q is not in %q", label, shown)
		}
	}
}

func TestMermaidShowsASystemAndItsRun(t *testing.T) {
	tab, system := launchMermaid(t), loadSystem(t, cancelSystemPath)
	assertMermaidLabels(tab, diagram.SystemMermaid(system), "server × 2", "spawn starts", "route: index sender", "lossy, duplicates, unordered")
	run, _ := runSystem(t, system, crossingInputs)
	assertMermaidLabels(tab, diagram.SequenceMermaid(run),
		serverID, "request (duplicate, sent in step 2)", "lost in step 5", "send respond", "cancel (crosses respond)", "step 10: respond refused (idle)")
}

func TestMermaidShowsASystemsNamesUnchanged(t *testing.T) {
	tab := launchMermaid(t)
	names := append(listUnusualNames(), strings.Fields("participant actor loop alt else over wrap nowrap title subgraph graph flowchart i0 g0 o x")...)
	for chunk := range slices.Chunk(names, 16) {
		var instances, links, expectedLinks, expectedSteps []string
		var starts, deliveries []machine.Step
		for _, name := range chunk {
			instances, links = append(instances, name+": "+name), append(links, fmt.Sprintf("{from: %s.act, to: %[1]s.%[1]s}", name))
			starts, deliveries = append(starts, machine.Step{ID: name}), append(deliveries, machine.Step{ID: name, From: name, Event: name})
			expectedLinks, expectedSteps = append(expectedLinks, name+name, "act → "+name), append(expectedSteps, "do act → "+name, "send "+name)
		}
		text := fmt.Sprintf("{system: s, instances: {%s}, links: [%s]}", strings.Join(instances, ", "), strings.Join(links, ", "))
		system, err := spec.ParseSystem("s.yaml", []byte(text), func(name string) (*spec.Spec, error) {
			return spec.Parse(name, fmt.Appendf(nil, "{machine: m, events: {%s: }, actions: {act: }, initial: %[1]s, states: {%[1]s: {entry: act}}}", name))
		})
		if err != nil {
			t.Fatal(err)
		}
		assertMermaidLabels(tab, diagram.SystemMermaid(system), expectedLinks...)
		run, _ := runSystem(t, system, slices.Concat(starts, deliveries))
		assertMermaidLabels(tab, diagram.SequenceMermaid(run), expectedSteps...)
	}
}

func TestViewNavigatesASystem(t *testing.T) {
	v := newViewer(t)
	_, trace := runSystem(t, loadSystem(t, cancelSystemPath), crossingInputs)
	v.showSpec(cancelSystemPath, trace)
	v.resizeViewport(960, 700)
	v.pressKeys(kb.Home, "r")
	v.assertStep(10, "idle")
	v.assertTexts("#refusals .count", "1 of 1 refused")
	v.assertNotTruncated("#steps .has-reason .result")
	v.saveScreenshot("system-960")
	v.pressKeys("/", "server cancel", kb.Enter, kb.Escape)
	v.ReloadPage()
	v.assertTexts("#step-instance, #step-event", serverID, "cancel")

	v.pressKeys("t", "waiting", kb.Enter)
	v.assertTexts("#diagram-name, .selected > text", "client", "waiting")
	v.saveScreenshot("system-state")
	v.pressKeys(kb.Escape)
	v.assertTexts("#diagram-name", serverID)
}

func TestViewShowsASystemsLinesAfterAMismatch(t *testing.T) {
	v := newViewer(t)
	_, trace := runSystem(t, loadSystem(t, cancelSystemPath), crossingInputs)
	v.showSpec(cancelSystemPath, strings.Replace(trace, `"waiting"`, `"idle"`, 1))
	v.assertTexts(".card[aria-current=true] .note", "11 steps of 2 instances; 1 failing step; 8 not verified")
	v.assertTexts(".trace-notes li")
	v.pressKeys("j")
	v.assertStep(3, "working")
	v.assertAnyContains(".notice.skipped", "step 2 differs")
}
