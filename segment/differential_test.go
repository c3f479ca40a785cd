//go:build unix

package segment_test

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/internal/proxy"
	"github.com/ordain-go/ordain/segment"
)

type scriptCase struct {
	Name     string `json:"name"`
	Script   string `json:"script"`
	SamePipe bool   `json:"same_pipe"`
	// isRacy is set if the order of its lines depends on timing under plain Bash too.
	isRacy bool
}

// A scriptResult is the externally observable result of a run.
type scriptResult struct {
	Stdout, Stderr, ProcessState string
	Status                       int
	Files                        map[string]string
}

// jobPID matches where Bash names a process in a message of its own.
var jobPID = regexp.MustCompile(`(line \d+:) +\d+ `)

func maskPIDs(text string) string { return jobPID.ReplaceAllString(text, "$1 PID ") }

// racingEchoes matches a script that is only two commands printing at once.
var racingEchoes = regexp.MustCompile(`^echo \w+ & echo \w+( &)?\n$`)

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

type testingT interface {
	Helper()
	Fatal(...any)
	Errorf(string, ...any)
}

// A runner is one way to run a script with tracking.
type runner struct {
	name   string
	index  int    // in runners
	dir    string // the script's working directory
	asFile bool   // the script is passed as a file, not with -c
	// run returns a nil report if the hook did not offer the script.
	run func(*exec.Cmd, func(segment.Message)) (*segment.Report, error)
}

var runners = []runner{{name: "direct", run: segment.Run}, {name: "file", run: segment.Run, asFile: true}, {name: "hooked", run: runWithHook}}

func runWithHook(cmd *exec.Cmd, onMessage func(segment.Message)) (report *segment.Report, err error) {
	router, err := segment.Listen(segment.HookConfig{Helper: getHelperCommand()}, func(call *segment.Call) {
		report, _ = call.Accept(onMessage) // an incomplete report fails the comparison
	})
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, router.Env()...)
	err = errors.Join(cmd.Run(), router.Close(context.Background()))
	return report, err
}

func forEachRunner(t *testing.T, test func(*testing.T, runner)) {
	t.Parallel()
	for i, r := range runners {
		t.Run(r.name, func(t *testing.T) {
			if r.name == "hooked" && runtime.GOOS != "linux" {
				t.Skip("the hook requires Linux")
			}
			t.Parallel()
			r.index, r.dir = i, filepath.Join(t.TempDir(), "work")
			test(t, r)
		})
	}
}

