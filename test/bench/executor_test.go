package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"charm.land/fantasy"
	"golang.org/x/sync/errgroup"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/journal"
)

type echoArgs struct {
	Text string `json:"text"`
}

const echoCall = `{"text":"hello"}`

// instantModel calls the echo tool at every turn.
type instantModel struct{ fantasy.LanguageModel }

func (instantModel) Provider() string { return "bench" }
func (instantModel) Model() string    { return "instant" }

var instantResponse = fantasy.Response{
	Content:      fantasy.ResponseContent{fantasy.ToolCallContent{ToolCallID: "a", ToolName: "echo", Input: echoCall}},
	FinishReason: fantasy.FinishReasonToolCalls,
}

func (instantModel) Generate(context.Context, fantasy.Call) (*fantasy.Response, error) {
	return &instantResponse, nil
}

// measureTurns times whole runs, and fails unless each of them called the tool once per turn.
func measureTurns(b *testing.B, turns int, echoCount *int, run func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for *echoCount = 0; b.Loop(); {
		run()
	}
	if runtime.ReadMemStats(&after); *echoCount != b.N*turns {
		b.Fatalf("the tool ran %d times in %d turns", *echoCount, b.N*turns)
	}
	b.ReportMetric(getNsPerOp(b)/float64(turns), "ns/turn")
	b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(*echoCount), "allocs/turn")
}

func newEchoConfig(turns int, echoCount *int) executor.Config[echoArgs] {
	var script executortest.Script
	for turn := range turns {
		script = append(script, executor.Reply{Calls: []executor.Call{{ID: fmt.Sprint("id", turn), Name: "echo", Args: echoCall}}})
	}
	return executor.Config[echoArgs]{
		Model: append(script, executortest.Calls("submit_result", echoCall)), MaxTurns: turns + 1,
		Tools: []executor.Tool{executor.NewTool("echo", "", func(_ context.Context, args echoArgs) (string, error) {
			*echoCount++
			return args.Text, nil
		})},
	}
}

// The targets are 4,000 ns and 30 allocations per turn, for any number of turns.
func BenchmarkTurn(b *testing.B) {
	for _, turns := range []int{20, 200, 2000} {
		echoCount, r := 0, comparison{b: b}
		r.runPeer(fmt.Sprint(turns, "-fantasy"), func(b *testing.B) {
			echo := fantasy.NewAgentTool("echo", "", func(_ context.Context, args echoArgs, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
				echoCount++
				return fantasy.NewTextResponse(args.Text), nil
			})
			agent := fantasy.NewAgent(instantModel{}, fantasy.WithTools(echo), fantasy.WithStopConditions(fantasy.StepCountIs(turns)))
			measureTurns(b, turns, &echoCount, func() {
				_, err := agent.Generate(b.Context(), fantasy.AgentCall{Prompt: "go"})
				requireNoError(b, err)
			})
		})
		r.runOrdain(fmt.Sprint(turns, "-ordain"), 2, func(b *testing.B) {
			config := newEchoConfig(turns, &echoCount)
			measureTurns(b, turns, &echoCount, func() {
				_, err := executor.Run(b.Context(), config, "go")
				requireNoError(b, err)
			})
		})
	}
}

// A streamingModel streams one reply of deltaCount words, to either library.
type streamingModel struct {
	instantModel
	deltaCount int
}

const deltaText = "word "

func (m streamingModel) Stream(context.Context, fantasy.Call) (fantasy.StreamResponse, error) {
	return func(yield func(fantasy.StreamPart) bool) {
		ok := yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeTextStart, ID: "0"})
		for i := 0; ok && i < m.deltaCount; i++ {
			ok = yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeTextDelta, ID: "0", Delta: deltaText})
		}
		_ = ok && yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeTextEnd, ID: "0"}) &&
			yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: fantasy.FinishReasonStop})
	}, nil
}

// A streamingBackend is a streamingModel for ordain. It joins the deltas, which fantasy's loop does for its models.
type streamingBackend streamingModel

func (streamingBackend) Info() executor.ModelInfo {
	return executor.ModelInfo{Provider: "bench", Name: "instant"}
}

