package executor_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
	"pgregory.net/rapid"
)

type keyArguments struct {
	Key uint64 `json:"key"`
}

var (
	errModel      = errors.New("the model failed")
	errValidator  = errors.New("the validator failed")
	errDisk       = errors.New("the disk is full")
	discardLogger = slog.New(slog.DiscardHandler)
	loadLoopSpec  = sync.OnceValues(func() (*spec.Spec, error) { return spec.Load("../machine/loop/loop.yaml") })
)

// A harness executes a plan against the real loop, and records the events.
type harness struct {
	plan
	calls         map[uint64]plannedCall
	requestCounts map[int]int // by turn
	invocations   []*invocation
	cancel        context.CancelFunc

	mu                              sync.Mutex
	startCounts                     map[uint64]int // of tools and of the validator
	runningCount, peakConcurrency   int
	finishTimes                     map[uint64]time.Time
	validationTimes                 map[uint64]time.Time
	approved                        map[uint64]bool // by the validator, before any cancel
	startsAfterCancel               []uint64
	startTimes                      map[uint64]time.Time // of each tool's first start
	allowed                         map[uint64]bool      // by the policy or by the user
	policyCounts                    map[uint64]int
	unapprovedStarts, unsavedStarts []uint64
	savedStatuses                   map[uint64]executor.CallStatus // in the latest checkpoint
	events                          []executor.Event
	inCallback                      [2]atomic.Bool // OnEvent and OnCheckpoint
	callbacksOverlapped             atomic.Bool
}

// An invocation is one call of Run or Resume.
type invocation struct {
	executor.Result[keyArguments]
	err           error
	initialTurns  int // turns taken before it
	reopensTurn   bool
	cancelled     bool
	requests      []requestRecord
	checkpoints   [][]byte
	turnSaveCount int // checkpoints without an open turn
	saveFailed    bool
	steps         []machine.Step
}

type requestRecord struct {
	startTime, endTime time.Time
	messages           []executor.Message
	err                error
}

func newHarness(p plan) *harness {
	h := &harness{
		plan: p, calls: map[uint64]plannedCall{}, requestCounts: map[int]int{}, startCounts: map[uint64]int{},
		finishTimes: map[uint64]time.Time{}, validationTimes: map[uint64]time.Time{}, approved: map[uint64]bool{},
		startTimes: map[uint64]time.Time{}, allowed: map[uint64]bool{}, policyCounts: map[uint64]int{}, savedStatuses: map[uint64]executor.CallStatus{},
	}
	for _, turn := range p.Turns {
		for _, c := range turn.Calls {
			h.calls[c.Key] = c
		}
	}
	return h
}

func (h *harness) getLastInvocation() *invocation { return h.invocations[len(h.invocations)-1] }

