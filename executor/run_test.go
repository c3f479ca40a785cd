package executor_test

import (
	"context"
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/prompt"
	"github.com/ordain-go/ordain/machine"
)

func TestDefaultMaxTurns(t *testing.T) {
	config := newScriptedConfig(slices.Repeat([]executor.Reply{{Text: "Done.", Usage: executor.Usage{Input: 3, Output: 1}}}, 201)...)
	config.Submit.Name, config.MaxStalledTurns = "hand_in", -1
	result, err := executor.Run(t.Context(), config, "Go.")
	assertErrorContains(t, err, "submitted no result in 200 turns: the last reply has text and no tool call")
	assertEqual(t, "the usage", result.Checkpoint.Usage, executor.Usage{Input: 600, Output: 200})
	if reminder := result.Checkpoint.Messages[2]; reminder.Role != executor.RoleUser || !strings.Contains(reminder.Text, "call the hand_in tool") {
		t.Errorf("the reminder is %+v", reminder)
	}
}

func TestDefaultConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		release := make(chan struct{})
		config := newScriptedConfig(newCallReply(slices.Repeat([]string{"wait", "{}"}, 25)...), submitReply)
		config.Tools = []executor.Tool{newRawTool("wait", func() (string, error) { started.Add(1); <-release; return "", nil })}
		go func() {
			defer close(release)
			if synctest.Wait(); started.Load() != 10 {
				t.Errorf("%d tools ran at once", started.Load())
			}
		}()
		_, err := executor.Run(t.Context(), config, "Go.")
		requireNoError(t, err)
		assertEqual(t, "started tool count", started.Load(), 25)
	})
}

func TestToolResultContent(t *testing.T) {
	for _, test := range []struct {
		tool, args string
		isError    bool
		expected   string
	}{
		{"nope", `{}`, true, `unknown tool "nope"; the tools are echo, `},
		{"echo", `{"key":18446744073709551615}`, false, `{"key":18446744073709551615}`},
		{"echo", `{"key":"1"}`, true, "invalid arguments: at /key"},
		{"echo", `{"key":`, true, "invalid arguments"},
		{"echo", ``, true, `missing ["key"]`},
		{"bytes", ` `, false, "a\uFFFDb"},
		{"bytes", `{"cut":`, true, "not a JSON object"},
		{"bytes", `[]`, true, "not a JSON object"},
		{"empty_error", `{}`, true, "empty error message"},
		{"nil_error", `{}`, true, "nil pointer"},
		{"submit_result", `{"key":1,"more":2}`, true, "invalid arguments"},
		{"submit_result", `{"key":2}`, true, `call submit_result again.","findings":[{"path":"key","message":"even"},{"message":"large"}]`},
		{"ask", `{"question":" "}`, true, "the question is empty"},
	} {
		t.Run(test.tool+" "+test.args, func(t *testing.T) {
			config := newScriptedConfig(newCallReply(test.tool, test.args), submitReply)
			config.Tools = append(config.Tools,
				newRawTool("bytes", func() (string, error) { return "a\xff\xfeb", nil }),
				newRawTool("empty_error", func() (string, error) { return "", errors.New("") }),
				newRawTool("nil_error", func() (string, error) { return "", (*fs.PathError)(nil) }))
			for _, finding := range []executor.Finding{{Path: "key", Message: "even"}, {Message: "large"}} {
				config.Validators = append(config.Validators, func(_ context.Context, k keyArguments) ([]executor.Finding, error) {
					return slices.Repeat([]executor.Finding{finding}, int(k.Key-1)), nil
				})
			}
			result, err := executor.Run(t.Context(), config, "Go \xff.")
			requireNoError(t, err)
			assertResult(t, result.Checkpoint.Messages[2].Results[0], test.isError, test.expected)
			assertEqual(t, "the result", result.Value, keyArguments{1})
			assertEqual(t, "the stored checkpoint", roundTripCheckpoint(t, result.Checkpoint), result.Checkpoint)
		})
	}
}

