package executor_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
)

func ExampleContinueConversation() {
	config := executor.Config[string]{
		Model:      executortest.Script{{Text: "A test fails."}, {Text: "It passes now."}},
		TextResult: true,
		OnEvent: func(event executor.Event) {
			if event.Kind == executor.EventTextDelta {
				fmt.Printf("%q", event.Text)
			}
		},
	}
	result, err := executor.Run(context.Background(), config, "Why does the build fail?")
	fmt.Println(":", result.Value, err)
	result, err = executor.ContinueConversation(context.Background(), config, result.Checkpoint, "Fix it.")
	fmt.Println(":", result.Value, err)
	// Output:
	// "A ""test ""fails.": A test fails. <nil>
	// "It ""passes ""now.": It passes now. <nil>
}

func ExampleResumeWithDecisions() {
	type File struct {
		Path string `json:"path"`
	}
	config := executor.Config[string]{
		Model:      executortest.Script{executortest.Calls("remove", `{"path":"build"}`), {Text: "Removed."}},
		TextResult: true,
		Tools: []executor.Tool{executor.NewTool("remove", "Remove a file.", func(_ context.Context, file File) (string, error) {
			fmt.Println("removing", file.Path)
			return "", nil
		})},
		AuthorizeCall: func(context.Context, executor.Call) (executor.Decision, error) { return executor.Ask, nil },
	}
	result, err := executor.Run(context.Background(), config, "Clean up.")
	if suspension, ok := errors.AsType[*executor.Suspension](err); ok {
		call := suspension.Pending[0]
		fmt.Println("pending:", call.Name, call.Args)
		result, err = executor.ResumeWithDecisions(context.Background(), config, suspension.Checkpoint, map[string]executor.Decision{call.ID: executor.Allow})
	}
	fmt.Println(result.Value, err)
	// Output:
	// pending: remove {"path":"build"}
	// removing build
	// Removed. <nil>
}
