package browser

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/ordain-go/ordain/gen/view"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// A viewer drives pages of `ordain view` with keyboard and mouse input.
type viewer struct {
	t       testing.TB
	browser Browser
	*Tab    // nil in Firefox
	pages   []string
}

// newViewer uses Chromium. It fails its test if a page logs an error or requests another resource.
func newViewer(t *testing.T) *viewer {
	t.Helper()
	RequireDot(t)
	t.Parallel()
	tab := LaunchBrowser(t)
	v := newViewerIn(t, tab)
	v.Tab = tab
	t.Cleanup(func() {
		for _, request := range tab.ListRequests() {
			if !slices.ContainsFunc(v.pages, func(page string) bool { return strings.HasPrefix(request, page) }) {
				t.Errorf("got a request for %q, expected only %q", request, v.pages)
			}
		}
	})
	return v
}

func newViewerIn(t testing.TB, browser Browser) *viewer {
	t.Helper()
	t.Cleanup(func() {
		if actual := browser.ListErrors(); len(actual) > 0 {
			t.Errorf("errors: %q", actual)
		}
	})
	browser.ResizeViewport(1440, 900)
	return &viewer{t: t, browser: browser}
}

func evalJS[T any](v *viewer, expression string) (result T) {
	v.t.Helper()
	requireNoError(v.t, json.Unmarshal(v.browser.EvalJSON(expression), &result))
	return result
}

// writePage writes the page of a spec or system file, with a trace unless that is empty.
func writePage(t testing.TB, specPath, trace string, limits check.Options) string {
	t.Helper()
	s, system, err := spec.LoadSpecOrSystem(specPath)
	requireNoError(t, err)
	var page *view.Page
	var report *check.Report
	var searchErr error
	if system != nil {
		page, err = view.NewSystem(t.Context(), system)
		report, searchErr = check.System(t.Context(), system, limits)
	} else {
		page, err = view.New(t.Context(), s)
		report, searchErr = check.Spec(t.Context(), s, limits)
	}
	requireNoError(t, err)
	if trace != "" {
		requireNoError(t, page.SetTrace("trace.jsonl", strings.NewReader(trace)))
	}
	if searchErr != nil {
		page.SetUnfinished(searchErr)
	} else {
		requireNoError(t, page.SetReport(report))
	}
	html, err := page.RenderHTML()
	requireNoError(t, err)
	path := filepath.Join(t.TempDir(), "page.html")
	requireNoError(t, os.WriteFile(path, html, 0o666))
	return path
}

func (v *viewer) showSpec(specPath, trace string) {
	v.t.Helper()
	v.loadPage(writePage(v.t, specPath, trace, check.Options{}))
}

func (v *viewer) loadPage(page string) {
	v.t.Helper()
	v.loadURL(formatFileURL(v.t, page), "")
}

// loadURL loads a new document, even if only the fragment differs from the current URL.
func (v *viewer) loadURL(url, fragment string) {
	v.t.Helper()
	v.browser.OpenURL("about:blank")
	v.browser.OpenURL(url + fragment)
	v.pages = append(v.pages, url)
	v.waitForFrame()
}

// waitUntil waits until a JavaScript expression is true.
func (v *viewer) waitUntil(expression string) {
	v.t.Helper()
	evalJS[bool](v, fmt.Sprintf(`new Promise((done, fail) => {
		setInterval(() => (%s) && done(true), 10);
		setTimeout(() => fail(new Error(%[1]q + " stayed false")), 60_000);
	})`, expression))
}

