// A user's program, which imports each part of ordain.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/gpt"
	"github.com/ordain-go/ordain/segment"
	"github.com/ordain-go/ordain/transport"

	"example.com/app/worker"
)

const reply = `{"choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [
	{"id": "1", "type": "function", "function": {"name": "submit_result", "arguments": "{\"result\": 25}"}}]}}]}`

func main() {
	ctx := context.Background()

	m := worker.New(worker.NopHooks{})
	exitOnError(m.Start(ctx))
	fmt.Println("worker:", m.State())

	child, err := transport.Spawn(ctx, exec.Command("bash", "-c", "echo hello"))
	exitOnError(err)
	line, err := child.Lines().ReadLine()
	exitOnError(err)
	fmt.Printf("transport: %s\n", line)
	exitOnError(child.Close())

	segments, _ := segment.Split("cd x && make")
	fmt.Println("segment:", len(segments))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
	}))
	defer server.Close()
	model := gpt.NewChat(openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("none")), "model")
	result, err := executor.Run(ctx, executor.Config[int]{Model: model}, "How many primes are below 100?")
	exitOnError(err)
	fmt.Println("executor:", result.Value)
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
