package browser

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ordain-go/ordain/spec/check"
)

// navigationPages has the URLs of the pages that the navigation tests share.
type navigationPages struct{ fleet, divergedFleet, door, singleRun string }

func TestNavigationInChromium(t *testing.T) { runNavigationTests(t, newViewer(t)) }

func TestNavigationInFirefox(t *testing.T) {
	RequireDot(t)
	t.Parallel()
	runNavigationTests(t, newViewerIn(t, LaunchFirefox(t)))
}

func runNavigationTests(t *testing.T, v *viewer) {
	writeURL := func(specPath, trace string) string {
		return formatFileURL(t, writePage(t, specPath, trace, check.Options{}))
	}
	pages := navigationPages{
		fleet: writeURL(runnerSpecPath, buildFleetTrace(t, nil)),
		divergedFleet: writeURL(runnerSpecPath, buildFleetTrace(t, map[fleetStep]*strings.Replacer{
			{1, 3}:    strings.NewReplacer(`"idle"`, `"backing-off"`),
			{2, 1099}: strings.NewReplacer(`"draining"`, `"idle"`),
			{5, 5}:    strings.NewReplacer(`"draining"`, `"idle"`),
		})),
		door:      writeURL(doorSpecPath, buildDoorTrace("start@a&b=#%é start@x push@x start@x push@x swing@x push@a&b=#%é")),
		singleRun: writeURL(runnerSpecPath, simulateTrace(t, runnerSpecPath, strings.Fields(strings.Repeat("submit exit drained ", 200))...)),
	}
	// They share one browser, whose failures end the whole test, so they are not subtests.
	for _, run := range []func(*viewer, navigationPages){
		checkRefusals, checkSearch, checkLineJump, checkFragment, checkFragmentOfRuns, checkDivergence,
		checkStepKeys, checkInstanceFilter, checkStatePanel, checkWindowSizes,
	} {
		run(v, pages)
	}
}

// assertFleetStep requires that every part of the page shows step.
func (v *viewer) assertFleetStep(step fleetStep) {
	v.t.Helper()
	v.assertTexts("#run-title", fmt.Sprintf("trace.jsonl: #%d %s", step.number, formatFleetID(step.number)))
	v.assertTexts("#instances [aria-selected=true] .name", formatFleetID(step.number))
	v.assertTexts("#step-trace", fmt.Sprint("line ", step.getLine()))
	v.assertTrue(fmt.Sprintf(`position.value === "%d" && slider.value === "%[1]d" && line.value === "%d"`, step.index, step.getLine()))
	v.assertTrue(formatContainmentCheck(fmt.Sprintf("#steps-%d[aria-selected=true]", step.index), "#steps"))
}

func (v *viewer) waitForFleetStep(step fleetStep) {
	v.t.Helper()
	v.waitUntil(fmt.Sprintf(`document.getElementById("step-trace")?.textContent === "line %d"`, step.getLine()))
	v.waitForFrame()
	v.assertFleetStep(step)
}

func formatFleetFragment(step fleetStep) string {
	return fmt.Sprintf("#instance=%s&step=%d", url.QueryEscape(formatFleetID(step.number)), step.index)
}

func checkRefusals(v *viewer, pages navigationPages) {
	v.loadURL(pages.fleet, "")
	v.assertTexts(".card .badge.refused, #refusals .count", "3 refused", "3 refused")
	v.assertTexts("#instances .details", "#1: 1100 steps", "#2: 2 refused, 1100 steps", "#3: 1100 steps", "#4: 1 refused, 1100 steps", "#5: 1100 steps")
	v.clickElement("#refusals .next")
	v.assertFleetStep(fleetStep{2, 371})
	v.assertTexts("#steps .row.refused span", "⊘371", "submit", "refused: no handler")
	v.assertTexts("#refusals .count", "1 of 3 refused")
	v.saveScreenshot("fleet-refusal")
	for _, expected := range []fleetStep{{2, 904}, {4, 770}, {2, 371}} {
		v.pressKeys("r")
		v.assertFleetStep(expected)
	}
	v.pressKeys("R")
	v.assertFleetStep(fleetStep{4, 770})
	v.clickElement("#refusals .previous")
	v.assertFleetStep(fleetStep{2, 904})
}

func checkSearch(v *viewer, pages navigationPages) {
	v.loadURL(pages.fleet, "")
	v.pressKeys("/", "CODE=1")
	v.assertTexts("#matches .count", "2 matches")
	v.pressKeys(kb.Enter)
	v.assertFleetStep(fleetStep{3, 1001})
	v.assertTexts("#steps .match .number", "1001", "1002")
	v.assertTexts("#matches .count", "1 of 2 matches")
	v.saveScreenshot("fleet-search")
	v.pressKeys(kb.Escape, "n")
	v.assertFleetStep(fleetStep{3, 1002})
	v.pressKeys("N", "k")
	v.assertFleetStep(fleetStep{3, 1000})
	for query, expected := range map[string]string{
		"backing-off": "1 match", "handler submit": "3 matches", "published code=1": "1 match", "(.*": "0 matches",
	} {
		v.pressKeys("/", query)
		v.assertTexts("#matches .count", expected)
		v.pressKeys(kb.Escape)
	}
}

