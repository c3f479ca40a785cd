package bashtool_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ordain-go/ordain/executor/bashtool"
)

// A livenessPipe is a named pipe that a script's processes hold. It reaches EOF when the last of them exits.
type livenessPipe struct {
	options        bashtool.Options
	reader, writer *os.File
}

func newLivenessPipe(t *testing.T) livenessPipe {
	t.Helper()
	pipe := livenessPipe{options: bashtool.Options{Dir: t.TempDir()}}
	path := filepath.Join(pipe.options.Dir, "liveness")
	err := errors.Join(syscall.Mkfifo(path, 0o600), syscall.Mkfifo(filepath.Join(pipe.options.Dir, "ready"), 0o600))
	if err == nil {
		pipe.reader, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
	if err == nil {
		pipe.writer, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pipe.reader.Close(); pipe.writer.Close() })
	_ = pipe.reader.SetReadDeadline(time.Now().Add(30 * time.Second)) // turns a hang into a failure
	return pipe
}

func (pipe livenessPipe) waitForLine() error {
	_, err := bufio.NewReader(pipe.reader).ReadString('\n')
	return err
}

func (pipe livenessPipe) waitForEOF(t *testing.T) {
	t.Helper()
	pipe.writer.Close()
	if _, err := io.ReadAll(pipe.reader); err != nil {
		t.Errorf("a process is still running: %v", err)
	}
}

// Each starts a process that outlives the pipe's read deadline, and waits until it is running.
var treeScripts = map[string]string{
	"background": `(echo >ready; sleep 60) &`,
	"orphan":     `( (trap '' TERM HUP; echo >ready; sleep 60) & )`,
	"set -m":     `set -m; (trap '' TERM HUP; echo >ready; sleep 60; :) &`,
	"forking":    `set -m; refork() { if (($1)); then refork $(($1 - 1)) & else sleep 60; fi; }; (echo >ready; refork 50) &`,
	"daemon":     `(env -i setsid sh -c 'echo >ready; exec sleep 60' &)`,
	"nested":     `bash -c 'set -m; (sleep 60 & echo >ready; wait) & wait' &`,
}

func buildTreeScript(tree string) string {
	return "exec 9>liveness\n{ " + tree + "\n} &>/dev/null\nread <ready\n"
}

func TestNoDescendantOutlivesItsScript(t *testing.T) {
	for name, tree := range treeScripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pipe := newLivenessPipe(t)
			if actual := runScript(t, pipe.options, buildTreeScript(tree)); actual.Status != 0 || !strings.HasPrefix(actual.Note, "Killed when the script ended: ") {
				t.Errorf("got %+v", actual)
			}
			pipe.waitForEOF(t)
		})
	}
}

func TestScriptLeadsItsProcessGroup(t *testing.T) {
	for script, expectedStatus := range map[string]int{
		"sleep 60 & kill -- -$$; echo never":     143,
		"sleep 60 & kill -KILL -$$; echo never":  137,
		"trap 'kill -- -$$' EXIT; sleep 60 & :":  143,
		"trap : TERM; kill -- -$$ $PPID; exit 7": 7,
	} {
		// A child that is signaled before its exec could still have the script's handlers.
		script = strings.Replace(script, "sleep 60 &", "sh -c 'echo >ready; exec sleep 60' & read <ready;", 1)
		if actual := runScript(t, newLivenessPipe(t).options, script); actual.Status != expectedStatus || actual.Note != "" || joinOutputs(actual) != "" {
			t.Errorf("%q: got %+v, expected the status %d with no output or surviving process", script, actual, expectedStatus)
		}
	}
}

func TestScriptGroupEndsWithKilledHost(t *testing.T) {
	if directory := os.Getenv(hostDirectoryVariable); directory != "" {
		runScript(t, bashtool.Options{Dir: directory}, buildTreeScript(treeScripts["orphan"])+"echo >&9; sleep 60")
		return
	}
	assertTreeEndsWithKilledHost(t)
}

func TestCancelKillsTheTree(t *testing.T) {
	for name, tree := range treeScripts {
		t.Run(name, func(t *testing.T) {
			pipe := newLivenessPipe(t)
			ctx, cancel := context.WithCancel(t.Context())
			started := make(chan error, 1)
			go func() {
				started <- pipe.waitForLine()
				cancel()
			}()
			_, err := pipe.options.Run(ctx, bashtool.Args{Script: buildTreeScript(tree) + "echo >&9; sleep 60"})
			if failure := <-started; failure != nil || !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, and from the pipe %v", err, failure)
			}
			pipe.waitForEOF(t)
		})
	}
}