// runScript runs a script in r.dir, which it empties first.
func (r runner) runScript(t testingT, c scriptCase, run func(*exec.Cmd) error) scriptResult {
	t.Helper()
	dir := r.dir
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("bash", "-c", c.Script)
	if r.asFile {
		cmd.Args = []string{"bash", "../it's.sh"}
		if err := os.WriteFile(filepath.Join(dir, cmd.Args[1]), []byte(c.Script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// A hooked shell sets the guard, so every other one starts with it.
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMP=" + dir, "LC_ALL=C.UTF-8", segment.Guard + "=1"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewBufferString("one\ntwo\n"), &stdout, &stderr
	if c.SamePipe {
		cmd.Stderr = &stdout
	}
	if err := run(cmd); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	result := scriptResult{maskPIDs(stdout.String()), maskPIDs(stderr.String()), cmd.ProcessState.String(), proxy.GetStatus(cmd.ProcessState), map[string]string{}}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			result.Files[entry.Name()] = maskPIDs(string(content))
		}
	}
	return result
}

// compareWithBash fails the test unless a script does the same as under plain
// Bash, and its report says what it did. It returns nil if the script ran untracked.
func (r runner) compareWithBash(t testingT, c scriptCase) (report *segment.Report) {
	t.Helper()
	expected := r.runScript(t, c, (*exec.Cmd).Run)
	reported := map[bool]string{}
	actual := r.runScript(t, c, func(cmd *exec.Cmd) (err error) {
		report, err = r.run(cmd, func(m segment.Message) { reported[m.Stream == segment.Stderr] += m.Data })
		return err
	})
	if c.isRacy {
		expected.Stdout, actual.Stdout, reported[false] = sortLines(expected.Stdout), sortLines(actual.Stdout), sortLines(reported[false])
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s\n%q\n(-bash +tracked):\n%s", c.Name, c.Script, diff)
	}
	if report == nil || report.Untracked != "" {
		return nil
	}
	// JSON replaces each byte that is not UTF-8, as this does.
	replaceInvalidUTF8 := func(output string) string { return string([]rune(maskPIDs(output))) }
	if diff := cmp.Diff([]string{replaceInvalidUTF8(actual.Stdout), replaceInvalidUTF8(actual.Stderr)}, []string{replaceInvalidUTF8(reported[false]), replaceInvalidUTF8(reported[true])}); diff != "" {
		t.Errorf("%s\n%q\n(-printed +reported):\n%s", c.Name, c.Script, diff)
	}
	if !cmp.Equal(report.Code, &actual.Status) {
		t.Errorf("%s\n%q\nthe report does not end with status %d", c.Name, c.Script, actual.Status)
	}
	return report
}

var isExhaustive = flag.Bool("exhaustive", false, "run each of the Oils cases in every runner, not in one of them")

// compareCases gives each case to every runner, or else to one of them in rotation.
func compareCases(t *testing.T, jsonLines []byte, usesEveryRunner bool) {
	forEachRunner(t, func(t *testing.T, r runner) {
		total, trackable, tracked := 0, 0, 0
		for i, line := range slices.Collect(bytes.Lines(jsonLines)) {
			if !usesEveryRunner && i%len(runners) != r.index {
				continue
			}
			var c scriptCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			if strings.Contains(c.Script, "wait %+") {
				continue // plain Bash too says "no such job" if the job has ended by then
			}
			if c.isRacy = racingEchoes.MatchString(c.Script); c.isRacy {
				c.Script += "wait"
			}
			total++
			if _, ok := segment.Split(c.Script); ok {
				trackable++
			}
			if r.compareWithBash(t, c) != nil {
				tracked++
			}
		}
		// On a busy machine the router may reply to a few after the timeout.
		if t.Logf("%d scripts, %d that split, %d tracked", total, trackable, tracked); tracked < total/2 {
			t.Error("fewer than half of the scripts were tracked")
		}
	})
}

func TestEdgeCaseScriptsBehaveAsUnderBash(t *testing.T) {
	cases, err := os.ReadFile("testdata/shell-scripts.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	compareCases(t, cases, true)
}

// The cases come from the Oils project's spec tests, and are not part of this repository.
func TestOilsScriptsBehaveAsUnderBash(t *testing.T) {
	const path, stdinVariable = "../../shared/cases/oils-bash.jsonl", "ORDAIN_TEST_CASES_ON_STDIN"
	read := func() ([]byte, error) { return os.ReadFile(path) }
	if os.Getenv(stdinVariable) != "" {
		read = func() ([]byte, error) { return io.ReadAll(os.Stdin) }
	}
	switch cases, err := read(); {
	case errors.Is(err, fs.ErrNotExist):
		t.Skipf("%s is absent", path)
	case err != nil:
		t.Fatal(err)
	case os.Getuid() == 0:
		rerunUnprivileged(t, stdinVariable+"=1", cases)
	default:
		compareCases(t, cases, *isExhaustive)
	}
}

// rerunUnprivileged runs the test again as the user nobody, from a copy of the binary that this user can read.
func rerunUnprivileged(t *testing.T, variable string, stdin []byte) {
	const nobody = 65534
	t.Parallel()
	dir := t.TempDir()
	self, selfErr := os.Executable()
	binary, readErr := os.ReadFile(self)
	cmd := exec.Command(filepath.Join(dir, "test"), "-test.v", fmt.Sprint("-exhaustive=", *isExhaustive), "-test.run=^"+t.Name()+"$")
	if err := errors.Join(selfErr, readErr, os.WriteFile(cmd.Path, binary, 0o700), os.Chmod(cmd.Path, 0o755), os.Chmod(dir, 0o755), os.Chmod(filepath.Dir(dir), 0o755)); err != nil {
		t.Fatal(err)
	}
	cmd.Dir, cmd.Env, cmd.Stdin = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin", variable}, bytes.NewReader(stdin)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Skipf("these scripts must run unprivileged, and that failed: %v", err)
	}
	if t.Log(strings.ReplaceAll(string(output), "--- ", "")); err != nil {
		t.Error(err)
	}
}