// waitForFrame waits for a whole frame, in which scrolling and resizing take effect.
func (v *viewer) waitForFrame() {
	v.t.Helper()
	evalJS[bool](v, `new Promise(done => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
}

func (v *viewer) resizeViewport(width, height int64) {
	v.t.Helper()
	v.browser.ResizeViewport(width, height)
	v.waitForFrame()
}

func (v *viewer) setColourScheme(scheme string) {
	v.t.Helper()
	v.RunActions(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	}))
	v.waitForFrame()
}

// saveScreenshot does nothing without -screenshots, or in Firefox.
func (v *viewer) saveScreenshot(name string) {
	v.t.Helper()
	if *screenshots == "" || v.Tab == nil {
		return
	}
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), RunAction(v.Tab, chromedp.FullScreenshot(100)), 0o666); err != nil {
		v.t.Fatal(err)
	}
}

func (v *viewer) pressKeys(keys ...string) {
	v.t.Helper()
	v.browser.PressKeys(strings.Join(keys, ""), false)
}

// clickElement clicks the centre of an element, after scrolling it into view unless it is in the diagram.
func (v *viewer) clickElement(selector string) {
	v.t.Helper()
	point := evalJS[[2]float64](v, fmt.Sprintf(`(() => {
		const element = document.querySelector(%q);
		if (!element.closest("#viewport")) element.scrollIntoView({ block: "nearest" });
		const { x, y, width, height } = element.getBoundingClientRect();
		return [x + width / 2, y + height / 2];
	})()`, selector))
	v.browser.ClickPoint(point[0], point[1])
}

// getTexts returns the text of each element that matches selector.
func (v *viewer) getTexts(selector string) []string {
	v.t.Helper()
	return evalJS[[]string](v, fmt.Sprintf(`[...document.querySelectorAll(%s)].map(e => e.textContent.trim())`, strconv.Quote(selector)))
}

func (v *viewer) assertTexts(selector string, expected ...string) {
	v.t.Helper()
	if actual := v.getTexts(selector); !slices.Equal(actual, expected) {
		v.t.Errorf("%s: got %q, expected %q", selector, actual, expected)
	}
}

func (v *viewer) assertAnyContains(selector, part string) {
	v.t.Helper()
	if actual := v.getTexts(selector); !slices.ContainsFunc(actual, func(text string) bool { return strings.Contains(text, part) }) {
		v.t.Errorf("%s: got %q, expected one with %q", selector, actual, part)
	}
}

func (v *viewer) assertTrue(expression string) {
	v.t.Helper()
	if !evalJS[bool](v, expression) {
		v.t.Errorf("false: %s", expression)
	}
}

// assertStep requires that the step is selected and visible, and that the diagram shows its leaves.
func (v *viewer) assertStep(index int, leaves ...string) {
	v.t.Helper()
	// Graphviz orders the nodes as it draws them, which is not document order.
	if actual := v.getTexts(".node.active > text:first-of-type"); !slices.Equal(slices.Sorted(slices.Values(actual)), slices.Sorted(slices.Values(leaves))) {
		v.t.Errorf("step %d: the active leaves are %q, expected %q", index, actual, leaves)
	}
	v.assertTrue(fmt.Sprintf(`(() => {
		const list = document.getElementById("steps"), row = document.getElementById("steps-%d");
		if (row?.ariaSelected !== "true" || list.getAttribute("aria-activedescendant") !== row.id) return false;
		const inner = row.getBoundingClientRect(), outer = list.getBoundingClientRect();
		return inner.top >= outer.top && inner.bottom <= outer.bottom + 1;
	})()`, index))
}

// formatContainmentCheck returns an expression that is true if inner matches elements, and all lie within outer.
func formatContainmentCheck(inner, outer string) string {
	return fmt.Sprintf(`((rects, outer) => rects.length > 0 && rects.every((rect) =>
		rect.left >= outer.left - 1 && rect.right <= outer.right + 1 && rect.top >= outer.top - 1 && rect.bottom <= outer.bottom + 1)
	)([...document.querySelectorAll(%q)].map((e) => e.getBoundingClientRect()), document.querySelector(%q).getBoundingClientRect())`, inner, outer)
}

// assertNotTruncated requires that selector matches elements, and that none has overflowing text.
func (v *viewer) assertNotTruncated(selector string) {
	v.t.Helper()
	v.assertTrue(fmt.Sprintf(`((all) => all.length > 0 && all.every((e) => e.scrollWidth <= e.clientWidth))([...document.querySelectorAll(%q)])`, selector))
}
