package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

func TestFromGit(t *testing.T) {
	sh := newShell(t, "git")
	// A scratch repository has the uncommitted changes, and needs no history. Fixed
	// dates keep its versions, and so the build cache, the same from run to run.
	sh.runScript(`git init -q ordain
		cd ordain
		export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.com}
		commit() { GIT_AUTHOR_DATE=$1 GIT_COMMITTER_DATE=$1 git commit -q -a -m "$2"; }
		git --work-tree="$CHECKOUT" add -A
		git checkout-index -a
		commit 2026-01-01T00:00:00Z 'The working tree'
		make pin
		commit 2026-01-02T00:00:00Z 'Pin it'`)
	testNewUserWorkflow(sh.withGitSource(filepath.Join(sh.dir, "ordain")))
}

func TestFromProxy(t *testing.T) {
	sh := newShell(t)
	proxy := filepath.Join(sh.dir, "proxy")
	sh.withEnv("PROXY=" + proxy).runScript(`SOURCE_DATE_EPOCH=1767225600 make -C "$CHECKOUT" dist DIST="$PROXY"`)
	testNewUserWorkflow(sh.withEnv("GOPROXY=" + formatFileURL(proxy) + "," + sh.getGoEnv("GOPROXY")))
}

// testNewUserWorkflow installs and uses ordain in an empty module.
func testNewUserWorkflow(sh shell) {
	t := sh.t
	sh = sh.enterNewDir("app")
	sh.runScript(`go mod init example.com/app
		go get -tool github.com/ordain-go/ordain/cmd/ordain
		go tool ordain init worker --out worker
		go generate ./...
		go mod tidy`)
	sh.assertOutputMatches(`go test -v ./...`, `--- PASS: TestWorkerMachine/the_outcome_is_reported_once`)

	var direct []string
	for _, required := range readGoMod(t, sh.dir).Require {
		if !required.Indirect {
			direct = append(direct, required.Mod.Path)
		}
	}
	if expected := []string{rootPath, "github.com/qmuntal/stateless"}; !slices.Equal(direct, expected) {
		t.Errorf("go.mod requires %q directly, expected %q", direct, expected)
	}
	sdkModule := regexp.MustCompile(`(?m)^.*(anthropic|openai|genai|grpc|modelcontextprotocol|chromedp|modernc|pgx|temporal).*$`)
	if found := sdkModule.FindAllString(sh.runScript(`go list -m all`), -1); found != nil {
		t.Errorf("the root module depends on %q", found)
	}

	sh.assertOutputMatches(`GOBIN=$PWD/../bin go install github.com/ordain-go/ordain/cmd/ordain@latest
		../bin/ordain --version
		../bin/ordain check worker/worker.yaml`, `version v0\.0\.0-.*\n.*worker: ok`)

	requireNoError(t, os.CopyFS(sh.dir, os.DirFS("testdata/app")))
	sh.assertOutputMatches(`go mod tidy
		go run .`, `(?m)^worker: working\ntransport: hello\nsegment: 2\nexecutor: 25\n\z`)

	requireNoError(t, os.CopyFS(sh.dir, os.DirFS("testdata/durable")))
	sh.assertOutputMatches(`go tool ordain gen --durable worker/worker.yaml
		go mod tidy
		go get -tool github.com/ordain-go/ordain/cmd/ordain-instances
		go run ./stored
		go run github.com/ordain-go/ordain/cmd/ordain-instances trace workers.db worker w-1 | go tool ordain verify worker/worker.yaml -`, `ok, 1 step`)
	if replaced := readGoMod(t, sh.dir).Replace; len(replaced) > 0 {
		t.Errorf("go.mod replaces %v", replaced[0].Old)
	}
}

// Users get the commit that a nested module pins, not the modules beside it.
func TestPins(t *testing.T) {
	parent := newShell(t, "git")
	for _, dir := range nestedDirs {
		sh := parent.enterNewDir(filepath.Base(dir))
		requireNoError(t, os.CopyFS(sh.dir, os.DirFS(filepath.Join(getCheckoutDir(t), dir))))
		goMod := readGoMod(t, sh.dir)
		pin := goMod.Require[slices.IndexFunc(goMod.Require, func(r *modfile.Require) bool { return r.Mod.Path == rootPath })].Mod
		commit, err := module.PseudoVersionRev(pin.Version)
		requireNoError(t, err)
		if exec.Command("git", "--git-dir", filepath.Join(getCheckoutDir(t), ".git"), "cat-file", "-e", commit).Run() != nil {
			t.Skipf("this checkout lacks the pinned commit %s", commit)
		}
		for _, replace := range goMod.Replace {
			sh.runScript(`go mod edit -dropreplace ` + replace.Old.Path)
		}
		if output, err := sh.withGitSource(getCheckoutDir(t)).tryScript(`go build -mod=mod ./...`); err != nil {
			t.Errorf("%s does not build against %v. Commit what it needs, then run `make pin`.\n%s", dir, pin, strings.TrimSpace(output))
		}
	}
}

func readGoMod(t *testing.T, dir string) *modfile.File {
	text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	requireNoError(t, err)
	parsed, err := modfile.Parse("go.mod", text, nil)
	requireNoError(t, err)
	return parsed
}
