package machine_test

import (
	"bytes"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine/agent"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// testdata/released has a spec of the first release, and a trace that the first release wrote for it.
func TestReleasedTraceLoads(t *testing.T) {
	trace, err := os.ReadFile("testdata/released/agent.jsonl")
	requireNoError(t, err)
	var rewritten []byte
	for _, step := range decodeTrace(t, trace) {
		rewritten = step.AppendLine(rewritten)
	}
	assertEqual(t, string(rewritten), string(trace))

	released, err := spec.Load("testdata/released/agent.yaml")
	requireNoError(t, err)
	requireNoError(t, getError(verify.Trace(released, bytes.NewReader(trace))))
}

func TestReleasedAgentSnapshotLoads(t *testing.T) {
	const snapshot = `{"version":1,"machine":"agent","state":"restarting","params":{"max-restarts":3},
		"vars":{"code":1,"restarts":1,"stderr-open":false,"stop-wanted":false},"timers":{"backoff":"40ms"}}`
	synctest.Test(t, func(t *testing.T) {
		m, start := agent.New(nil), time.Now()
		defer m.Stop()
		requireNoError(t, m.Restore(t.Context(), []byte(snapshot)))
		requireNoError(t, m.Wait(t.Context(), agent.StateStarting))
		assertEqual(t, []any{time.Since(start), m.Restarts()}, []any{40 * time.Millisecond, 1})
	})
}
