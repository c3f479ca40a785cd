package machinetest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/agent"
	"github.com/ordain-go/ordain/machine/machinetest"
)

// A fakeTB captures a test's output and cleanup function.
type fakeTB struct {
	testing.TB
	cleanup func()
	text    string
}

func (t *fakeTB) Cleanup(f func())                  { t.cleanup = f }
func (t *fakeTB) Log(args ...any)                   { t.text += "note: " + fmt.Sprintln(args...) }
func (t *fakeTB) Error(args ...any)                 { t.text += "error: " + fmt.Sprintln(args...) }
func (t *fakeTB) Logf(format string, args ...any)   { t.Log(fmt.Sprintf(format, args...)) }
func (t *fakeTB) Errorf(format string, args ...any) { t.Error(fmt.Sprintf(format, args...)) }

func TestRecord(t *testing.T) {
	type log = machinetest.Log
	recordSpawn := func(l *log) { l.Action("spawn"); l.Event("spawned") }
	code := machine.Int("code", 0)
	started := machine.Step{Actions: []string{"spawn"}, State: "starting"}
	for _, c := range []struct {
		name     string
		record   func(*log)
		expected []string // the first is a prefix of the output
	}{
		{"valid events and actions", func(l *log) {
			recordSpawn(l)
			l.Event("exit", code)
			l.Event("stderr-eof")
			l.Action("publish", code)
		}, []string{"note: not observable:", `"the backoff ends"`}},
		{"violated property", func(l *log) { recordSpawn(l); l.Action("warn-drain") }, []string{"error:", `"no drain warning while running" fails`, "=> 1 spawned >>warn-drain<< running"}},
		{"pending obligation", func(l *log) { recordSpawn(l); l.Event("exit", code) }, []string{"note:", "`publish` still pending"}},
		{"pending in a final state", func(l *log) {
			recordSpawn(l)
			l.Event("stop")
			l.Event("stderr-eof")
			l.Event("exit", code)
			l.Action("publish", code)
		}, []string{"error:", "`terminate` is still pending"}},
		{"fact in the wrong state", func(l *log) { l.Action("spawn"); l.Event("exit", code) }, []string{"error:", "does not allow `exit code=0` in `starting`"}},
		{"timer not armed", func(l *log) { recordSpawn(l); l.Event("drain-timeout") }, []string{"error:", "does not allow `drain-timeout`"}},
		{"unknown event", func(l *log) { l.Event("spawnd") }, []string{"error:", "unknown event"}},
		{"unknown action", func(l *log) { l.Action("spwn") }, []string{"error:", `no action "spwn"`}},
		{"nothing", func(*log) {}, []string{"error:", "nothing was recorded"}},
		{"mismatched step", func(l *log) {
			l.Observe(t.Context(), started)
			l.Observe(t.Context(), machine.Step{Event: "spawned", State: "fatal"})
		}, []string{"error:", "=> 1 spawned - fatal"}},
		{"steps with a pending obligation", func(l *log) { l.Observe(t.Context(), started) }, []string{"note:", "a spawn is answered"}},
		{"steps and actions combined", func(l *log) { l.Observe(t.Context(), started); l.Action("spawn") }, []string{"error:", "cannot be combined"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			fake := &fakeTB{TB: t}
			c.record(machinetest.Record(fake, newAgentSuite(t).Spec))
			fake.cleanup()
			if !strings.HasPrefix(fake.text, c.expected[0]) {
				t.Errorf("expected %q, got:\n%s", c.expected, fake.text)
			}
			assertContains(t, fake.text, c.expected...)
		})
	}
}

func TestRecordGeneratedMachinesInRealTime(t *testing.T) {
	ctx, log := t.Context(), machinetest.Record(t, newAgentSuite(t).Spec)
	var machines []*agent.Machine
	for _, id := range []string{"a", "b"} {
		m := agent.New(nil, agent.WithID(id), agent.WithObserver(log), agent.WithDrainTimeout(time.Millisecond))
		if err := m.Start(ctx); err != nil {
			t.Fatal(err)
		}
		m.PostSpawned(ctx)
		m.PostExit(ctx, 0)
		machines = append(machines, m)
	}
	for _, m := range machines {
		<-m.Done()
	}
}

func TestRecordStatechart(t *testing.T) {
	type log = machinetest.Log
	for name, test := range map[string]struct {
		record   func(*log)
		expected string
	}{
		"answered guard":   {func(l *log) { l.Event("send"); l.RecordAnswer("is-allowed", true); l.Action("write") }, ""},
		"unanswered guard": {func(l *log) { l.Event("send") }, "calls the guard `is-allowed`, but Log.RecordAnswer was not called"},
		"internal event":   {func(l *log) { l.Event("flushed") }, "does not allow `flushed` in `connected{writing, reading}`"},
		"second outcome":   {func(l *log) { l.Event("dial-failed") }, "does not allow `dial-failed`"},
		"violation":        {func(l *log) { l.Event("pause"); l.Action("write") }, "connected{writing, reading} => 3 pause >>write<< paused"},
	} {
		t.Run(name, func(t *testing.T) {
			fake := &fakeTB{TB: t}
			l := machinetest.Record(fake, loadEditedSpec(t, "uplink.yaml"))
			l.Event("connect")
			l.Event("dial-succeeded", machine.Int("version", 1))
			l.Action("use", machine.Int("version", 1))
			test.record(l)
			if fake.cleanup(); test.expected == "" && fake.text != "" {
				t.Errorf("expected no output, got:\n%s", fake.text)
			}
			assertContains(t, fake.text, test.expected)
		})
	}
}
