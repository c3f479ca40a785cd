package browser

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const chromiumPath = "/usr/bin/chromium"

// A Tab is the single page of a Chromium [Browser], which is closed when its test ends.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	requests   []string
	pageErrors []string
}

// LaunchBrowser starts a browser that can load only local files and loopback URLs. It skips the test
// unless Chromium is installed.
func LaunchBrowser(t testing.TB) *Tab {
	t.Helper()
	if _, err := os.Stat(chromiumPath); err != nil {
		t.Skipf("needs %s: apt-get install chromium", chromiumPath)
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromiumPath), chromedp.Headless, chromedp.WindowSize(1440, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, name := range []string{
		"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync", "disable-dev-shm-usage",
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	ctx, cancelTimeout := context.WithTimeout(context.Background(), testTimeout)
	t.Cleanup(cancelTimeout)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	tab := &Tab{t: t}
	tab.ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(tab.recordEvent))
	t.Cleanup(func() { _ = chromedp.Cancel(tab.ctx) })

	remote := network.SetBlockedURLsParams{URLPatterns: []*network.BlockPattern{
		{URLPattern: "http://127.0.0.1:*/*"},
		{URLPattern: "http{s}?://*:*/*", Block: true}, {URLPattern: "ws{s}?://*:*/*", Block: true},
	}}
	if _, err := chromedp.Call(tab.ctx, network.SetBlockedURLs, remote); err != nil {
		t.Fatal(err)
	}
	return tab
}

func (tab *Tab) recordEvent(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, "data:") {
			tab.requests = append(tab.requests, e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		text := e.ExceptionDetails.Text
		if exception := e.ExceptionDetails.Exception; exception != nil {
			text += " " + exception.Description
		}
		tab.pageErrors = append(tab.pageErrors, text)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			tab.pageErrors = append(tab.pageErrors, fmt.Sprintf("%s: %s", e.Entry.Source, e.Entry.Text))
		}
	}
}

// ListRequests returns every URL that the tab has requested, including the pages that it opened.
func (tab *Tab) ListRequests() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.requests)
}

// ListErrors implements [Browser].
func (tab *Tab) ListErrors() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.pageErrors)
}

// OpenFile loads a file, and waits for its load event.
func (tab *Tab) OpenFile(path string) {
	tab.t.Helper()
	tab.OpenURL(formatFileURL(tab.t, path))
}

// OpenURL implements [Browser].
func (tab *Tab) OpenURL(url string) {
	tab.t.Helper()
	tab.RunActions(chromedp.Navigate(url))
}

// ReloadPage implements [Browser].
func (tab *Tab) ReloadPage() {
	tab.t.Helper()
	tab.RunActions(chromedp.Reload())
}

// TraverseHistory implements [Browser].
func (tab *Tab) TraverseHistory(delta int) {
	tab.t.Helper()
	if delta < 0 {
		tab.RunActions(chromedp.NavigateBack())
	} else {
		tab.RunActions(chromedp.NavigateForward())
	}
}

// ResizeViewport implements [Browser].
func (tab *Tab) ResizeViewport(width, height int64) {
	tab.t.Helper()
	tab.RunActions(chromedp.EmulateViewport(width, height))
}

// EvalJSON implements [Browser].
func (tab *Tab) EvalJSON(expression string) jsontext.Value {
	tab.t.Helper()
	return EvalJS[jsontext.Value](tab, expression)
}

// PressKeys implements [Browser].
func (tab *Tab) PressKeys(keys string, holdsShift bool) {
	tab.t.Helper()
	for _, key := range keys {
		// chromedp.KeyEvent sends the text as its own event, which is typed even if the page cancels keydown.
		events := kb.Encode(key)
		keyDown, keyUp := events[0], events[len(events)-1]
		keyDown.Text = events[1].Text
		for _, event := range []*input.DispatchKeyEventParams{keyDown, keyUp} {
			if holdsShift {
				event.Modifiers |= int64(kb.ModifierShift)
			}
			_, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, *event)
			requireNoError(tab.t, err)
		}
	}
}

// ClickPoint implements [Browser].
func (tab *Tab) ClickPoint(x, y float64) {
	tab.t.Helper()
	tab.RunActions(chromedp.MouseClickXY(x, y))
}

// RunActions runs actions, and ends the test if one fails.
func (tab *Tab) RunActions(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	RunAction(tab, chromedp.Steps(actions...))
}

// RunAction returns the result of an action, and ends the test if it fails.
func RunAction[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		tab.t.Fatal(err)
	}
	return result
}

// EvalJS returns the value of a JavaScript expression, or of the promise that it evaluates to.
func EvalJS[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return RunAction(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}
