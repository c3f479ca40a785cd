package bashtool_test

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/bashtool"
	"github.com/ordain-go/ordain/executor/executortest"
)

func newSession(t *testing.T, options bashtool.Options) *bashtool.Session {
	session := bashtool.NewSession(options)
	t.Cleanup(session.Close)
	return session
}

func runSessionTool(ctx context.Context, session *bashtool.Session, name, args string) (string, error) {
	tools := session.Tools()
	return tools[slices.IndexFunc(tools, func(tool executor.Tool) bool { return tool.Name == name })].Run(ctx, []byte(args))
}

func callSessionTool(t *testing.T, session *bashtool.Session, name, args string) string {
	t.Helper()
	result, err := runSessionTool(t.Context(), session, name, args)
	if err != nil {
		t.Fatalf("%s %s: %v", name, args, err)
	}
	return result
}

func assertResult(t *testing.T, session *bashtool.Session, name, args, expectedPattern string) {
	t.Helper()
	if actual := callSessionTool(t, session, name, args); !regexp.MustCompile(expectedPattern).MatchString(actual) {
		t.Errorf("%s %s returned %.500s, expected a match of %s", name, args, actual, expectedPattern)
	}
}

func formatScriptArgs(script string, background bool) string {
	args, _ := json.Marshal(map[string]any{"script": script, "background": background})
	return string(args)
}

func TestProcessThatOutlivesItsScriptBecomesAJob(t *testing.T) {
	t.Parallel()
	pipe := newLivenessPipe(t)
	session := newSession(t, pipe.options)
	assertResult(t, session, "bash", `{"script":"nohup timeout 60 sh -c 'echo first; read line <ready; echo $line' &"}`,
		`^{"status":0,"job":1,"note":"Still running, as job 1: timeout 60 sh -c echo first; .*\(pid \d+\)`)
	assertResult(t, session, "read_job", `{"job":1}`, `^{"job":1,"running":true`)
	assertResult(t, session, "bash", `{"script":"echo request >ready"}`, `^{"status":0,"segments"`)
	assertResult(t, session, "read_job", `{"job":1,"wait_seconds":30}`, `^{"job":1,"running":false,"output":"(first\\n)?request\\n"}$`)
	assertResult(t, session, "read_job", `{"job":1}`, `^{"job":1,"running":false}$`)
}

func TestKillJobAndCloseEndTheWholeTree(t *testing.T) {
	for _, name := range []string{"background", "daemon", "nested"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			killed, closed := newLivenessPipe(t), newLivenessPipe(t)
			session := newSession(t, bashtool.Options{})
			for _, pipe := range []livenessPipe{killed, closed} {
				script := fmt.Sprintf("cd '%s'\n%s", pipe.options.Dir, buildTreeScript(treeScripts[name]))
				assertResult(t, session, "bash", formatScriptArgs(script, false), `"job":\d`)
			}
			assertResult(t, session, "kill_job", `{"job":1}`, `"running":false`)
			killed.waitForEOF(t)
			assertResult(t, session, "read_job", `{"job":2}`, `"running":true`)
			session.Close()
			closed.waitForEOF(t)
			if _, err := runSessionTool(t.Context(), session, "bash", `{"script":":"}`); err == nil {
				t.Error("a script ran after Close")
			}
		})
	}
}

func TestKillJobSendsSIGTERMFirst(t *testing.T) {
	t.Parallel()
	pipe := newLivenessPipe(t)
	session := newSession(t, pipe.options)
	callSessionTool(t, session, "bash", formatScriptArgs("trap 'echo bye; exit 5' TERM; (echo >liveness; exec sleep 60) & wait", true))
	if err := pipe.waitForLine(); err != nil {
		t.Fatal(err)
	}
	assertResult(t, session, "kill_job", `{"job":1}`, `^{"job":1,"running":false,"status":5,"output":"bye\\n"}$`)
}

func TestJobOutputIsBounded(t *testing.T) {
	t.Parallel()
	pipe := newLivenessPipe(t)
	pipe.options.MaxOutput = 2000
	session := newSession(t, pipe.options)
	callSessionTool(t, session, "bash", formatScriptArgs("read <ready; echo first; yes '\"' | head -c 5000000; echo last; exit 3", true))
	callSessionTool(t, session, "bash", `{"script":"echo >ready"}`)
	result := callSessionTool(t, session, "read_job", `{"job":1,"wait_seconds":60}`)
	if !regexp.MustCompile(`"status":3,"output":"first\\n.*\[499\d{4} bytes left out\].*last\\n"}$`).MatchString(result) || len(result) > 2000 {
		t.Errorf("the result has %d bytes: %s", len(result), result)
	}
}

func TestPerCallTimeout(t *testing.T) {
	t.Parallel()
	session := newSession(t, bashtool.Options{Timeout: time.Nanosecond})
	assertResult(t, session, "bash", `{"script":"sleep 0.01","timeout_seconds":60}`, `^{"status":0,`)
	session = newSession(t, bashtool.Options{})
	assertResult(t, session, "bash", `{"script":"sleep 60","timeout_seconds":0.01}`, `^{"status":137,"timed_out":true`)
	callSessionTool(t, session, "bash", `{"script":"sleep 60","timeout_seconds":0.01,"background":true}`)
	assertResult(t, session, "read_job", `{"job":1,"wait_seconds":30}`, `"running":false,"status":137,"timed_out":true`)
}

