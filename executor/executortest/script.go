// Package executortest has a scripted model, for running agents with no network.
package executortest

import (
	"context"
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/executor"
)

// A Script is a model that returns these replies in order, and streams their text word by word.
// It derives the index from the request, so it can be shared, and resumed in another process.
type Script []executor.Reply

// Info implements [executor.Model].
func (Script) Info() executor.ModelInfo {
	return executor.ModelInfo{Provider: "executortest", Name: "script"}
}

// Generate implements [executor.Model].
func (s Script) Generate(_ context.Context, request *executor.Request) (executor.Reply, error) {
	turn := request.Turn
	if turn == 0 { // a request that the loop did not build has no Turn
		for _, message := range request.Messages {
			if message.Role == executor.RoleModel {
				turn++
			}
		}
	}
	if turn >= len(s) {
		return executor.Reply{}, fmt.Errorf("reply %d was requested, but the script has only %d replies", turn+1, len(s))
	}
	if request.OnDelta != nil {
		for word := range strings.SplitAfterSeq(s[turn].Text, " ") {
			request.EmitText(word)
		}
	}
	return s[turn], nil
}

// Calls returns a reply that calls tools, given alternating tool names and arguments.
func Calls(namesAndArgs ...string) executor.Reply {
	if len(namesAndArgs)%2 != 0 {
		panic("executortest: namesAndArgs has an odd length, so the last call has no arguments")
	}
	var reply executor.Reply
	for i := 0; i < len(namesAndArgs); i += 2 {
		reply.Calls = append(reply.Calls, executor.Call{Name: namesAndArgs[i], Args: namesAndArgs[i+1]})
	}
	return reply
}
