package soak

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/bashtool"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/transport"
)

func TestExecutor(t *testing.T) {
	newSoak(t, "loop", "child", "supervisor").runAndReport(t, runAgentTrial)
}

const scriptTimeout = time.Second

// An agent is a scripted model, and the tools that it calls. No two calls have the same arguments.
type agent struct {
	*trial
	executortest.Script
	rateLimitRandom randomSource
	// checks has a test of each call's result, by its arguments.
	checks map[string]func(content string)
	// succeeded maps the arguments of each completed call to whether it returned a result.
	succeeded sync.Map
}

func newAgent(t *trial) *agent {
	a := &agent{trial: t, rateLimitRandom: t.forkSource(), checks: map[string]func(string){}}
	for range 1 + t.IntN(3) {
		var reply executor.Reply
		for range 1 + t.drawUpTo(12) {
			reply.Calls = append(reply.Calls, pickItem(t.randomSource, a.planScript, a.planScript, a.planEcho, a.planEcho, a.planQuestion)())
		}
		a.Script = append(a.Script, reply)
	}
	return a
}

func (a *agent) planCall(tool, key, value string, check func(content string)) executor.Call {
	args, err := json.Marshal(map[string]string{key: fmt.Sprintf("%s# %d", value, len(a.checks))})
	a.requireNoError(err)
	a.checks[string(args)] = check
	a.description += fmt.Sprintf("%s %.300s\n", tool, args)
	return executor.Call{Name: tool, Args: string(args)}
}

func (a *agent) planQuestion() executor.Call {
	return a.planCall("ask", "question", "Go on? ", func(content string) { a.assertEqual("an answer", content, "yes") })
}

func (a *agent) planEcho() executor.Call {
	text := strings.Repeat("x", a.drawUpTo(200_000))
	expected := fmt.Sprintf("%s# %d", text, len(a.checks))
	return a.planCall("echo", "text", text, func(content string) { a.assertEqual("an echo", content, expected) })
}

var truncationNotice = regexp.MustCompile(`\n\[(\d+) bytes left out\]\n`)

func (a *agent) planScript() executor.Call {
	s := a.drawScript(pickItem(a.randomSource, 100, 300_000), scriptSegment{source: "sleep 100 &"},
		// These leave Bash's process group, and the second is still forking when Bash ends.
		scriptSegment{source: "(set -m; sleep 100 &)"}, scriptSegment{source: "(set -m; ( ( (sleep 100 &) &) &) &)"})
	if a.drawOneIn(12) {
		s[len(s)-1] = scriptSegment{source: pickItem(a.randomSource, `kill -STOP "$$"`, "sleep 100"), status: -1} // only the timeout ends it
	}
	return a.planCall("bash", "script", s.String(), func(content string) {
		var result bashtool.Result
		a.requireNoError(json.Unmarshal([]byte(content), &result))
		if len(result.Segments) != len(s) || !result.TimedOut && result.Status != s.getStatus() {
			a.reportError("the script %q has the unexpected result %.500s", s, content)
			return
		}
		if result.TimedOut {
			a.incrementCount("timeouts")
		}
		for i, actual := range result.Segments {
			if result.TimedOut && (i+1 == len(s) || result.Segments[i+1].Skipped) {
				break
			}
			expected := s[i].stdout + s[i].stderr
			if offset := truncationNotice.FindStringSubmatchIndex(actual.Output); offset != nil {
				n, _ := strconv.Atoi(actual.Output[offset[2]:offset[3]])
				expected = expected[:min(offset[0], len(expected))] + actual.Output[offset[0]:offset[1]] + expected[min(offset[0]+n, len(expected)):]
			}
			a.assertEqual("a segment's output", actual.Output, expected)
		}
	})
}

// Generate follows the script, and then submits a result on every request.
func (a *agent) Generate(ctx context.Context, request *executor.Request) (executor.Reply, error) {
	switch {
	case a.rateLimitRandom.drawOneIn(8):
		return executor.Reply{}, &executor.RetryError{After: a.rateLimitRandom.drawDelay()/10 + 1}
	case len(request.Messages)/2 >= len(a.Script):
		return executortest.Calls("submit_result", `{"result":`+a.id+`}`), nil
	}
	return a.Script.Generate(ctx, request)
}

