//go:build unix

// Codingagent is a terminal coding agent. Kill it at any time, and it resumes from its journal.
package main

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json/v2"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"google.golang.org/genai"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/bashtool"
	"github.com/ordain-go/ordain/executor/executortest"
	"github.com/ordain-go/ordain/executor/journal"
	"github.com/ordain-go/ordain/executor/mcp"
	"github.com/ordain-go/ordain/executor/provider/claude"
	"github.com/ordain-go/ordain/executor/provider/gemini"
	"github.com/ordain-go/ordain/executor/provider/gpt"
	"github.com/ordain-go/ordain/transport"
)

var (
	modelFlag   = flag.String("model", "demo", "demo, script:FILE, or claude:NAME, gpt:NAME or gemini:NAME with the provider's key in the environment")
	mcpFlag     = flag.String("mcp", "", "an MCP server's command line or JSON launch config")
	journalFlag = flag.String("journal", "codingagent.journal", "the file that keeps the conversation")
	budgetFlag  = flag.Int64("budget", 10_000_000, "the most tokens that the conversation may use")
	compactFlag = flag.Int64("compact", 120_000, "the size in tokens at which older messages are summarized")
	//go:embed demo.json
	demoScript []byte
	stdin      = bufio.NewReader(os.Stdin)
)

func main() {
	flag.Parse()
	if err := runAgent(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// newModels returns the agent's model, and one for summaries if that is a script.
func newModels(ctx context.Context) (model, summarizer executor.Model, err error) {
	replies := demoScript
	switch kind, name, _ := strings.Cut(*modelFlag, ":"); {
	case kind == "claude" && name != "":
		return claude.New(anthropic.NewClient(), name), nil, nil
	case kind == "gpt" && name != "":
		return gpt.NewResponses(openai.NewClient(), name), nil, nil
	case kind == "gemini" && name != "":
		client, err := genai.NewClient(ctx, nil)
		return gemini.New(client, name), nil, err
	case kind == "script":
		replies, err = os.ReadFile(name)
	case kind != "demo":
		err = fmt.Errorf("-model is %q, expected demo, script:FILE, claude:NAME, gpt:NAME or gemini:NAME", *modelFlag)
	}
	var script executortest.Script
	err = cmp.Or(err, json.Unmarshal(replies, &script, json.MatchCaseInsensitiveNames(true)))
	return script, executortest.Script{{Text: "The work so far went as scripted."}}, err
}

func runAgent(ctx context.Context) error {
	model, summarizer, err := newModels(ctx)
	if err != nil {
		return err
	}
	store, err := journal.Open(*journalFlag)
	if err != nil {
		return err
	}
	defer store.Close() //nolint:errcheck // each Save has synced
	bash := bashtool.NewSession(bashtool.Options{})
	defer bash.Close()
	reviewer := executor.NewAgentTool("review", "Have a second agent review your work.", executor.Config[string]{
		Model: cmp.Or(summarizer, model), TextResult: true, System: "Review the work that is described. Change nothing.", Tools: bash.Tools(), OnEvent: printEvent,
	})
	config := executor.Config[string]{
		Model: model, TextResult: true, System: "You are a coding agent in the user's working directory. Be brief.",
		Tools: append(bash.Tools(), reviewer), OnEvent: printEvent, OnCheckpoint: store.Save, AllowConfigChange: true,
		TokenBudget: *budgetFlag, Compaction: &executor.Compaction{TriggerTokens: *compactFlag, Model: summarizer},
		AuthorizeCall: func(_ context.Context, call executor.Call) (executor.Decision, error) {
			if call.Name == "read_job" || call.Name == "kill_job" || call.Name == "review" {
				return executor.Allow, nil
			}
			return executor.Ask, nil
		},
	}
	if *mcpFlag != "" {
		launch, err := transport.ParseConfig(*mcpFlag)
		if err != nil {
			return err
		}
		server, err := mcp.Start(ctx, "mcp", launch, mcp.Options{})
		if err != nil {
			return err
		}
		defer server.Close() //nolint:errcheck // a failure has been logged
		config.ToolSources, config.System = []executor.ToolSource{server}, config.System+"\n"+server.GetInstructions()
	}
	return converse(ctx, config, store)
}

// converse runs until the end of stdin. Each step continues from the journal's checkpoint.
func converse(ctx context.Context, config executor.Config[string], store *journal.Journal) error {
	runStep := func(step func(context.Context) (executor.Result[string], error)) {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt) // Ctrl-C cancels the step, and keeps the conversation
		defer stop()
		result, err := step(ctx)
		if _, suspended := errors.AsType[*executor.Suspension](err); err != nil && !suspended {
			fmt.Println("[stopped]", err)
		} else if usage := result.Checkpoint.Usage; err == nil {
			fmt.Printf("[%d tokens in, %d of them cached; %d out]\n", usage.Input, usage.CacheRead, usage.Output)
		}
	}
	if checkpoint, found := store.GetCheckpoint(); found {
		runStep(func(ctx context.Context) (executor.Result[string], error) {
			return executor.Resume(ctx, config, checkpoint, "")
		})
	}
	for {
		checkpoint, found := store.GetCheckpoint()
		pending, prompt := checkpoint.ListPendingCalls(), "> "
		if len(pending) > 0 {
			prompt = fmt.Sprintf("Allow %s %s? [y, or a reason to deny] ", pending[0].Name, pending[0].Args)
		}
		fmt.Print(prompt)
		line, err := stdin.ReadString('\n')
		if line = strings.TrimSpace(line); line == "" && err != nil {
			return nil
		} else if line == "" {
			continue
		}
		runStep(func(ctx context.Context) (executor.Result[string], error) {
			if len(pending) > 0 {
				decision := executor.DenyWithReason(line)
				if line == "y" {
					decision = executor.Allow
				}
				return executor.ResumeWithDecisions(ctx, config, checkpoint, map[string]executor.Decision{pending[0].ID: decision})
			}
			images, err := readImages(line)
			if err != nil {
				return executor.Result[string]{}, err
			} else if !found {
				return executor.Run(ctx, config, line, images...)
			}
			return executor.ContinueConversation(ctx, config, checkpoint, line, images...)
		})
	}
}

// readImages reads the file of each word such as image:screen.png.
func readImages(message string) (images []executor.Image, err error) {
	for word := range strings.FieldsSeq(message) {
		if path, found := strings.CutPrefix(word, "image:"); found && path != "" {
			data, readErr := os.ReadFile(path)
			image, err := executor.NewImage(data)
			if err = cmp.Or(readErr, err); err != nil {
				return nil, fmt.Errorf("%s: %w", word, err)
			}
			images = append(images, image)
		}
	}
	return images, nil
}

func printEvent(event executor.Event) {
	switch event.Kind {
	case executor.EventTextDelta, executor.EventToolProgress:
		fmt.Print(event.Text)
	case executor.EventThinkingDelta:
		fmt.Print("\x1b[2m", event.Text, "\x1b[0m")
	case executor.EventReply:
		fmt.Println()
	case executor.EventRetry:
		fmt.Printf("\n[that reply is void; retrying in %s: %v]\n", event.Delay, event.Err)
	case executor.EventToolStart:
		fmt.Printf("[%s]\n", event.Call.Name)
	case executor.EventToolEnd, executor.EventCallSkipped:
		fmt.Printf("[%s returned %.200q and %d images]\n", event.Call.Name, event.Result.Content, len(event.Result.Images))
	case executor.EventCompaction:
		fmt.Println("[older messages were summarized]")
	}
}