func (h *harness) withLock(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

// sleepAndCancel sleeps for duration, and then cancels the run if thenCancel is set. It cancels
// between two milliseconds, when nothing else runs, so every event is strictly before or after.
func (h *harness) sleepAndCancel(duration time.Duration, thenCancel bool) {
	if time.Sleep(duration); thenCancel {
		time.Sleep(time.Microsecond)
		h.cancel()
	}
}

func (h *harness) recordStart(ctx context.Context, key uint64) plannedCall {
	h.withLock(func() {
		if h.startCounts[key]++; ctx.Err() != nil {
			h.startsAfterCancel = append(h.startsAfterCancel, key)
		}
	})
	return h.calls[key]
}

func (*harness) Info() executor.ModelInfo { return executor.ModelInfo{Provider: "test", Name: "plan"} }

func (h *harness) Generate(ctx context.Context, r *executor.Request) (reply executor.Reply, err error) {
	turnIndex, startTime := r.Turn, time.Now()
	defer func() {
		h.getLastInvocation().requests = append(h.getLastInvocation().requests, requestRecord{startTime, time.Now(), r.Messages, err})
	}()
	if ctx.Err() != nil {
		h.startsAfterCancel = append(h.startsAfterCancel, uint64(turnIndex))
	}
	turn, attempt := h.Turns[turnIndex], h.requestCounts[turnIndex]
	h.requestCounts[turnIndex]++
	h.sleepAndCancel(time.Millisecond, turn.CancelsInRequest && attempt == 0)
	r.EmitThinking("thinking")
	r.EmitText(fmt.Sprint("turn ", turnIndex))
	switch {
	case attempt < len(turn.RetryAfters):
		return reply, &executor.RetryError{Err: errModel, After: turn.RetryAfters[attempt]}
	case attempt == len(turn.RetryAfters) && turn.RequestFailsOnce:
		return reply, errModel
	}
	reply = executor.Reply{Text: fmt.Sprint("turn ", turnIndex), Stop: turn.Stop, Usage: executor.Usage{Input: 3, Output: 1}, Native: fmt.Appendf(nil, `{"turn":%d}`, turnIndex)}
	for _, c := range turn.Calls {
		reply.Calls = append(reply.Calls, c.buildCall())
	}
	return reply, nil
}

func (h *harness) runTool(ctx context.Context, in keyArguments) (keyArguments, error) {
	c := h.recordStart(ctx, in.Key)
	h.withLock(func() {
		h.runningCount++
		h.peakConcurrency = max(h.peakConcurrency, h.runningCount)
		if h.startCounts[c.Key] == 1 {
			h.startTimes[c.Key] = time.Now()
		}
		if h.Authorizes && !h.allowed[c.Key] {
			h.unapprovedStarts = append(h.unapprovedStarts, c.Key)
		}
		if h.savedStatuses[c.Key] != executor.CallStarted {
			h.unsavedStarts = append(h.unsavedStarts, c.Key)
		}
	})
	executor.ReportProgress(ctx, executor.GetCallID(ctx))
	h.sleepAndCancel(c.Duration, c.Cancels)
	h.withLock(func() { h.runningCount--; h.finishTimes[c.Key] = time.Now() })
	switch c.Kind {
	case toolFails:
		return in, fmt.Errorf("failed \xff %d", c.Key)
	case toolPanics:
		panic(c.Key)
	case toolSuspends:
		return in, &executor.Suspension{Question: c.formatQuestion()}
	case toolExits:
		runtime.Goexit()
	case subagentAsks:
		subagent := newScriptedConfig(newCallReply("ask", fmt.Sprintf(`{"question":%q}`, c.formatQuestion())), newCallReply("submit_result", c.buildCall().Args))
		result, err := executor.Run(ctx, subagent, "Begin.")
		if err == nil && result.Checkpoint.Messages[2].Results[0].Content != formatAnswer(c.formatQuestion()) {
			err = errors.New("the sub-agent got another's answer")
		}
		return result.Value, err
	}
	return in, nil
}

// findPlannedCall returns the zero value for a call whose arguments have no key.
func (h *harness) findPlannedCall(call executor.Call) plannedCall {
	var arguments keyArguments
	if json.Unmarshal([]byte(call.Args), &arguments) != nil {
		return plannedCall{}
	}
	return h.calls[arguments.Key]
}

func (h *harness) authorizeCall(_ context.Context, call executor.Call) (executor.Decision, error) {
	c := h.findPlannedCall(call)
	h.policyCounts[c.Key]++
	h.allowed[c.Key] = c.Policy == executor.Allow
	return c.Policy, nil
}

// enterCallback notes an overlap with another call of the same callback, and returns the function that ends this one.
func (h *harness) enterCallback(index int) (exit func()) {
	if h.inCallback[index].Swap(true) {
		h.callbacksOverlapped.Store(true)
	}
	runtime.Gosched()
	return func() { h.inCallback[index].Store(false) }
}

func (h *harness) recordEvent(event executor.Event) {
	defer h.enterCallback(0)()
	h.events = append(h.events, event)
}

// forEachRecord visits each call of a checkpoint's open turn.
func (h *harness) forEachRecord(checkpoint executor.Checkpoint, visit func(plannedCall, executor.CallRecord)) {
	if checkpoint.OpenTurn != nil {
		for i, record := range checkpoint.OpenTurn.Calls {
			visit(h.Turns[checkpoint.Turns].Calls[i], record)
		}
	}
}

// resumeRun answers the checkpoint's question, or decides one of its pending calls.
func (h *harness) resumeRun(ctx context.Context, config executor.Config[keyArguments], checkpoint executor.Checkpoint) (executor.Result[keyArguments], error) {
	pendingCalls := checkpoint.ListPendingCalls()
	if len(pendingCalls) == 0 {
		return executor.Resume(ctx, config, checkpoint, formatAnswer(checkpoint.Question()))
	}
	last := pendingCalls[len(pendingCalls)-1]
	c := h.findPlannedCall(last)
	h.allowed[c.Key] = c.Verdict == executor.Allow
	return executor.ResumeWithDecisions(ctx, config, checkpoint, map[string]executor.Decision{last.ID: c.Verdict})
}

func (h *harness) validateRequest(ctx context.Context, in keyArguments) ([]executor.Finding, error) {
	c := h.recordStart(ctx, in.Key)
	h.validationTimes[c.Key] = time.Now()
	switch h.sleepAndCancel(c.Duration, c.Cancels); c.Kind {
	case validatorFails:
		return nil, errValidator
	case validatorPanics:
		panic(c.Key)
	case validatorExits:
		runtime.Goexit()
	case validSubmission:
		h.approved[c.Key] = ctx.Err() == nil
		return nil, nil
	}
	return []executor.Finding{{Message: fmt.Sprint("not ", c.Key)}}, nil
}

func (h *harness) saveCheckpoint(ctx context.Context, c executor.Checkpoint) error {
	defer h.enterCallback(1)()
	run := h.getLastInvocation()
	data, err := json.Marshal(c)
	run.checkpoints = append(run.checkpoints, data)
	h.withLock(func() {
		h.forEachRecord(c, func(planned plannedCall, record executor.CallRecord) { h.savedStatuses[planned.Key] = record.Status })
	})
	if c.OpenTurn != nil {
		return errors.Join(err, ctx.Err())
	}
	turn := h.Turns[c.Turns-1]
	h.sleepAndCancel(0, turn.CancelsInSave)
	if run.turnSaveCount++; turn.SaveFailsOnce {
		run.saveFailed, err = true, errDisk
	}
	return errors.Join(err, ctx.Err())
}

func computeBackoff(attempt int) time.Duration { return time.Duration(attempt) * 7 * time.Millisecond }

// runPlan runs the plan to its result, from a stored checkpoint if there is one.
// It resumes through JSON after every error, and verifies each invocation's trace against the spec.
func (h *harness) runPlan(t *rapid.T, stored []byte) {
	config := executor.Config[keyArguments]{
		Model: h, OnEvent: h.recordEvent, Validators: []executor.Validator[keyArguments]{h.validateRequest},
		Suspend: &executor.BuiltinTool{Name: "ask"}, MaxTurns: h.MaxTurns, MaxStalledTurns: -1, MaxRetries: h.Retries, Concurrency: h.Concurrency,
		Backoff: computeBackoff, OnCheckpoint: h.saveCheckpoint, Logger: discardLogger,
		Observer: machine.ObserverFunc(func(_ context.Context, step machine.Step) {
			h.getLastInvocation().steps = append(h.getLastInvocation().steps, step)
		}),
	}
	for _, name := range []string{plainTool, sequentialTool, idempotentTool} {
		tool := executor.NewTool(name, "", h.runTool)
		tool.Sequential, tool.Idempotent = name == sequentialTool, name == idempotentTool
		config.Tools = append(config.Tools, tool)
	}
	if h.Authorizes {
		config.AuthorizeCall = h.authorizeCall
	}
	for len(h.invocations) < 200 {
		ctx, cancel := context.WithCancel(context.Background())
		run := &invocation{}
		h.invocations, h.cancel = append(h.invocations, run), cancel
		if stored == nil {
			if h.CancelAfter > 0 {
				defer time.AfterFunc(h.CancelAfter, cancel).Stop()
			}
			run.Result, run.err = executor.Run(ctx, config, "Begin.")
		} else {
			var checkpoint executor.Checkpoint
			requireNoError(t, json.Unmarshal(stored, &checkpoint))
			run.initialTurns, run.reopensTurn = checkpoint.Turns, checkpoint.OpenTurn != nil
			run.Result, run.err = h.resumeRun(ctx, config, checkpoint)
		}
		run.cancelled = ctx.Err() != nil
		cancel()
		if errors.Is(run.err, executor.ErrCheckpoint) || h.runningCount != 0 {
			t.Fatalf("the run returned %v, with %d tools running", run.err, h.runningCount)
		}
		verifyTrace(t, run.steps)
		if run.err == nil {
			return
		}
		var err error
		stored, err = json.Marshal(run.Checkpoint)
		requireNoError(t, err)
	}
	t.Fatalf("the plan did not finish in 200 invocations: %v", h.getLastInvocation().err)
}

func formatAnswer(question string) string {
	if question == "" {
		return ""
	}
	return "answer to " + question
}

func verifyTrace(t *rapid.T, steps []machine.Step) {
	s, err := loadLoopSpec()
	requireNoError(t, err)
	verifier := verify.New(s)
	for _, step := range steps {
		if requireNoError(t, verifier.VerifyStep(step)); step.Refused {
			t.Fatalf("the machine refused event %s in state %s", step.Event, step.State)
		}
	}
	if pending := verifier.ListNotes(); len(pending) > 0 {
		t.Fatalf("the trace ends with pending obligations: %q", pending)
	}
}

// forEachCall visits each call that the model made, with its result in the final conversation.
func (h *harness) forEachCall(visit func(plannedTurn, plannedCall, executor.ToolResult)) {
	final := h.getLastInvocation().Checkpoint
	for n, turn := range h.Turns[:final.Turns] {
		for i, c := range turn.Calls {
			visit(turn, c, final.Messages[2*n+2].Results[i])
		}
	}
}

// getLastTurn returns the last turn of an invocation, or an empty one.
func (h *harness) getLastTurn(run *invocation) plannedTurn {
	if run.Checkpoint.Turns == run.initialTurns {
		return plannedTurn{}
	}
	return h.Turns[run.Checkpoint.Turns-1]
}
