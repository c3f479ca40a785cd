//go:build unix

package peers

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	everythingPackage = "@modelcontextprotocol/server-everything@2026.8.31"
	filesystemPackage = "@modelcontextprotocol/server-filesystem@2026.8.31"
)

// The variables that npx needs to run from its cache, and those to fill it.
const (
	runVariables   = `PATH|HOME|npm_config_(cache|registry|userconfig|globalconfig)`
	fetchVariables = runVariables + `|npm_config_\w+|NODE_EXTRA_CA_CERTS|(https?|no)_proxy`
)

func filterEnvironment(names string) []string {
	pattern := regexp.MustCompile(`(?i)^(` + names + `)=`)
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return !pattern.MatchString(entry) })
}

// prepareNpxServer puts a package in npx's cache, or skips the test. It returns a function that builds the server's command.
func prepareNpxServer(t *testing.T, name string, args ...string) func(context.Context) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("npx"); err != nil {
		t.Skipf("Node is not installed: %v", err)
	}
	fetch := exec.CommandContext(newTestContext(t), "npx", "--yes", "--prefer-offline", "--ignore-scripts",
		"--no-audit", "--no-update-notifier", "--fetch-retries=0", "--package", name, "--call", "true")
	fetch.Dir, fetch.Env = t.TempDir(), filterEnvironment(fetchVariables)
	if out, err := fetch.CombinedOutput(); err != nil {
		t.Skipf("cannot fetch %s: %v\n%s", name, err, out)
	}
	return func(context.Context) *exec.Cmd {
		cmd := exec.Command("npx", append([]string{"--yes", "--offline", "--no-update-notifier", name}, args...)...)
		cmd.Dir, cmd.Env = fetch.Dir, filterEnvironment(runVariables)
		return cmd
	}
}

func TestNpxServerThatIgnoresEOFLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	newCommand := prepareNpxServer(t, everythingPackage)
	ctx := newTestContext(t)
	proc := spawnProcess(ctx, t, newCommand(ctx))
	session, err := connectClient(ctx, proc, nil)
	if err != nil {
		t.Fatal(err)
	}
	if name := session.InitializeResult().ServerInfo.Name; name != "mcp-servers/everything" {
		t.Errorf("server's name = %q", name)
	}
	// This starts a timer, which keeps Node alive after its stdin ends.
	text, err := callForText(ctx, session, &mcp.CallToolParams{Name: "toggle-simulated-logging"})
	if err != nil || !strings.HasPrefix(text, "Started") {
		t.Fatalf("toggle-simulated-logging = %q, %v", text, err)
	}
	pids := listTree(t, proc)
	t.Logf("tree: %v", pids)
	if len(pids) < 2 {
		t.Fatal("npx has no descendant that could be orphaned")
	}

	if err := session.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
	pids.assertExited(t)
	// A wrapper may die of the signal, or report it as a shell does.
	if exit := proc.Exit(); exit.Signal != syscall.SIGTERM && exit.Code != 128+int(syscall.SIGTERM) {
		t.Errorf("exit = %+v, expected one by SIGTERM, since the server ignores EOF", exit)
	}
}