func TestRequestFields(t *testing.T) {
	suffix, err := prompt.New("Be brief.")
	requireNoError(t, err)
	var actual []string
	config := newScriptedConfig()
	config.System, config.Suffix = "You count.", suffix
	config.Model = modelFunc(func(r *executor.Request) (executor.Reply, error) {
		actual = []string{r.System, r.Messages[0].Text}
		for _, tool := range r.Tools {
			actual = append(actual, tool.Name)
		}
		return submitReply, nil
	})
	_, err = executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	assertEqual(t, "the request", actual, []string{"You count.", "Go.\n\nBe brief.", "echo", "submit_result", "ask"})
}

func assertSubmissionDecodes[R any](t *testing.T, args string, expected R) {
	t.Helper()
	config := executor.Config[R]{Model: executortest.Script{newCallReply("submit_result", args)}}
	result, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	assertEqual(t, "the result", result.Value, expected)
	result, err = executor.Resume(t.Context(), config, roundTripCheckpoint(t, result.Checkpoint), "")
	requireNoError(t, err)
	assertEqual(t, "the result in the checkpoint", result.Value, expected)
}

func TestLargeIntegersKeepPrecision(t *testing.T) {
	assertSubmissionDecodes(t, `{"result":9007199254740993}`, int64(9007199254740993))
	assertSubmissionDecodes(t, `{"result":[-9223372036854775807]}`, []int64{-9223372036854775807})
	assertSubmissionDecodes(t, `{"key":18446744073709551615}`, &keyArguments{18446744073709551615})
	assertSubmissionDecodes(t, `{"n":123456789012345678901234567890}`, map[string]any{"n": jsonv1.Number("123456789012345678901234567890")})
}

func TestRetries(t *testing.T) {
	for name, test := range map[string]struct {
		err                    error
		retries, requests      int
		minElapsed, maxElapsed time.Duration
		expected               string
	}{
		"Retry-After":             {&executor.RetryError{Err: errModel, After: 90 * time.Second}, 2, 3, 3 * time.Minute, 3 * time.Minute, "attempt 3: the model failed"},
		"default backoff":         {&executor.RetryError{}, 0, 9, 183 * time.Second / 2, 183 * time.Second, "attempt 9: the model is unavailable"},
		"retries disabled":        {&executor.RetryError{Err: errModel}, -1, 1, 0, 0, "request to model script: the model failed"},
		"delay above the limit":   {&executor.RetryError{Err: errModel, After: 2 * time.Hour}, 0, 1, 0, 0, "delay is 2h0m0s, expected at most 1h0m0s"},
		"permanent error":         {errModel, 0, 1, 0, 0, "request to model script: the model failed"},
		"deadline during backoff": {&executor.RetryError{Err: errModel, After: time.Hour}, 0, 1, 10 * time.Minute, 10 * time.Minute, "deadline exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
				defer cancel()
				config, requests, start := newScriptedConfig(), 0, time.Now()
				config.MaxRetries = test.retries
				config.Model = modelFunc(func(*executor.Request) (executor.Reply, error) { requests++; return executor.Reply{}, test.err })
				_, err := executor.Run(ctx, config, "Go.")
				assertErrorContains(t, err, test.expected)
				assertEqual(t, "request count", requests, test.requests)
				if elapsed := time.Since(start); elapsed < test.minElapsed || elapsed > test.maxElapsed || !errors.Is(err, test.err) {
					t.Errorf("got the error %v after %s", elapsed, err)
				}
			})
		})
	}
}

func TestCancelledRunSendsNoRequest(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errDisk)
	result, err := executor.Run(ctx, newScriptedConfig(submitReply), "Go.")
	if !errors.Is(err, context.Canceled) || !errors.Is(err, errDisk) || result.Checkpoint.Turns != 0 {
		t.Fatalf("got %v after %d turns", err, result.Checkpoint.Turns)
	}
}