func checkLineJump(v *viewer, pages navigationPages) {
	v.loadURL(pages.fleet, "#line=3854")
	v.assertFleetStep(fleetStep{4, 770})
	v.pressKeys("l", "1,857", kb.Enter)
	v.assertFleetStep(fleetStep{2, 371})
	v.pressKeys("l", "?", kb.Enter)
	v.assertFleetStep(fleetStep{2, 371})
	v.pressKeys("l", "999999", kb.Enter)
	v.assertFleetStep(fleetStep{5, 1099})
}

func checkFragment(v *viewer, pages navigationPages) {
	const isDark = `getComputedStyle(document.body).backgroundColor === "rgb(18, 21, 26)"`
	v.loadURL(pages.fleet, "")
	v.pressKeys("jj", "r", "k")
	v.assertTrue(fmt.Sprintf(`location.hash === %q`, formatFleetFragment(fleetStep{2, 370})))
	v.clickElement("#theme")
	v.browser.ReloadPage()
	v.waitForFleetStep(fleetStep{2, 370})
	v.assertTrue(isDark)

	// Back undoes a jump, not each step, and keeps the theme.
	v.browser.TraverseHistory(-1)
	v.waitForFleetStep(fleetStep{1, 2})
	v.assertTrue(isDark)
	v.browser.TraverseHistory(1)
	v.waitForFleetStep(fleetStep{2, 370})

	v.browser.OpenURL("about:blank")
	v.browser.TraverseHistory(-1)
	v.waitForFleetStep(fleetStep{2, 370})
	v.assertTrue(isDark)

	evalJS[string](v, `location.hash = "instance=4&step=9&theme=light"`)
	v.waitForFleetStep(fleetStep{4, 9})
	v.assertTrue("!(" + isDark + ")")

	// This is more history updates than a browser allows.
	evalJS[bool](v, `Array.from({ length: 250 }, () => document.getElementById("next").click()).length > 0`)
	v.waitUntil(`location.hash.includes("&step=259&")`)

	v.loadURL(pages.singleRun, "#step=370")
	v.assertStep(370, "running")
	v.pressKeys("j")
	v.assertTrue(`location.hash === "#step=371"`)
}

func checkFragmentOfRuns(v *viewer, pages navigationPages) {
	v.loadURL(pages.door, "")
	for _, c := range []struct{ selector, title string }{
		{"#instances-0", "trace.jsonl: #1 a&b=#%é"},
		{"#instances-2", "trace.jsonl: #3 x"},
		{"li:nth-child(2) > button.card", "Counterexample: used first"},
	} {
		v.clickElement(c.selector)
		v.pressKeys(kb.Home, "j")
		v.loadURL(pages.door, evalJS[string](v, "location.hash"))
		v.assertTexts("#run-title", c.title)
		v.assertTrue(`position.value === "1"`)
		v.assertTexts("#page-notice", "")
	}
	for fragment, expected := range map[string]string{
		"#step=2": "step “2”", "#run=%3Cimg+src%3Dx%3E": "run “<img src=x>”", "#instance=length&step=1": "instance “length”", "#step=%": "step “%”",
	} {
		v.loadURL(pages.door, fragment)
		v.assertTexts("#page-notice", "The URL names the "+expected+", which is not on this page.")
		v.assertStep(0, "shut")
	}
}

func checkDivergence(v *viewer, pages navigationPages) {
	v.loadURL(pages.divergedFleet, "")
	v.assertTexts("#summary .badge", "failed")
	v.assertAnyContains("#summary", "The trace has 3 failing steps")
	v.assertTexts(".card[aria-current=true] .note", "5500 steps of 5 instances; 3 failing steps; 2190 not verified")
	v.assertTexts(".trace-notes li")
	v.assertFleetStep(fleetStep{1, 3})
	v.assertAnyContains(".notice.failure", "always in published if code == 0 -> idle")
	v.assertTexts("#viewport [id^=rule-].failing", "(1) always [code == 0]")
	v.saveScreenshot("fleet-diverged")

	v.pressKeys("F")
	v.assertFleetStep(fleetStep{5, 5})
	v.pressKeys("j")
	v.assertStep(6, "idle")
	v.assertTexts("#steps-6.skipped span", "6", "drained", "publish(code=0)", "idle")
	v.assertAnyContains(".notice.skipped", "not verified, because step 5 differs")
	v.assertTexts("#length", "1099")
}

