package executor_test

import (
	"fmt"
	"math"
	"time"

	"github.com/ordain-go/ordain/executor"
	"pgregory.net/rapid"
)

// A plan specifies the behaviour of the model, the tools, the validator and the caller.
// Its last turns are valid submissions, so repeated resumes end the run.
type plan struct {
	Turns                          []plannedTurn
	MaxTurns, Retries, Concurrency int
	CancelAfter                    time.Duration // 0 means never
	CrashIndex                     int           // selects checkpoints to resume from
	Authorizes                     bool          // Config.AuthorizeCall is set
}

type plannedTurn struct {
	Stop                            executor.Stop
	Calls                           []plannedCall
	RetryAfters                     []time.Duration // the Retry-After of each rate-limited request before the reply
	CancelsInRequest, CancelsInSave bool
	RequestFailsOnce, SaveFailsOnce bool
}

type plannedCall struct {
	Key      uint64 // unique, and too large for a float64
	ID       string
	Kind     callKind
	Duration time.Duration
	Cancels  bool
	// Tool is one of toolNames, if the call reaches a tool.
	Tool string
	// Policy is what AuthorizeCall returns, and Verdict what the user decides after Ask.
	Policy, Verdict executor.Decision
}

const (
	plainTool      = "work"
	sequentialTool = "sequential"
	idempotentTool = "idempotent"
)

var toolNames = []string{plainTool, sequentialTool, plainTool, idempotentTool}

// isDenied reports whether the policy or the user denies the call.
func (c plannedCall) isDenied() bool {
	return c.Policy == executor.Deny || c.Policy == executor.Ask && c.Verdict == executor.Deny
}

type callKind string

const (
	toolReturns      callKind = "returns"
	toolFails        callKind = "fails"
	toolPanics       callKind = "panics"
	toolExits        callKind = "exits"
	toolSuspends     callKind = "suspends"
	subagentAsks     callKind = "sub-agent asks" // the tool runs a sub-agent, which asks a question
	unknownTool      callKind = "unknown"
	invalidArguments callKind = "invalid arguments"

	validSubmission     callKind = "valid"
	rejectedSubmission  callKind = "rejected"
	validatorFails      callKind = "validator fails"
	validatorPanics     callKind = "validator panics"
	validatorExits      callKind = "validator exits"
	malformedSubmission callKind = "malformed submission"

	validQuestion     callKind = "asks"
	malformedQuestion callKind = "malformed question"
)

func (k callKind) runsTool() bool {
	return k == toolReturns || k == toolFails || k == toolPanics || k == toolExits || k == toolSuspends || k == subagentAsks
}

func (k callKind) isQuestion() bool { return k == validQuestion || k == toolSuspends }

func (k callKind) aborts() bool {
	return k == validatorFails || k == validatorPanics || k == validatorExits
}

func (c plannedCall) formatQuestion() string { return fmt.Sprint("question ", c.Key) }

func (c plannedCall) buildCall() executor.Call {
	name, args := "submit_result", fmt.Sprintf(`{"key":%d}`, c.Key)
	switch {
	case c.Kind.runsTool():
		name = c.Tool
	case c.Kind == unknownTool:
		name = "no_such_tool"
	case c.Kind == invalidArguments:
		name, args = c.Tool, args[:len(args)-1]
	case c.Kind == malformedSubmission:
		args = `{"key":"text"}`
	case c.Kind == validQuestion:
		name, args = "ask", fmt.Sprintf(`{"question":%q}`, c.formatQuestion())
	case c.Kind == malformedQuestion:
		name = "ask"
	}
	return executor.Call{ID: c.ID, Name: name, Args: args}
}

// findTerminalCall returns the call that ends the run in this turn if nothing interrupts it, or nil.
func (turn plannedTurn) findTerminalCall() (question *plannedCall) {
	if turn.Stop != executor.StopComplete {
		return nil
	}
	for _, c := range turn.Calls {
		if c.Kind == validSubmission || c.Kind.aborts() {
			return &c
		}
		if c.Kind.isQuestion() && !c.isDenied() && question == nil {
			question = &c
		}
	}
	return question
}

var callKinds = []callKind{
	toolReturns, validQuestion, validSubmission, toolPanics, toolExits, rejectedSubmission, toolFails, unknownTool, invalidArguments, toolReturns, validQuestion,
	validatorFails, validatorPanics, validatorExits, malformedSubmission, malformedQuestion, toolReturns, toolSuspends, subagentAsks,
}

func drawPlan(t *rapid.T, interrupted bool) plan {
	drawRareBool := func(label string) bool { return interrupted && rapid.IntRange(0, 15).Draw(t, label) == 3 }
	durations := rapid.Map(rapid.IntRange(0, 4), func(n int) time.Duration { return time.Duration(n) * time.Millisecond })
	p := plan{
		MaxTurns:    rapid.SampledFrom([]int{200, 1, 2, 3}).Draw(t, "max turns"),
		Retries:     rapid.IntRange(1, 3).Draw(t, "retries"),
		Concurrency: rapid.IntRange(1, 4).Draw(t, "concurrency"),
		CrashIndex:  rapid.IntRange(0, 50).Draw(t, "crash index"),
		Authorizes:  rapid.Bool().Draw(t, "authorizes"),
	}
	if interrupted && rapid.Bool().Draw(t, "timed cancel") {
		p.CancelAfter = time.Duration(rapid.IntRange(0, 20).Draw(t, "cancel after"))*time.Millisecond + time.Millisecond/2
	}
	key := uint64(math.MaxUint64)
	for range rapid.IntRange(1, 6).Draw(t, "turns") {
		turn := plannedTurn{
			Stop:             rapid.SampledFrom([]executor.Stop{0, 0, executor.StopMaxTokens, 0, 0, executor.StopRefused, 0}).Draw(t, "stop"),
			RetryAfters:      rapid.SliceOfN(durations, 0, 3).Draw(t, "retry delays"),
			CancelsInRequest: drawRareBool("cancel request"), CancelsInSave: drawRareBool("cancel save"), RequestFailsOnce: drawRareBool("request fails"), SaveFailsOnce: drawRareBool("save fails"),
		}
		for range rapid.IntRange(0, 7).Draw(t, "calls") {
			key--
			c := plannedCall{
				Key: key, ID: rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "id"),
				Kind: rapid.SampledFrom(callKinds).Draw(t, "kind"), Duration: durations.Draw(t, "duration"), Cancels: drawRareBool("cancels"),
				Tool: rapid.SampledFrom(toolNames).Draw(t, "tool"),
			}
			if p.Authorizes && c.Kind.runsTool() {
				c.Policy = rapid.SampledFrom([]executor.Decision{executor.Allow, executor.Ask, executor.Allow, executor.Deny}).Draw(t, "policy")
				c.Verdict = rapid.SampledFrom([]executor.Decision{executor.Allow, executor.Deny}).Draw(t, "verdict")
			}
			turn.Calls = append(turn.Calls, c)
		}
		p.Turns = append(p.Turns, turn)
	}
	for i := range uint64(2) { // the timed cancel can discard one
		p.Turns = append(p.Turns, plannedTurn{Calls: []plannedCall{{Key: key - 1 - i, Kind: validSubmission}}})
	}
	return p
}
