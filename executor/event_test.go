package executor_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/executor"
)

func recordEvents[R any](config *executor.Config[R]) *[]string {
	events := new([]string)
	config.OnEvent = func(event executor.Event) {
		*events = append(*events, fmt.Sprintf("%s:%s%s", event.Kind, event.Call.Name, event.Text))
	}
	return events
}

func TestEventsOfARun(t *testing.T) {
	var retainedCtx context.Context
	config := newTextConfig(newCallReply("build", `{}`, "nope", `{}`), executor.Reply{Text: "All done."})
	config.Tools = []executor.Tool{executor.NewTool("build", "", func(ctx context.Context, _ struct{}) (string, error) {
		retainedCtx = ctx
		executor.ReportProgress(ctx, " half")
		return "", nil
	})}
	events := recordEvents(&config)
	_, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	executor.ReportProgress(retainedCtx, " late")
	executor.ReportProgress(t.Context(), " outside")
	assertEqual(t, "events", *events, []string{
		"reply:", "call_skipped:nope", "tool_start:build", "tool_progress:build half", "tool_end:build", "text_delta:All ", "text_delta:done.", "reply:All done.",
	})
}

func TestReplyThatDoesNotStreamIsOneDelta(t *testing.T) {
	config := newTextConfig()
	config.Model = modelFunc(func(*executor.Request) (executor.Reply, error) { return executor.Reply{Text: "All done."}, nil })
	events := recordEvents(&config)
	_, err := executor.Run(t.Context(), config, "Go.")
	requireNoError(t, err)
	assertEqual(t, "events", *events, []string{"text_delta:All done.", "reply:All done."})
}

func TestCallbackExitReachesCaller(t *testing.T) {
	type config = executor.Config[string]
	setters := map[string]func(c *config, exit func()){
		"OnCheckpoint": func(c *config, exit func()) {
			c.OnCheckpoint = func(context.Context, executor.Checkpoint) error { exit(); return nil }
		},
		"AuthorizeCall": func(c *config, exit func()) {
			c.AuthorizeCall = func(context.Context, executor.Call) (executor.Decision, error) { exit(); return "", nil }
		},
		"PrepareRequest": func(c *config, exit func()) {
			c.PrepareRequest = func(context.Context, *executor.Request) error { exit(); return nil }
		},
	}
	for _, kind := range []executor.EventKind{executor.EventTextDelta, executor.EventToolStart, executor.EventToolProgress, executor.EventToolEnd} {
		setters[string(kind)] = func(c *config, exit func()) {
			c.OnEvent = func(event executor.Event) {
				if event.Kind == kind {
					exit()
				}
			}
		}
	}
	for name, setCallback := range setters {
		for expected, exit := range map[string]func(){"panic: in the callback": func() { panic("in the callback") }, "<nil>": runtime.Goexit} {
			c := newTextConfig(newCallReply("build", `{}`, "build", `{}`), executor.Reply{Text: "Done."})
			c.Tools = []executor.Tool{executor.NewTool("build", "", func(ctx context.Context, _ struct{}) (string, error) {
				executor.ReportProgress(ctx, "half")
				return "", nil
			})}
			setCallback(&c, exit)
			outcomes := make(chan string, 2)
			go func() {
				defer func() { outcomes <- fmt.Sprint(recover()) }()
				_, err := executor.Run(t.Context(), c, "Go.")
				outcomes <- fmt.Sprint("returned ", err)
			}()
			if actual := <-outcomes; !strings.HasPrefix(actual, expected) {
				t.Errorf("%s: got %q, expected %q", name, actual, expected)
			}
		}
	}
}
