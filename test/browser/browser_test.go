package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Other tests assert that there are no requests or errors, which is meaningful only if they are recorded.
func TestTabRecordsRequestsAndErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte(`<img src="absent.png"><script>throw new Error("test error")</script>`), 0o666); err != nil {
		t.Fatal(err)
	}
	tab := LaunchBrowser(t)
	tab.OpenFile(path)
	if actual := tab.ListRequests(); len(actual) != 2 || !strings.HasSuffix(actual[1], "/absent.png") {
		t.Errorf("requests: %q", actual)
	}
	if actual := tab.ListErrors(); !strings.Contains(strings.Join(actual, "\n"), "test error") {
		t.Errorf("errors: %q", actual)
	}
}
