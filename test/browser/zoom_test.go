package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ordain-go/ordain/spec"
)

const (
	loopSpecPath = "../../machine/loop/loop.yaml"
	// labelSizeExpression is the height of a transition's label, in pixels.
	labelSizeExpression = `((text) => text.getScreenCTM().a * text.getAttribute("font-size"))(document.querySelector("[id^=rule-] text"))`
)

func TestViewKeepsTheStepReadableAndVisible(t *testing.T) {
	v := newViewer(t)
	for _, path := range []string{loopSpecPath, "../../machine/relay/relay.yaml", podSpecPath} {
		s, err := spec.Load(path)
		requireNoError(t, err)
		v.showSpec(path, buildLongestCoverTrace(t, s))
		for _, size := range [][2]int64{{1440, 900}, {1024, 768}, {960, 700}} {
			v.resizeViewport(size[0], size[1])
			v.pressKeys(kb.Home)
			v.assertTrue(labelSizeExpression + " >= 10")
			for range min(evalJS[int](v, "Number(slider.max)"), 8) {
				v.pressKeys("j")
				v.assertTrue(`[...document.querySelectorAll("[id^=rule-].taken")].some((label) => {
					const { x, y, width, height } = label.getBoundingClientRect(), outer = document.getElementById("viewport").getBoundingClientRect();
					return x >= outer.left && y >= outer.top && x + width <= outer.right && y + height <= outer.bottom;
				})`)
			}
			v.saveScreenshot(fmt.Sprint("follow-", s.Name, "-", size[0]))
		}
	}
}

func TestViewZoomsTowardsTheFault(t *testing.T) {
	v := newViewer(t)
	v.showSpec("../../testdata/specs/drain-first-bug.yaml", "")
	v.pressKeys("0")
	for range 4 {
		v.pressKeys("+")
		v.assertTrue(formatContainmentCheck("[id^=rule-].failing", "#viewport"))
	}
	v.assertTrue("!" + formatContainmentCheck(".graph", "#viewport"))
}

func TestViewRevealsAFoundState(t *testing.T) {
	v := newViewer(t)
	s, err := spec.Load(loopSpecPath)
	requireNoError(t, err)
	v.showSpec(loopSpecPath, "")
	v.assertTrue(formatContainmentCheck(".graph", "#viewport"))
	v.pressKeys("t", s.States[len(s.States)-1].Name, kb.Enter)
	v.assertTrue(labelSizeExpression + " >= 10")
	v.assertTrue(formatContainmentCheck(".selected", "#viewport"))
}

func TestViewFillsAWindowThatGrows(t *testing.T) {
	v := newViewer(t)
	v.resizeViewport(800, 400)
	v.showSpec(commitDirectory+"duplicate-vote-bug.yaml", "")
	v.resizeViewport(1440, 900)
	v.assertTrue(formatContainmentCheck("[id^=rule-].failing", "#viewport"))
	v.assertTrue(`document.querySelector(".graph").getBoundingClientRect().right > innerWidth - 20`)
}
