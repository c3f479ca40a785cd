package executor_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/machine"
	"pgregory.net/rapid"
)

// A windowModel has a context window of windowBytes. Each turn has a mark such as "#3#",
// and its summary of a text is the marks in it, so a test can tell what a request still covers.
type windowModel struct {
	t                          *rapid.T
	script                     executortest.Script
	windowBytes                int
	overflowsInReply           bool
	throttles                  bool // every other request
	requestCount, summaryCount int
}

var markPattern = regexp.MustCompile(`#\d+#`)

func (*windowModel) Info() executor.ModelInfo { return executortest.Script{}.Info() }

func (m *windowModel) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	text := ""
	for i, message := range request.Messages {
		text += message.Text
		for _, result := range message.Results {
			text += result.Content
		}
		if len(message.Results) > 0 && len(request.Messages[i-1].Calls) != len(message.Results) {
			m.t.Fatalf("message %d has results without calls", i)
		}
	}
	usage := executor.Usage{Input: int64(len(text))}
	switch m.requestCount++; {
	case len(text) > m.windowBytes && m.overflowsInReply:
		return executor.Reply{Stop: executor.StopContextWindow, Text: "cut", Usage: usage}, nil
	case len(text) > m.windowBytes:
		return executor.Reply{}, fmt.Errorf("HTTP 400: %w", executor.ErrContextWindow)
	case m.throttles && m.requestCount%2 == 0:
		return executor.Reply{}, &executor.RetryError{}
	case len(request.Tools) == 0:
		m.summaryCount++
		return executor.Reply{Text: "marks: " + strings.Join(markPattern.FindAllString(text, -1), "")}, nil
	}
	listCallIDs(m.t, request.Messages)
	assertEqual(m.t, "the role of the first message", request.Messages[0].Role, executor.RoleUser)
	assertEqual(m.t, "the prompt is in the request", strings.Contains(text, "The task."), true)
	if marks := markPattern.FindAllString(text, -1); m.summaryCount == 0 || m.windowBytes > 1<<15 { // a piece may end inside a mark
		assertEqual(m.t, "the number of turns that the request covers", len(marks), request.Turn)
	}
	reply, err := m.script.Generate(ctx, request)
	reply.Usage = usage
	return reply, err
}

func TestCompactionKeepsRunWithinContextWindow(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		model := &windowModel{
			windowBytes:      rapid.SampledFrom([]int{3000, 20_000, 1 << 20}).Draw(t, "window"),
			overflowsInReply: rapid.Bool().Draw(t, "overflows in reply"), throttles: rapid.Bool().Draw(t, "throttles"),
		}
		for turn, size := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 500, 15_000}), 1, 10).Draw(t, "result sizes") {
			reply := newCallReply("pad", fmt.Sprintf(`{"key":%d}`, size), "echo", `{"key":1}`)
			reply.Text = fmt.Sprintf("#%d#", turn)
			model.script = append(model.script, reply)
		}
		model.script = append(model.script, executor.Reply{Text: "Done."})
		config := newTextConfig()
		config.Model, config.MaxRetries, config.MaxTurns = model, 1000, rapid.IntRange(1, 12).Draw(t, "max turns")
		config.Compaction = &executor.Compaction{KeepTurns: rapid.IntRange(0, 2).Draw(t, "keep"), TriggerTokens: rapid.SampledFrom([]int64{0, 400}).Draw(t, "trigger")}
		config.Tools = append(config.Tools, executor.NewTool("pad", "", func(_ context.Context, in keyArguments) (string, error) {
			return strings.Repeat("é", int(in.Key)), nil
		}))
		var steps []machine.Step
		config.Observer = machine.ObserverFunc(func(_ context.Context, step machine.Step) { steps = append(steps, step) })
		rapid.SyncTest(t, func(t *rapid.T) {
			model.t = t
			result, err := executor.Run(context.Background(), config, "The task.")
			for errors.Is(err, executor.ErrMaxTurns) {
				result, err = executor.Resume(context.Background(), config, roundTripCheckpoint(t, result.Checkpoint), "")
			}
			requireNoError(t, err)
			verifyTrace(t, steps)
			assertEqual(t, "message count", len(result.Checkpoint.Messages), 2*len(model.script))
		})
	})
}