func TestCancellationKeepsSaveError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := newScriptedConfig(submitReply)
	config.Validators = append(config.Validators, func(context.Context, keyArguments) ([]executor.Finding, error) { cancel(); return nil, nil })
	config.OnCheckpoint = func(context.Context, executor.Checkpoint) error { return errDisk }
	if _, err := executor.Run(ctx, config, "Go."); !errors.Is(err, context.Canceled) || !errors.Is(err, errDisk) {
		t.Fatalf("got %v", err)
	}
}

func TestConfigErrors(t *testing.T) {
	type config = executor.Config[keyArguments]
	addTool := func(tool executor.Tool) func(*config) { return func(c *config) { c.Tools = append(c.Tools, tool) } }
	unbound, err := prompt.New("{{tone}}")
	requireNoError(t, err)
	for expected, mutate := range map[string]func(*config){
		"Config.Model is nil":            func(c *config) { c.Model = nil },
		"Config.MaxTurns is -1":          func(c *config) { c.MaxTurns = -1 },
		"Config.Concurrency is -1":       func(c *config) { c.Concurrency = -1 },
		"Config.Validators[0] is nil":    func(c *config) { c.Validators = []executor.Validator[keyArguments]{nil} },
		"{{tone}} is not bound":          func(c *config) { c.Suffix = unbound },
		"the suspend tool needs a name":  func(c *config) { c.Suspend.Name = "" },
		"collides with the submit tool":  func(c *config) { c.Submit.Name = "ask" },
		`"hand in" is invalid`:           func(c *config) { c.Submit.Name = "hand in" },
		"up to 63":                       addTool(newRawTool(strings.Repeat("a", 65), nil)),
		`two tools named "echo"`:         addTool(echoTool),
		"has the submit tool's name":     addTool(newRawTool("submit_result", nil)),
		"has the suspend tool's name":    addTool(newRawTool("ask", nil)),
		`"idle" needs a Run function`:    addTool(executor.NewTool[keyArguments, string]("idle", "", nil)),
		"a Schema that is a JSON object": addTool(executor.Tool{Name: "odd", Schema: []byte("3"), Run: echoTool.Run}),
		`"n": the argument type is int`:  addTool(executor.NewTool("n", "", func(context.Context, int) (int, error) { return 0, nil })),
	} {
		c := newScriptedConfig(submitReply)
		mutate(&c)
		_, err := executor.Run(t.Context(), c, "Go.")
		assertErrorContains(t, err, expected)
	}
	_, err = executor.Run(t.Context(), newScriptedConfig(submitReply), "")
	assertErrorContains(t, err, "the prompt is empty")
	_, err = executor.Run(t.Context(), executor.Config[chan int]{Model: executortest.Script{}}, "Go.")
	assertErrorContains(t, err, "the result type")
}

func TestLogsAndErrorsOmitContent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const secret = "hunter2"
		args := `{"question":"` + secret + `"}`
		script := executortest.Script{
			newCallReply("panic", args, "fail", args, secret, args, "submit_result", args, "ask", args),
			{Text: secret},
			{Text: secret, Stop: executor.StopRefused, Reason: "safety", RefusalCategory: "cyber"},
		}
		var log strings.Builder
		config, throttled := newScriptedConfig(), false
		config.System, config.MaxTurns, config.Logger = secret, 1, slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		config.Observer = machine.Slog(config.Logger)
		config.Tools = []executor.Tool{newRawTool("panic", func() (string, error) { panic(secret) }), newRawTool("fail", func() (string, error) { return "", errors.New(secret) })}
		config.Model = modelFunc(func(r *executor.Request) (executor.Reply, error) {
			if throttled = !throttled; throttled {
				return executor.Reply{}, &executor.RetryError{Err: errors.New(secret)}
			}
			return script.Generate(t.Context(), r)
		})
		result, err := executor.Run(t.Context(), config, secret)
		for _, answer := range []string{secret, "", secret, secret} {
			config.Logger.Error(fmt.Sprintf("%+v", err), "error", err)
			result, err = executor.Resume(t.Context(), config, result.Checkpoint, answer)
		}
		for _, expected := range []string{"a tool panicked", "will be retried", "is suspended", "no result in 2 turns", "refused (safety, category cyber)", "cannot be resumed"} {
			if !strings.Contains(log.String(), expected) {
				t.Errorf("the log lacks %q", expected)
			}
		}
		if strings.Contains(log.String(), secret) {
			t.Errorf("the log contains conversation content:\n%s", &log)
		}
	})
}

