package scratch

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	agent "github.com/ordain-go/ordain/gen/scratch/agent/switch"
	child "github.com/ordain-go/ordain/gen/scratch/child/stateless"
	loop "github.com/ordain-go/ordain/gen/scratch/loop/switch"
	report "github.com/ordain-go/ordain/gen/scratch/report/stateless"
	supervisor "github.com/ordain-go/ordain/gen/scratch/supervisor/stateless"
	toolcall "github.com/ordain-go/ordain/gen/scratch/toolcall/switch"
	shippedagent "github.com/ordain-go/ordain/machine/agent"
)

type instance interface {
	Restore(context.Context, []byte) error
	Snapshot() ([]byte, error)
	Stop()
}

type snapshot struct {
	State  string            `json:"state"`
	Params map[string]any    `json:"params"`
	Vars   map[string]any    `json:"vars"`
	Timers map[string]string `json:"timers"`
}

func TestRestore(t *testing.T) {
	for _, test := range []struct {
		name        string
		newInstance func() instance
	}{
		{"agent", func() instance { return shippedagent.New(shippedagent.NopHooks{}) }},
		{"agent", func() instance { return agent.New(agent.NopHooks{}) }},
		{"child", func() instance { return child.New(child.NopHooks{}) }},
		{"loop", func() instance { return loop.New(loop.NopHooks{}) }},
		{"report", func() instance { return report.New(report.NopHooks{}) }},
		{"supervisor", func() instance { return supervisor.New(supervisor.NopHooks{}) }},
		{"toolcall", func() instance { return toolcall.New(toolcall.NopHooks{}) }},
	} {
		lines, err := os.ReadFile(test.name + ".jsonl")
		requireNoError(t, err)
		for line := range bytes.Lines(lines) {
			synctest.Test(t, func(t *testing.T) { assertRestores(t, test.newInstance(), line) })
		}
	}
}

func assertRestores(t *testing.T, m instance, released []byte) {
	defer m.Stop()
	requireNoError(t, m.Restore(t.Context(), released))
	current, err := m.Snapshot()
	requireNoError(t, err)

	var expected, actual snapshot
	requireNoError(t, json.Unmarshal(released, &expected))
	requireNoError(t, json.Unmarshal(current, &actual))
	for timer, value := range expected.Timers { // version 1 has remaining durations, and version 2 deadlines
		if remaining, err := time.ParseDuration(value); err == nil {
			expected.Timers[timer] = time.Now().Add(remaining).UTC().Format(time.RFC3339Nano)
		}
	}
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("restoring %s(-expected +actual):\n%s", released, diff)
	}
}

func requireNoError(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}