func TestConversationContinuesAfterOversizedFirstMessage(t *testing.T) {
	config := newTextConfig(executor.Reply{Text: "Done."})
	config.Compaction = &executor.Compaction{Model: executortest.Script{{Text: "A long log."}}}
	config.Model = sizeLimitedModel{config.Model, 1000}
	result, err := executor.Run(t.Context(), config, strings.Repeat("x", 2000))
	assertEqual(t, "errors.Is(err, ErrContextWindow)", errors.Is(err, executor.ErrContextWindow), true)

	result, err = executor.ContinueConversation(t.Context(), config, result.Checkpoint, "Ignore that.")
	requireNoError(t, err)
	assertEqual(t, "summary", *result.Checkpoint.Summary, executor.Summary{Text: "A long log.", MessageCount: 2})
}

// A sizeLimitedModel rejects a request that has a message longer than maxTextBytes.
type sizeLimitedModel struct {
	executor.Model
	maxTextBytes int
}

func (m sizeLimitedModel) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	if slices.ContainsFunc(request.Messages, func(message executor.Message) bool { return len(message.Text) > m.maxTextBytes }) {
		return executor.Reply{}, executor.ErrContextWindow
	}
	return m.Model.Generate(ctx, request)
}

func TestCompactionAtTrigger(t *testing.T) {
	echoReply := withUsage(newCallReply("echo", `{"key":1}`))
	config := newTextConfig(echoReply, executor.Reply{Text: "Searching.", Stop: executor.StopPaused}, echoReply, executor.Reply{Text: "Done."})
	config.Compaction = &executor.Compaction{TriggerTokens: 15, KeepTurns: 1, Model: executortest.Script{withUsage(executor.Reply{Text: "It echoed."})}}
	requests, events := recordRequests(&config), recordEvents(&config)
	result, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	last := (*requests)[3].Messages
	assertEqual(t, "roles of the last request", listRoles(last), "user user model user model tool")
	assertEqual(t, "summary and prompt", []bool{strings.HasSuffix(last[0].Text, "It echoed."), last[1].Text == "Go."}, []bool{true, true})
	assertEqual(t, "input tokens", result.Checkpoint.Usage.Input, 30)
	assertEqual(t, "compaction event", slices.Contains(*events, "compaction:It echoed."), true)
}

func TestCompactionThatCannotHelpEndsRun(t *testing.T) {
	for expected, summary := range map[string]executor.Reply{
		executor.ErrContextWindow.Error():                   {Text: "Summary."},
		"compacting the conversation: the summary is empty": {},
		"compacting the conversation: the model refused":    {Text: "No.", Stop: executor.StopRefused},
	} {
		config := newTextConfig()
		config.Compaction = &executor.Compaction{KeepTurns: 1, Model: executortest.Script{summary}}
		config.Model = modelFunc(func(request *executor.Request) (executor.Reply, error) {
			if request.Turn < 3 {
				return newCallReply("echo", `{"key":1}`), nil
			}
			return executor.Reply{}, executor.ErrContextWindow
		})
		_, err := executor.Run(t.Context(), config, "Go.")
		assertErrorContains(t, err, expected)
	}
}

func TestPrepareRequestChangesOnlyTheRequest(t *testing.T) {
	config := newTextConfig(newCallReply("echo", `{"key":1}`), newCallReply("echo", `{"key":2}`), executor.Reply{Text: "Done."})
	config.PrepareRequest = func(_ context.Context, request *executor.Request) error {
		if request.Turn == 1 {
			request.Messages[2].Results[0].Content, request.Tools = "redacted", nil
		}
		return nil
	}
	requests := recordRequests(&config)
	result, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	assertResult(t, (*requests)[1].Messages[2].Results[0], false, "redacted")
	assertResult(t, result.Checkpoint.Messages[2].Results[0], false, `{"key":1}`)
	assertResult(t, result.Checkpoint.Messages[4].Results[0], true, "there are no tools")

	for expected, mutate := range map[string]func(*executor.Request){
		`Request.Messages[1].Role is "tool"`: func(r *executor.Request) { r.Messages = slices.Delete(r.Messages, 1, 2) },
		`added tool "new"`:                   func(r *executor.Request) { r.Tools = append(r.Tools, newRawTool("new", nil)) },
	} {
		config.PrepareRequest = func(_ context.Context, request *executor.Request) error {
			if request.Turn == 1 {
				mutate(request)
			}
			return nil
		}
		_, err = executor.Run(t.Context(), config, "Go.")
		assertErrorContains(t, err, expected)
	}
}