func TestRepeatedCallIDsAreReplaced(t *testing.T) {
	newReply := func(ids ...string) (reply executor.Reply) {
		for _, id := range ids {
			reply.Calls = append(reply.Calls, executor.Call{ID: id, Name: "echo", Args: `{"key":1}`})
		}
		return reply
	}
	first := newReply("a", "a", "call_2_0", "call_1_1")
	result, err := executor.Run(t.Context(), newScriptedConfig(first, newReply("a", ""), submitReply), "Go.")
	requireNoError(t, err)
	assertEqual(t, "call IDs", listCallIDs(t, result.Checkpoint.Messages), []string{"a", "call_1_1", "call_2_0", "call_1_3", "call_2_1", "call_2_2", "call_3_0"})
	assertEqual(t, "the model's reply", first, newReply("a", "a", "call_2_0", "call_1_1"))
}

func TestObserverPanicFailsRunAtEveryStep(t *testing.T) {
	for failingStep := 1; ; failingStep++ {
		stepCount := 0
		synctest.Test(t, func(t *testing.T) {
			config := newScriptedConfig()
			script, throttled := executortest.Script{{Text: "Hm."}, newCallReply("echo", `{"key":1}`, "ask", `{"question":"Which?"}`, "echo", `{}`, "submit_result", `{"key":1}`)}, false
			config.Model = modelFunc(func(request *executor.Request) (executor.Reply, error) {
				if throttled = !throttled; throttled {
					return executor.Reply{}, &executor.RetryError{}
				}
				return script.Generate(t.Context(), request)
			})
			config.Observer = machine.ObserverFunc(func(context.Context, machine.Step) {
				if stepCount++; stepCount == failingStep {
					panic("observer")
				}
			})
			result, err := executor.Run(t.Context(), config, "Go.")
			if _, panicked := errors.AsType[*machine.PanicError](err); panicked != (stepCount >= failingStep) {
				t.Fatalf("step %d of %d: got %v", failingStep, stepCount, err)
			}
			config.Observer, config.Model = nil, append(script, submitReply)
			_, err = executor.Resume(t.Context(), config, result.Checkpoint, "")
			requireNoError(t, err)
		})
		if stepCount < failingStep {
			return
		}
	}
}

func TestModelPanicAndGoexitPropagate(t *testing.T) {
	captureExit := func(exit func()) string {
		config, outcome := newScriptedConfig(), make(chan string, 2)
		config.Model = modelFunc(func(*executor.Request) (executor.Reply, error) { exit(); return submitReply, nil })
		go func() {
			defer func() { outcome <- fmt.Sprint("unwound: ", recover()) }()
			_, err := executor.Run(t.Context(), config, "Go.")
			outcome <- fmt.Sprint("returned: ", err)
		}()
		return <-outcome
	}
	assertEqual(t, "outcome of Goexit", captureExit(runtime.Goexit), "unwound: <nil>")
	if actual := captureExit(func() { panic("boom") }); !strings.HasPrefix(actual, "unwound: panic: boom") || !strings.Contains(actual, "modelFunc.Generate") {
		t.Errorf("outcome of a panic: %s", actual)
	}
}
