package main

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A shell runs commands as a user outside the checkout would.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// newShell returns a shell with a separate module cache. The real one is read-only, and
// serves as the first proxy. With -trimpath, the build cache is still shared.
func newShell(t *testing.T, programs ...string) shell {
	if testing.Short() {
		t.Skip("builds a module")
	}
	for _, program := range append(programs, "bash", "make") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
	t.Parallel()
	// A git hook's variables would refer to the real repository, and make's would pass on its flags.
	inherited := regexp.MustCompile(`^(GIT_|MAKE|GOPRIVATE=|GONOPROXY=)`)
	sh := shell{t: t, dir: t.TempDir(), env: slices.DeleteFunc(os.Environ(), inherited.MatchString)}
	return sh.withEnv(
		"CHECKOUT="+getCheckoutDir(t),
		"GOPROXY="+formatFileURL(filepath.Join(sh.getGoEnv("GOMODCACHE"), "cache", "download"))+","+sh.getGoEnv("GOPROXY"),
		"GOCACHE="+sh.getGoEnv("GOCACHE"),
		"GOMODCACHE="+createEmptyModuleCache(t),
		"GOFLAGS=-trimpath -modcacherw -buildvcs=false",
		"GOENV=off", "GOWORK=off", "GOSUMDB=off", "GOTOOLCHAIN=local",
	)
}

// createEmptyModuleCache uses the same path on every run, unless it exists. `go tool`
// ignores -trimpath, and would compile all its dependencies again at a new one.
func createEmptyModuleCache(t *testing.T) string {
	dir := filepath.Join(os.TempDir(), "ordain-"+t.Name())
	if os.Mkdir(dir, 0o700) != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { requireNoError(t, os.RemoveAll(dir)) })
	return dir
}

func (sh shell) withEnv(variables ...string) shell {
	sh.env = slices.Concat(sh.env, variables)
	return sh
}

// enterNewDir returns a shell in the new subdirectory name.
func (sh shell) enterNewDir(name string) shell {
	sh.dir = filepath.Join(sh.dir, name)
	requireNoError(sh.t, os.Mkdir(sh.dir, 0o777))
	return sh
}

// withGitSource makes the go command fetch ordain from a local repository, as the README does.
func (sh shell) withGitSource(repository string) shell {
	return sh.withEnv("GOPRIVATE="+rootPath, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+formatFileURL(repository)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+rootPath)
}

func (sh shell) tryScript(script string) (string, error) {
	cmd := exec.CommandContext(sh.t.Context(), "bash", "-e", "-c", script)
	cmd.Dir, cmd.Env = sh.dir, sh.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (sh shell) runScript(script string) string {
	sh.t.Helper()
	output, err := sh.tryScript(script)
	if err != nil {
		sh.t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return output
}

func (sh shell) assertOutputMatches(script, pattern string) {
	sh.t.Helper()
	if output := sh.runScript(script); !regexp.MustCompile(pattern).MatchString(output) {
		sh.t.Fatalf("%s\nprinted no match for %#q:\n%s", script, pattern, output)
	}
}

func (sh shell) getGoEnv(name string) string {
	return strings.TrimSpace(sh.runScript("go env " + name))
}

func getCheckoutDir(t *testing.T) string {
	dir, err := filepath.Abs("../..")
	requireNoError(t, err)
	return dir
}

func formatFileURL(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