// wrapTool records each call's outcome, and fails the trial if a call runs twice.
func (a *agent) wrapTool(tool executor.Tool, timeout time.Duration) executor.Tool {
	run := tool.Run
	tool.Run = func(ctx context.Context, args jsontext.Value) (content string, err error) {
		a.mustRunWithTimeout(timeout, tool.Name, func() { content, err = run(ctx, args) })
		if err != nil && ctx.Err() == nil {
			a.reportError("%s: %v", tool.Name, err)
		}
		if _, isDuplicate := a.succeeded.Swap(string(args), err == nil); isDuplicate {
			a.reportError("%s ran twice: %.100s", tool.Name, args)
		}
		a.incrementCount(tool.Name + " calls")
		return content, err
	}
	return tool
}

// newEchoTool is served by a supervised cat. A request interrupted by a crash is sent to the next generation.
func (a *agent) newEchoTool() executor.Tool {
	type request struct {
		Text  string `json:"text"`
		reply chan string
	}
	requests, supervisor := make(chan *request), a.newSupervisor("exec cat", a.drawSignalFaults())
	var current *request
	session := func(ctx context.Context, p *transport.Process, _ int) error {
		for lines := p.Lines(); ; current = nil {
			if current == nil {
				select {
				case current = <-requests:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			text, written := current.Text, make(chan error, 1)
			go func() { written <- lines.WriteLine([]byte(text)) }()
			line, err := lines.ReadLine()
			if err := errors.Join(err, <-written); err != nil {
				return err
			} else if len(line) < len(text) {
				return transport.Retryable(errors.New("the reply is truncated"))
			}
			current.reply <- string(line)
		}
	}
	a.goroutines.Go(func() {
		if err := supervisor.Serve(a.ctx, session); a.ctx.Err() == nil {
			a.reportError("Serve: %v", err)
		}
	})
	return executor.NewTool("echo", "Repeat a text.", func(ctx context.Context, r request) (string, error) {
		r.reply = make(chan string, 1)
		for requests := requests; ; {
			select {
			case requests <- &r:
				requests = nil
			case text := <-r.reply:
				return text, nil
			case <-ctx.Done():
				return "", ctx.Err()
			}
		}
	})
}

// runAgentTrial cancels and resumes a run until it has a result.
func runAgentTrial(t *trial) {
	a := newAgent(t)
	config := executor.Config[int]{
		Model: a, Suspend: &executor.BuiltinTool{Name: "ask"}, Concurrency: pickItem(t.randomSource, 1, 3, 10), MaxRetries: 100, Logger: discardLogger, Observer: t.traces["loop"],
		Tools: []executor.Tool{
			a.wrapTool(bashtool.New(bashtool.Options{Timeout: scriptTimeout}), scriptTimeout+abortTimeout),
			a.wrapTool(a.newEchoTool(), hangTimeout),
		},
	}
	var result executor.Result[int]
	for first, err := true, context.Canceled; err != nil; first = false {
		ctx, cancel := context.WithCancel(t.ctx)
		returned := make(chan struct{})
		if t.drawOneIn(2) {
			t.runAfterDelay(t.drawDelay(), func() {
				cancel()
				t.runWithTimeout(abortTimeout, "a cancelled run", func() { <-returned })
			})
		}
		if first {
			result, err = executor.Run(ctx, config, "Go.")
		} else {
			result, err = a.resumeRun(ctx, config, result.Checkpoint)
		}
		close(returned)
		if _, suspended := errors.AsType[*executor.Suspension](err); suspended {
			t.incrementCount("suspensions")
		} else if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			t.incrementCount("cancels")
		} else {
			t.requireNoError(err)
		}
		cancel()
	}
	t.assertEqual("the result", strconv.Itoa(result.Value), t.id)
	for turn, reply := range a.Script {
		a.assertResults(reply.Calls, result.Checkpoint.Messages[2*turn+2].Results)
	}
}

// resumeRun round-trips checkpoint through JSON, as another process would.
func (a *agent) resumeRun(ctx context.Context, config executor.Config[int], checkpoint executor.Checkpoint) (executor.Result[int], error) {
	stored, err := json.Marshal(checkpoint)
	a.requireNoError(err)
	var loaded executor.Checkpoint
	a.requireNoError(json.Unmarshal(stored, &loaded))
	if loaded.Question() != "" {
		return executor.Resume(ctx, config, loaded, "yes")
	}
	return executor.Resume(ctx, config, loaded, "")
}

func (a *agent) assertResults(calls []executor.Call, results []executor.ToolResult) {
	if len(results) != len(calls) {
		a.reportError("%d calls have %d results", len(calls), len(results))
		return
	}
	for i, call := range calls {
		if succeeded, _ := a.succeeded.Load(call.Args); !results[i].IsError {
			a.checks[call.Args](results[i].Content)
		} else if succeeded == true {
			a.reportError("the result of call %d was lost: %s", i, results[i].Content)
		}
	}
}