func TestInvalidSessionCallsAreRejected(t *testing.T) {
	t.Parallel()
	session := newSession(t, bashtool.Options{})
	for range 32 {
		callSessionTool(t, session, "bash", `{"script":"sleep 60","background":true}`)
	}
	for _, test := range [][3]string{
		{"bash", `{"script":":","timeout_seconds":601}`, "timeout_seconds is 601, expected 0 to 600"},
		{"bash", `{"script":":","timeout_seconds":-1,"background":true}`, "timeout_seconds is -1"},
		{"bash", `{"script":":","background":true}`, "32 jobs are running"},
		{"read_job", `{"job":1,"wait_seconds":1e300}`, "wait_seconds is 1e+300"},
		{"kill_job", `{"job":33}`, "there is no job 33; jobs end when their host restarts. Running jobs: 1 (sleep 60), 2"},
	} {
		if _, err := runSessionTool(t.Context(), session, test[0], test[1]); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%s %s: got %v, expected %q", test[0], test[1], err, test[2])
		}
	}
	assertResult(t, session, "bash", `{"script":"sleep 60 &>/dev/null &"}`, `"note":"Killed when the script ended: .*32 jobs are running`)
	callSessionTool(t, session, "kill_job", `{"job":7}`)
	assertResult(t, session, "bash", `{"script":":","background":true}`, `"job":33`)
}

// hostDirectoryVariable makes the test binary a host with two jobs, which exits after a minute.
const hostDirectoryVariable = "BASHTOOL_TEST_HOST_DIRECTORY"

func TestJobsEndWhenTheHostIsKilled(t *testing.T) {
	if directory := os.Getenv(hostDirectoryVariable); directory != "" {
		session := newSession(t, bashtool.Options{Dir: directory})
		assertResult(t, session, "bash", formatScriptArgs(buildTreeScript(treeScripts["daemon"]), false), `"job":1`)
		callSessionTool(t, session, "bash", formatScriptArgs(buildTreeScript(treeScripts["set -m"])+"echo >&9; sleep 60", true))
		callSessionTool(t, session, "read_job", `{"job":2,"wait_seconds":60}`)
		return
	}
	assertTreeEndsWithKilledHost(t)
}

// assertTreeEndsWithKilledHost runs the test as a host, and kills that when its script has written a line to the liveness pipe.
func assertTreeEndsWithKilledHost(t *testing.T) {
	t.Helper()
	t.Parallel()
	pipe := newLivenessPipe(t)
	host := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), hostDirectoryVariable+"="+pipe.options.Dir)
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	if err := pipe.waitForLine(); err != nil {
		t.Error(err)
	}
	_ = host.Process.Kill() // the pipe shows the effect
	_ = host.Wait()
	pipe.waitForEOF(t)
}

func TestCallsRunInOrderAndReportSegmentsLive(t *testing.T) {
	t.Parallel()
	pipe := newLivenessPipe(t)
	var progress strings.Builder
	_, err := executor.Run(t.Context(), executor.Config[int]{
		Tools: newSession(t, pipe.options).Tools(),
		Model: executortest.Script{
			executortest.Calls("bash", `{"script":"echo waiting; read <ready; echo written >file; false"}`, "bash", `{"script":"cat file missing 2>/dev/null"}`),
			executortest.Calls("submit_result", `{"result":1}`),
		},
		OnEvent: func(event executor.Event) {
			if event.Kind != executor.EventToolProgress {
				return
			}
			if progress.WriteString(event.Text); event.Text == "waiting\n" { // the script continues only if this is live
				go os.WriteFile(filepath.Join(pipe.options.Dir, "ready"), []byte("\n"), 0) //nolint:errcheck // a failure times the script out
			}
		},
	}, "Go.")
	const expected = "$ echo waiting\nwaiting\n$ read <ready\n$ echo written >file\n$ false\n[status 1]\n$ cat file missing 2>/dev/null\nwritten\n[status 1]\n"
	if diff := cmp.Diff(expected, progress.String()); diff != "" || err != nil {
		t.Errorf("error %v, progress (-expected +actual):\n%s", err, diff)
	}
}

// A checkpoint has the digest of each schema, so a change would invalidate stored ones.
func TestSchemaOfNewIsStable(t *testing.T) {
	const expected = `{"type":"object","properties":{"script":{"type":"string","description":"The script, as for bash -c."}},"required":["script"],"additionalProperties":false}`
	if tool := bashtool.New(bashtool.Options{}); string(tool.Schema) != expected || !tool.Sequential {
		t.Errorf("Sequential is %v, and the schema is %s", tool.Sequential, tool.Schema)
	}
}

func BenchmarkCall(b *testing.B) {
	session := bashtool.NewSession(bashtool.Options{})
	defer session.Close()
	for name, tool := range map[string]executor.Tool{"New": bashtool.New(bashtool.Options{}), "Session": session.Tools()[0]} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := tool.Run(b.Context(), []byte(`{"script":"echo a; echo b"}`)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