func checkStepKeys(v *viewer, pages navigationPages) {
	v.loadURL(pages.fleet, "")
	v.clickElement("#instances-1")
	assertKeysStep := func(cause string) {
		v.t.Helper()
		v.pressKeys(kb.End, kb.Home, "jjk", kb.ArrowRight, kb.ArrowRight, kb.ArrowLeft, kb.ArrowDown, kb.ArrowDown, kb.ArrowUp)
		if actual := v.getTexts("#step-trace"); actual[0] != fmt.Sprint("line ", fleetStep{2, 3}.getLine()) {
			v.t.Errorf("after %s, the keys lead to %s, expected step 3 of instance 2", cause, actual[0])
		}
		v.pressKeys(kb.PageDown)
		v.assertTrue(`Number(position.value) > 8`)
	}
	assertKeysStep("a click on an instance")
	for _, selector := range []string{"#zoom-in", "#viewport", "#inspector", "#slider", "#theme"} {
		v.clickElement(selector)
		assertKeysStep("a click on " + selector)
	}
	v.pressKeys(kb.Escape)
	v.clickElement("#position")
	v.pressKeys("370", kb.Enter)
	v.assertFleetStep(fleetStep{2, 370})
	assertKeysStep("a step number")
	v.pressKeys("g", "500", "j")
	v.assertFleetStep(fleetStep{2, 501})
	v.pressKeys("g", "7", kb.Escape)
	v.assertFleetStep(fleetStep{2, 501})
	v.pressKeys("]")
	v.assertFleetStep(fleetStep{3, 0})
}

func checkInstanceFilter(v *viewer, pages navigationPages) {
	v.loadURL(pages.fleet, "")
	v.assertTrue(`[...document.querySelectorAll("#instances .name > :last-child")].every((tail, i) => {
		const range = new Range(), text = "runner-" + (i + 1);
		range.setStart(tail.firstChild, tail.textContent.indexOf(text));
		range.setEnd(tail.firstChild, range.startOffset + text.length);
		return range.getBoundingClientRect().right < tail.getBoundingClientRect().right - 10;
	})`)
	v.clickElement("#instance-filter")
	v.pressKeys("runner-4", kb.Enter, "j")
	v.assertFleetStep(fleetStep{4, 1})
}

func checkStatePanel(v *viewer, pages navigationPages) {
	v.loadURL(pages.fleet, "")
	v.clickElement("#state-2")
	v.assertTexts("#state-title", "running")
	v.assertTexts("#selected-doc", "A job's process is alive.")
	v.assertTexts("#selected-position", "testdata/runner.yaml:27")
	v.assertTexts("#selected-effects li", "entry: spawn")
	v.assertTexts("#selected-transitions li > *", "exit in running -> draining", "line\u00a031", "do code = event.code", "Output may still be buffered.")
	v.assertTexts("#selected-inherited li > code", "pause in up")
	v.assertTexts("#selected-incoming li > code", "submit in idle if not is-paused -> running")
	v.assertTexts("#selected-uses code", "spawn", "exit", "code", "pause", "is-paused")
	v.assertTexts("#selected-uses p", "Starts the job's process.", "The job's process has exited.", "The latest exit code.")
	v.saveScreenshot("fleet-state")
	v.clickElement("#selected-transitions .link")
	v.assertTexts(".selected > text:first-of-type, #state-title", "draining", "draining")
	v.clickElement("#state-0 > text")
	v.assertTexts("#state-title", "up")

	v.pressKeys(kb.Escape, "t", "ing")
	v.assertTexts("#state-details .link", "running", "draining", "backing-off")
	v.pressKeys(kb.Backspace, kb.Backspace, kb.Backspace, "back", kb.Enter, "j")
	v.assertTexts("#state-title", "backing-off")
	v.assertAnyContains("#selected-uses p", "The delay before a retry.")
	v.pressKeys(kb.Escape)
	v.assertTexts(".selected")
	v.assertFleetStep(fleetStep{1, 1})
}

func checkWindowSizes(v *viewer, pages navigationPages) {
	for _, size := range [][2]int64{{1024, 768}, {960, 700}, {800, 600}, {1440, 900}} {
		v.resizeViewport(size[0], size[1])
		v.loadURL(pages.divergedFleet, formatFleetFragment(fleetStep{4, 770}))
		v.pressKeys("/", "submit", kb.Escape)
		v.assertTrue(`document.documentElement.scrollHeight <= innerHeight && document.documentElement.scrollWidth <= innerWidth`)
		v.assertTrue(formatContainmentCheck(":is(.toolbar, #diagram-bar) :is(button, input):not(#toggle-links), #steps, .node.active", "body"))
		v.assertNotTruncated("#steps .refused span")
		v.saveScreenshot(fmt.Sprint("fleet-", size[0]))
	}
}