func (m streamingBackend) Generate(_ context.Context, request *executor.Request) (executor.Reply, error) {
	var text strings.Builder
	for range m.deltaCount {
		text.WriteString(deltaText)
		request.EmitText(deltaText)
	}
	return executor.Reply{Text: text.String()}, nil
}

// measureDeltas times whole runs, and fails unless each of them delivered every delta and returned the joined text.
func measureDeltas(b *testing.B, deltaCount int, receivedCount *int, run func() string) {
	for *receivedCount = 0; b.Loop(); {
		if text := run(); len(text) != deltaCount*len(deltaText) {
			b.Fatalf("the result has %d bytes, expected %d", len(text), deltaCount*len(deltaText))
		}
	}
	if *receivedCount != b.N*deltaCount {
		b.Fatalf("%d deltas were received, expected %d", *receivedCount, b.N*deltaCount)
	}
	b.ReportMetric(getNsPerOp(b)/float64(deltaCount), "ns/delta")
}

func BenchmarkDelta(b *testing.B) {
	for _, deltaCount := range []int{200, 2000} {
		receivedCount, r := 0, comparison{b: b}
		r.runPeer(fmt.Sprint(deltaCount, "-fantasy"), func(b *testing.B) {
			agent := fantasy.NewAgent(streamingModel{deltaCount: deltaCount})
			call := fantasy.AgentStreamCall{Prompt: "go", OnTextDelta: func(_, _ string) error {
				receivedCount++
				return nil
			}}
			measureDeltas(b, deltaCount, &receivedCount, func() string {
				result, err := agent.Stream(b.Context(), call)
				requireNoError(b, err)
				return result.Response.Content.Text()
			})
		})
		r.runOrdain(fmt.Sprint(deltaCount, "-ordain"), 2, func(b *testing.B) {
			config := executor.Config[string]{Model: streamingBackend{deltaCount: deltaCount}, TextResult: true, OnEvent: func(event executor.Event) {
				if event.Kind == executor.EventTextDelta {
					receivedCount++
				}
			}}
			measureDeltas(b, deltaCount, &receivedCount, func() string {
				result, err := executor.Run(b.Context(), config, "go")
				requireNoError(b, err)
				return result.Value
			})
		})
	}
}

// BenchmarkJournal times a turn with its two checkpoints on the disk. It should not grow with the number of turns.
func BenchmarkJournal(b *testing.B) {
	for _, turns := range []int{20, 2000} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			echoCount, path := 0, filepath.Join(b.TempDir(), "journal")
			config := newEchoConfig(turns, &echoCount)
			measureTurns(b, turns, &echoCount, func() {
				requireNoError(b, os.RemoveAll(path))
				j, err := journal.Open(path)
				requireNoError(b, err)
				config.OnCheckpoint = j.Save
				_, err = executor.Run(b.Context(), config, "go")
				requireNoError(b, errors.Join(err, j.Close()))
			})
			info, err := os.Stat(path)
			requireNoError(b, err)
			b.ReportMetric(float64(info.Size())/float64(turns), "file-B/turn")
		})
	}
}

func BenchmarkDispatch64(b *testing.B) {
	const limit = 10
	calls, results := make([]int, 64), make([]int, 64)
	for _, tool := range []struct {
		name   string
		target float64
		run    func(i, call int)
	}{
		{"instant", 2, func(i, _ int) { results[i]++ }},
		{"blocking", 1, func(int, int) { time.Sleep(time.Millisecond) }},
	} {
		r := comparison{b: b}
		r.runPeer(tool.name+"-errgroup", func(b *testing.B) {
			for b.Loop() {
				var group errgroup.Group
				group.SetLimit(limit)
				for i, call := range calls {
					group.Go(func() error {
						tool.run(i, call)
						return nil
					})
				}
				requireNoError(b, group.Wait())
			}
		})
		r.runOrdain(tool.name+"-ordain", tool.target, func(b *testing.B) {
			for b.Loop() {
				executor.DispatchToolCalls(calls, limit, func(call int) bool { return call < 0 }, tool.run)
			}
		})
	}
}
