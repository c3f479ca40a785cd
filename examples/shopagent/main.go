//go:build unix

// Shopagent is an agent that prices an order, with no network.
//
// It reads the order with the Bash tool and asks a child process for prices.
// The child crashes, and is restarted. The agent pauses to ask the customer a
// question, resumes from its checkpoint's JSON, and submits an invoice.
//
//	go run ./examples/shopagent
package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/bashtool"
	"github.com/ordain-go/ordain/executor/executortest"
)

// model is a scripted replacement for a real model, and makes one call per turn.
var model = executortest.Script{
	executortest.Calls("bash", `{"script": "cat order.txt && cat coupon.txt 2>/dev/null && echo discount"}`),
	executortest.Calls("price", `{"item": "teapto"}`),
	executortest.Calls("price", `{"item": "teapot"}`),
	executortest.Calls("ask_customer", `{"question": "How many teapots?"}`),
	executortest.Calls("submit_result", `{"quantity": 3, "unit_cents": 1250, "total_cents": 3570}`),
	executortest.Calls("submit_result", `{"quantity": 3, "unit_cents": 1250, "total_cents": 3750}`),
}

// An Invoice is the agent's result. The submit tool's schema comes from it.
type Invoice struct {
	Quantity   int `json:"quantity"`
	UnitCents  int `json:"unit_cents"`
	TotalCents int `json:"total_cents"`
}

func validateTotal(_ context.Context, invoice Invoice) ([]executor.Finding, error) {
	if invoice.TotalCents != invoice.Quantity*invoice.UnitCents {
		return []executor.Finding{{Path: "total_cents", Message: "It is not quantity times unit_cents."}}, nil
	}
	return nil, nil
}

func main() {
	if isPriceServer() {
		servePrices()
	} else if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	directory, err := os.MkdirTemp("", "shop")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(directory) }()
	if err := os.WriteFile(filepath.Join(directory, "order.txt"), []byte("a few teapots"), 0o600); err != nil {
		return err
	}

	// The two phases share only checkpointJSON, so they could run in different processes.
	checkpointJSON, err := runUntilSuspended(ctx, directory)
	if err != nil {
		return err
	}
	return resumeAndPrint(ctx, directory, checkpointJSON, "Three, please.")
}

func newConfig(directory string, prices *priceClient) executor.Config[Invoice] {
	return executor.Config[Invoice]{
		Model: model,
		Tools: []executor.Tool{
			bashtool.New(bashtool.Options{Dir: directory}),
			executor.NewTool("price", "Look up an item's price, in cents.", prices.lookUpPrice),
		},
		Suspend:    &executor.BuiltinTool{Name: "ask_customer"},
		Validators: []executor.Validator[Invoice]{validateTotal},
	}
}

// runUntilSuspended runs the agent until it has a question, and returns its checkpoint.
func runUntilSuspended(ctx context.Context, directory string) ([]byte, error) {
	prices := startPriceClient(ctx)
	defer prices.stopServer()

	_, err := executor.Run(ctx, newConfig(directory, prices), "Write an invoice for order.txt.")
	suspension, suspended := errors.AsType[*executor.Suspension](err)
	if !suspended {
		return nil, errors.Join(errors.New("the agent asked no question"), err)
	}
	fmt.Println("suspended:", suspension.Question)
	return json.Marshal(suspension.Checkpoint)
}

// resumeAndPrint resumes the agent with answer, and prints every tool result.
func resumeAndPrint(ctx context.Context, directory string, checkpointJSON []byte, answer string) error {
	prices := startPriceClient(ctx)
	defer prices.stopServer()

	checkpoint, err := executor.ParseCheckpoint(checkpointJSON)
	if err != nil {
		return err
	}
	result, err := executor.Resume(ctx, newConfig(directory, prices), checkpoint, answer)
	if err != nil {
		return err
	}
	fmt.Printf("submitted: %+v\n\n", result.Value)
	for _, message := range result.Checkpoint.Messages {
		for _, r := range message.Results {
			if r.IsError {
				fmt.Printf("%s failed: %s\n", r.Name, r.Content)
			} else {
				fmt.Printf("%s: %s\n", r.Name, r.Content)
			}
		}
	}
	return nil
}
