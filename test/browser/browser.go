// Package browser opens local pages in headless Chromium and Firefox, for this module's tests.
package browser

import (
	"encoding/json/jsontext"
	"net/url"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// testTimeout bounds a whole test, so that a hung browser call fails it.
const testTimeout = 5 * time.Minute

// A Browser has the operations on one page that both browsers offer. Each ends the test if it fails.
type Browser interface {
	// OpenURL and ReloadPage wait for the load event.
	OpenURL(url string)
	ReloadPage()
	// TraverseHistory goes back for a negative delta. The page may not have changed when it returns.
	TraverseHistory(delta int)
	ResizeViewport(width, height int64)
	// EvalJSON returns the value of a JavaScript expression, or of the promise that it evaluates to.
	EvalJSON(expression string) jsontext.Value
	// PressKeys takes characters, and the keys of chromedp's package kb.
	PressKeys(keys string, holdsShift bool)
	ClickPoint(x, y float64)
	// ListErrors returns the uncaught exceptions and the errors that the browser logged.
	ListErrors() []string
}

// RequireDot skips the test unless Graphviz is installed.
func RequireDot(t testing.TB) {
	t.Helper()
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("needs Graphviz's dot: apt-get install graphviz")
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func formatFileURL(t testing.TB, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	requireNoError(t, err)
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
}
