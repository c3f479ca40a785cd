package claude_test

import (
	"context"
	"fmt"
	"log"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/provider/claude"
)

func ExampleNew() {
	model := claude.New(anthropic.NewClient(), anthropic.ModelClaudeSonnet5_6, func(p *anthropic.MessageNewParams) {
		p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
	})
	result, err := executor.Run(context.Background(), executor.Config[int]{Model: model}, "How many primes are below 100?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value)
}
