package executor_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/prompt"
	"github.com/ordain-go/ordain/executor/telemetry"
)

func ExampleRun() {
	type Item struct {
		Name string `json:"name"`
	}
	type Order struct {
		Count int `json:"count"`
	}
	stock := executor.NewTool("stock", "Count what is on the shelf.", func(_ context.Context, item Item) (int, error) {
		fmt.Println("counting", item.Name)
		return 4, nil
	})
	validateCount := func(_ context.Context, order Order) ([]executor.Finding, error) {
		if order.Count%12 != 0 {
			return []executor.Finding{{Path: "count", Message: "they come in boxes of 12"}}, nil
		}
		return nil, nil
	}
	model := executortest.Script{
		executortest.Calls("stock", `{"name": "bolts"}`),
		executortest.Calls("submit_result", `{"count": 16}`),
		executortest.Calls("submit_result", `{"count": 24}`),
	}

	result, err := executor.Run(context.Background(), executor.Config[Order]{
		Model:      model,
		Tools:      []executor.Tool{stock},
		Validators: []executor.Validator[Order]{validateCount},
	}, "We need 20 bolts. How many should we order?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value.Count, "after", result.Checkpoint.Turns, "turns")
	// Output:
	// counting bolts
	// 24 after 3 turns
}

func ExampleResume() {
	ctx := context.Background()
	config := executor.Config[string]{
		Model: executortest.Script{
			executortest.Calls("ask_human", `{"question": "Which region?"}`),
			executortest.Calls("submit_result", `{"result": "deployed to Oslo"}`),
		},
		Suspend: &executor.BuiltinTool{Name: "ask_human"},
	}
	_, err := executor.Run(ctx, config, "Deploy the site.")
	suspension, ok := errors.AsType[*executor.Suspension](err)
	if !ok {
		log.Fatal(err)
	}
	fmt.Println(suspension.Question)
	stored, err := json.Marshal(suspension.Checkpoint)
	if err != nil {
		log.Fatal(err)
	}

	// Later, in any process.
	var checkpoint executor.Checkpoint
	if err := json.Unmarshal(stored, &checkpoint); err != nil {
		log.Fatal(err)
	}
	result, err := executor.Resume(ctx, config, checkpoint, "Oslo")
	fmt.Println(result.Value, err)
	// Output:
	// Which region?
	// deployed to Oslo <nil>
}

func ExampleNewTool() {
	type Arguments struct {
		Text  string `json:"text" jsonschema:"What to repeat."`
		Times uint8  `json:"times,omitzero"`
	}
	tool := executor.NewTool("repeat", "Repeat some text.", func(_ context.Context, in Arguments) (string, error) {
		return strings.Repeat(in.Text, max(int(in.Times), 1)), nil
	})
	for _, args := range []string{`{"text": "ho", "times": 3}`, `{"times": 3}`} {
		output, err := tool.Run(context.Background(), []byte(args))
		fmt.Printf("%q %v\n", output, err)
	}
	// Output:
	// "hohoho" <nil>
	// "" invalid arguments: missing ["text"]
}

func ExampleAppendUserPromptSuffix() {
	template, err := prompt.New("Focus on {{topic}}.")
	if err != nil {
		log.Fatal(err)
	}
	text, err := executor.AppendUserPromptSuffix("changeset payload", template.Bind("topic", "error handling"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text)
	// Output:
	// changeset payload
	//
	// Focus on error handling.
}

func ExampleDefaultResourceLabels() {
	labels := map[string]string{"team": "platform"} // overrides ORDAIN_TEAM
	fmt.Println(executor.DefaultResourceLabels(labels)["team"])
	// Output: platform
}

func ExampleDispatchToolCalls() {
	names := []string{"submit_result", "read_file", "list_dir"}
	isSubmit := executor.SubmitPredicate[executor.Tool](nil, "submit_result", true)

	const concurrency = 1 // so order needs no lock
	var order []string
	executor.DispatchToolCalls(names, concurrency, isSubmit, func(i int, _ string) {
		order = append(order, names[i])
	})
	fmt.Println(order)
	// Output: [read_file list_dir submit_result]
}

func ExampleFailTurnUnlessSuspended() {
	_, trace := telemetry.StartTrace[string](context.Background(), "Deploy the site.", telemetry.Options{})
	defer trace.Suspend()
	turn := trace.BeginTurn(0, "executortest", "script")
	defer turn.End()

	executor.FailTurnUnlessSuspended(turn, &executor.Suspension{Question: "Which region?"})
	if !turn.Failed() {
		fmt.Println("turn not failed")
	}
	// Output: turn not failed
}

func ExampleGateSubmission() {
	type Review struct{ Verdict string }
	requireVerdict := func(_ context.Context, review Review) ([]executor.Finding, error) {
		if review.Verdict == "" {
			return []executor.Finding{{Message: "give a verdict"}}, nil
		}
		return nil, nil
	}
	parsed := executor.SubmitOutcome[Review]{Accepted: true, Response: Review{"pass"}, ToolResult: map[string]any{"success": true}}
	ctx, trace := telemetry.StartTrace[Review](context.Background(), "Review this.", telemetry.Options{})
	recorder := telemetry.NewRecorder(nil, "executortest", "script", nil)

	var review Review
	toolResult, committed, err := executor.GateSubmission(ctx, parsed, trace, "call_1", "submit_result", nil,
		[]executor.Validator[Review]{requireVerdict}, recorder, "submit_result", &review)
	trace.Complete(review, err)
	fmt.Println(committed, review.Verdict, toolResult["success"])
	// Output: true pass true
}

func ExampleHeldOutPartition() {
	const submit, suspend, ordinary = "submit_result", "ask_human", "read_file"
	isSubmit, isSuspend, isHeldOut, err := executor.HeldOutPartition(map[string]executor.Tool{ordinary: {}}, submit, true, suspend, true)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(isSubmit(submit), isSuspend(suspend), isHeldOut(ordinary))
	// Output: true true false
}

func ExampleSubmitPredicate() {
	isSubmit := executor.SubmitPredicate(map[string]executor.Tool{"search": {}}, "hand_in", true)
	fmt.Println(isSubmit("hand_in"), isSubmit("search"), isSubmit("unknown"))
	// Output: true false false
}

func ExampleValidateSuspendToolName() {
	for _, name := range []string{"ask_human", "submit_result"} {
		fmt.Println(executor.ValidateSuspendToolName(name, "submit_result"))
	}
	// Output:
	// <nil>
	// suspend tool "submit_result" collides with the submit tool name; the run could never terminate
}