func TestCancelKeepsTheOutputOfFinishedSegments(t *testing.T) {
	pipe := newLivenessPipe(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_ = pipe.waitForLine() // a timeout fails the comparison below
	}()
	_, err := bashtool.New(pipe.options).Run(ctx, []byte(`{"script":"echo migrated; (echo >liveness; sleep 60); echo never"}`))
	const expected = `{"status":137,"segments":[{"command":"echo migrated","status":0,"output":"migrated\n"},` +
		`{"command":"(echo >liveness; sleep 60)","status":137},{"command":"echo never","skipped":true}]}`
	if !errors.Is(err, context.Canceled) || !strings.HasSuffix(err.Error(), expected) {
		t.Errorf("got %v", err)
	}
}

func TestBackgroundJobThatHoldsTheOutputIsKilled(t *testing.T) {
	t.Parallel()
	pipe := newLivenessPipe(t)
	if actual := runScript(t, pipe.options, "exec 9>liveness; sleep 60 & echo last"); actual.Status != 0 || joinOutputs(actual) != "last\n" {
		t.Errorf("got %+v", actual)
	}
	pipe.waitForEOF(t)
}

func TestTimeoutKillsTheTreeAndKeepsTheOutput(t *testing.T) {
	for _, blockingCommand := range []string{"sleep 60", "yes", "kill -STOP $$"} {
		// A loaded machine may need longer to get as far as the blocking command.
		for timeout := time.Nanosecond; ; timeout = 2*timeout + 100*time.Millisecond {
			pipe := newLivenessPipe(t)
			pipe.options.Timeout = timeout
			actual := runScript(t, pipe.options, buildTreeScript(treeScripts["set -m"])+"set +m; echo begun; "+blockingCommand+"; echo never")
			pipe.waitForEOF(t)
			if !actual.TimedOut || actual.Status != 137 {
				t.Fatalf("%s: got %+v", blockingCommand, actual)
			}
			if end := actual.Segments[len(actual.Segments)-3:]; !end[1].Skipped {
				if end[0].Output != "begun\n" || *end[1].Status != 137 || !end[2].Skipped {
					t.Errorf("%s: got %+v", blockingCommand, end)
				}
				break
			}
		}
	}
}

func TestCanceledCallStartsNoProcess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	directory := t.TempDir()
	_, err := bashtool.Options{Dir: directory}.Run(ctx, bashtool.Args{Script: ">created"})
	if created, _ := os.ReadDir(directory); !errors.Is(err, context.Canceled) || len(created) > 0 {
		t.Errorf("got %v, and the files %v", err, created)
	}
}

func TestRunLeaksNoResources(t *testing.T) {
	temporaryDirectory := t.TempDir()
	t.Setenv("TMPDIR", temporaryDirectory)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a leaked file
	countResources := func() (descriptors, files, goroutines int) {
		open, _ := os.ReadDir("/proc/self/fd")
		remaining, _ := os.ReadDir(temporaryDirectory)
		return len(open), len(remaining), runtime.NumGoroutine()
	}
	runScript(t, bashtool.Options{}, ":") // the runtime opens its poller once
	descriptors, _, goroutines := countResources()
	for range 3 {
		session := bashtool.NewSession(bashtool.Options{})
		callSessionTool(t, session, "bash", `{"script":"sleep 60","background":true}`)
		session.Close()
		runScript(t, bashtool.Options{}, "set -m; sleep 60 &>/dev/null & echo a")
		runScript(t, bashtool.Options{Timeout: 5 * time.Millisecond}, "echo a; sleep 60")
		if _, err := (bashtool.Options{Env: []string{"A=" + strings.Repeat("x", 4<<20)}}).Run(t.Context(), bashtool.Args{Script: ":; :"}); err == nil {
			t.Fatal("Bash started with an environment that is too large")
		}
	}
	// No event reports that a goroutine has returned.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(time.Millisecond) {
		d, files, g := countResources()
		if d <= descriptors && files == 0 && g <= goroutines {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d descriptors, %d files and %d goroutines have leaked", d-descriptors, files, g-goroutines)
		}
	}
}
