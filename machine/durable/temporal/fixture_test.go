package temporal

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/ordain-go/ordain/internal/temporaltest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// These tests cover what is particular to Temporal. The module test/durable runs generated machines on it.

const testTimeout = time.Minute

var (
	server        *temporaltest.Server
	startServer   = sync.OnceValue(func() (err error) { server, err = temporaltest.StartServer(serverConfig); return err })
	discardLogger = slog.New(slog.DiscardHandler)
	serverConfig  = temporaltest.Config{DynamicConfig: temporaltest.ShortDelays}
)

func TestMain(m *testing.M) {
	m.Run()
	if server != nil {
		if err := server.Close(); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
}

func dialServer(t *testing.T, options client.Options) client.Client {
	t.Helper()
	err := startServer()
	if errors.Is(err, temporaltest.ErrNotInstalled) {
		t.Skip(err)
	}
	requireNoError(t, err)
	options.HostPort, options.Logger = server.Address, log.NewStructuredLogger(discardLogger)
	if testing.Verbose() {
		options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	}
	connection, err := client.DialContext(t.Context(), options)
	requireNoError(t, err)
	t.Cleanup(connection.Close)
	return connection
}

// newTestBackend returns an empty backend whose runs continue as new after a few events.
func newTestBackend(t *testing.T, clientOptions client.Options, options ...Option) *Backend {
	t.Helper()
	backend := NewBackend(dialServer(t, clientOptions), append([]Option{WithPrefix(rand.Text()), WithRequestTimeout(testTimeout)}, options...)...)
	backend.runLimits.HistoryLength, backend.runLimits.CarriedSize = 40, 256
	return backend
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireErrorIs(t *testing.T, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Fatalf("the error is %v, expected %v", err, expected)
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(testTimeout); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

func receiveValue[T any](t *testing.T, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(testTimeout):
		t.Fatal("timed out receiving from a channel")
	}
	return value
}

// A counterProgram numbers its steps. An event's name selects what else its step does.
type counterProgram struct {
	info durable.ProgramInfo
	// hook runs each action and task, if it is set.
	hook func(ctx context.Context, job durable.Job) error

	mutex sync.Mutex
	calls []hookCall
}

type hookCall struct {
	actionID string
	job      durable.Job
}

type counterSnapshot struct {
	Count  int            `json:"count"`
	TaskID machine.TaskID `json:"task"`
	Text   jsontext.Value `json:"text,omitzero"`
}

func newCounterProgram(version string, earlierVersions ...string) *counterProgram {
	return &counterProgram{info: durable.ProgramInfo{Machine: "counter", Version: version, EarlierVersions: earlierVersions, Logger: discardLogger}}
}

func (p *counterProgram) GetInfo() *durable.ProgramInfo { return &p.info }

func (p *counterProgram) Step(_ context.Context, id string, stored durable.InstanceData, input durable.Input, now time.Time) (change durable.Change, err error) {
	if stored.Ended || input.Event == "refuse" {
		if input.Event != "" {
			change.Refusal = &machine.RefusedError{Machine: "counter", State: stored.State, Event: input.Event, Reason: machine.Ended}
		}
		return change, nil
	}
	var snapshot counterSnapshot
	addLine := func(event string) {
		snapshot.Count++
		change.Lines = append(change.Lines, fmt.Appendf(nil, `{"count":%d,"event":%q}`, snapshot.Count, event))
	}
	if input.IsCreate {
		addLine("start")
	} else if err := errors.Join(p.info.CheckVersion(id, stored.Version), json.Unmarshal(stored.Snapshot, &snapshot)); err != nil {
		return change, err
	} else if stored.Version != p.info.Version {
		addLine("upgrade")
	}
	change.Data = durable.InstanceData{Version: p.info.Version, State: "open", ActiveStates: []string{"open"}, Deadline: stored.Deadline}
	if !stored.Deadline.IsZero() && !stored.Deadline.After(now) {
		addLine("timeout")
		change.Data.Deadline = time.Time{}
	}
	if input.Event != "" && (input.TaskID == 0 || input.TaskID == snapshot.TaskID) {
		addLine(input.Event)
		switch input.Event {
		case "publish":
			change.Jobs = []durable.Job{{Name: fmt.Sprint(snapshot.Count), Arguments: input.Values}}
		case "append":
			snapshot.Text = fmt.Appendf(nil, `"%s%s"`, bytes.Trim(snapshot.Text, `"`), bytes.Trim(input.Values, `"`))
		case "arm":
			change.Data.Deadline = now.Add(300 * time.Millisecond)
		case "invoke":
			snapshot.TaskID = machine.TaskID(snapshot.Count)
			change.Jobs = []durable.Job{{Name: "task", TaskID: snapshot.TaskID}}
		case "exit":
			change.CancelledTasks, snapshot.TaskID = []machine.TaskID{snapshot.TaskID}, 0
		case "outcome":
			snapshot.TaskID = 0
		case "end":
			change.Data.Ended = true
		}
	}
	change.Data.Snapshot, err = json.Marshal(snapshot)
	return change, err
}

func (p *counterProgram) RunAction(ctx context.Context, _, actionID string, action durable.Job) error {
	p.mutex.Lock()
	p.calls = append(p.calls, hookCall{actionID, action})
	p.mutex.Unlock()
	if p.hook == nil {
		return nil
	}
	return p.hook(ctx, action)
}

func (p *counterProgram) RunTask(ctx context.Context, id, actionID string, _ durable.InstanceData, task durable.Job) (durable.Input, error) {
	return durable.Input{Event: "outcome", TaskID: task.TaskID}, p.RunAction(ctx, id, actionID, task)
}

func (p *counterProgram) listCalls() []hookCall {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.calls)
}

// A fixture is a store, with methods for its instance "c".
type fixture struct {
	*store
	t *testing.T
}

func openFixture(t *testing.T, backend *Backend, program *counterProgram) fixture {
	t.Helper()
	opened, err := backend.OpenStore(t.Context(), program)
	requireNoError(t, err)
	return fixture{opened.(*store), t}
}

// startFixture also starts a worker and creates the instance.
func startFixture(t *testing.T, backend *Backend, program *counterProgram) fixture {
	t.Helper()
	f := openFixture(t, backend, program)
	f.startWorker()
	f.createCounter()
	return f
}

func (f fixture) startWorker(options ...durable.WorkerOption) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	result := make(chan error)
	defaults := []durable.WorkerOption{durable.WithRetryDelays(20*time.Millisecond, 100*time.Millisecond), durable.WithLeaseDuration(5 * time.Second)}
	go func() { result <- f.RunWorker(ctx, durable.NewWorkerConfig(append(defaults, options...)...)) }()
	stop = sync.OnceFunc(func() {
		cancel()
		requireNoError(f.t, receiveValue(f.t, result))
	})
	f.t.Cleanup(stop)
	return stop
}

