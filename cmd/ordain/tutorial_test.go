package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const tutorialPath = "../../docs/tutorial.md"

var (
	// A fenced block, and the name of the file to save it as, if the text before it ends in one.
	tutorialBlock = regexp.MustCompile("(?s)(?:`([\\w.]+)`:\n\n)?```(\\w+)\n(.*?)```\n")
	testSummary   = regexp.MustCompile(`(?m)^(ok .*\t)[\d.]+s$`)
)

// TestTutorial runs the tutorial's steps in a new module, and compares what
// each command prints with the page. With -update it rewrites the page.
func TestTutorial(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a module")
	}
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs Bash")
	}
	text, err := os.ReadFile(tutorialPath)
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(text), "\r\n", "\n")

	r := newTutorialRunner(t)
	actual := tutorialBlock.ReplaceAllStringFunc(page, func(block string) string {
		match := tutorialBlock.FindStringSubmatch(block)
		switch name, language, body := match[1], match[2], match[3]; language {
		case "console":
			return strings.Replace(block, body, r.runTranscript(body), 1)
		case "diff":
			r.applyHunk("worker.yaml", body)
		default:
			r.writeFile(name, body)
		}
		return block
	})

	stripTimings := func(page string) string { return testSummary.ReplaceAllString(page, "$1") }
	if *update {
		if err := os.WriteFile(tutorialPath, []byte(actual), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(stripTimings(page), stripTimings(actual)); diff != "" {
		t.Errorf("the tutorial is stale; -update rewrites it (-page +actual):\n%s", diff)
	}
}

// A tutorialRunner executes the tutorial's steps in dir.
type tutorialRunner struct {
	*testing.T
	dir string
}

func newTutorialRunner(t *testing.T) *tutorialRunner {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CHECKOUT", checkout)
	t.Setenv("GOWORK", "off")
	r := &tutorialRunner{t, t.TempDir()}
	if out, err := r.runScript(`set -e
		go mod init example.com/app
		go mod edit -require github.com/ordain-go/ordain@v0.0.0 -replace "github.com/ordain-go/ordain=$CHECKOUT"
		go mod edit -tool github.com/ordain-go/ordain/cmd/ordain
		cp "$CHECKOUT/go.sum" .
		go mod tidy`); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return r
}

var downloadNotice = regexp.MustCompile(`(?m)^go: downloading .*\n`)

func (r *tutorialRunner) runScript(script string) (string, error) {
	cmd := exec.CommandContext(r.Context(), "bash", "-c", script)
	cmd.Dir = r.dir
	out, err := cmd.CombinedOutput()
	return downloadNotice.ReplaceAllString(string(out), ""), err
}

// runTranscript runs a transcript's commands, and returns the transcript of their output.
func (r *tutorialRunner) runTranscript(transcript string) string {
	var actual strings.Builder
	for line := range strings.Lines(transcript) {
		command, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			continue
		}
		actual.WriteString(line)
		if dir, ok := strings.CutPrefix(command, "cd "); ok {
			r.dir = filepath.Join(r.dir, strings.TrimSpace(dir))
			continue
		}
		out, err := r.runScript(command)
		// Only `ordain check` is expected to fail, and the comparison covers its report.
		if err != nil && !strings.Contains(command, "ordain check") {
			r.Fatalf("%s%v:\n%s", line, err, out)
		}
		actual.WriteString(out)
	}
	return actual.String()
}

// applyHunk applies a hunk whose context matches exactly once.
func (r *tutorialRunner) applyHunk(name, hunk string) {
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil {
		r.Fatal(err)
	}
	if n := strings.Count(string(text), before); n != 1 {
		r.Fatalf("the hunk matches %s %d times, expected 1:\n%s", name, n, hunk)
	}
	r.writeFile(name, strings.Replace(string(text), before, after, 1))
}

func (r *tutorialRunner) writeFile(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644); err != nil {
		r.Fatal(err)
	}
}