func (f fixture) createCounter() {
	f.t.Helper()
	requireNoError(f.t, f.Apply(f.t.Context(), "c", durable.Input{IsCreate: true}, ""))
}

func (f fixture) sendEvent(event, text, key string) error {
	return f.Apply(f.t.Context(), "c", durable.Input{Event: event, Values: jsontext.Value(`"` + text + `"`)}, key)
}

func (f fixture) fireEvents(events ...string) {
	f.t.Helper()
	for _, event := range events {
		requireNoError(f.t, f.sendEvent(event, "", ""))
	}
}

func (f fixture) readCounter() storedInstance {
	f.t.Helper()
	stored, err := f.readInstance(f.t.Context(), f.names.formatWorkflowID("c"))
	requireNoError(f.t, err)
	return stored
}

// forceContinuation fires events until the current run has continued as new.
func (f fixture) forceContinuation() {
	f.t.Helper()
	runID := f.readCounter().runID
	waitUntil(f.t, "the run continues as new", func() bool {
		f.fireEvents("count")
		return f.readCounter().runID != runID
	})
}

func (f fixture) waitForJobs() {
	f.t.Helper()
	waitUntil(f.t, "every job has finished", func() bool { return len(f.readCounter().Jobs) == 0 })
}

// countEvents counts the steps for event in the trace, and checks that no step is missing or repeated.
func (f fixture) countEvents(event string) (eventCount int) {
	f.t.Helper()
	var trace strings.Builder
	requireNoError(f.t, f.WriteTrace(f.t.Context(), &trace, "counter", "c", ""))
	previousCount := 0
	for text := range strings.Lines(trace.String()) {
		var line struct {
			Count int    `json:"count"`
			Event string `json:"event"`
		}
		requireNoError(f.t, json.Unmarshal([]byte(text), &line))
		if line.Count != previousCount+1 && (previousCount > 0 || line.Event != "upgrade") {
			f.t.Fatalf("step %d follows step %d in the trace", line.Count, previousCount)
		}
		previousCount = line.Count
		if line.Event == event {
			eventCount++
		}
	}
	return eventCount
}

func (f fixture) requireEventCount(event string, expected int) {
	f.t.Helper()
	if count := f.countEvents(event); count != expected {
		f.t.Fatalf("the trace has %d steps for %s, expected %d", count, event, expected)
	}
}

// listRunIDs returns the instance's runs, the current one first.
func (f fixture) listRunIDs() (runIDs []string) {
	f.t.Helper()
	for runID := f.readCounter().runID; runID != ""; {
		started, err := f.readStartEvent(f.t.Context(), f.names.formatWorkflowID("c"), runID)
		requireNoError(f.t, err)
		runIDs, runID = append(runIDs, runID), started.GetContinuedExecutionRunId()
	}
	return runIDs
}

// listIDs returns the IDs on every page from the query's cursor on.
func listIDs(t *testing.T, backend *Backend, query durable.Query) (ids []string) {
	t.Helper()
	for query.Size = 2; ; {
		listing, err := backend.ListRecords(t.Context(), query)
		requireNoError(t, err)
		for _, record := range listing.Records {
			ids = append(ids, record.ID)
		}
		if query.Cursor = listing.NextCursor; query.Cursor == "" {
			return ids
		}
	}
}
