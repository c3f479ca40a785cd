package executor

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A Suspension is the error of a run that waits for an answer or for decisions. It is not a
// failure: store the checkpoint, and pass it to [Resume] or [ResumeWithDecisions].
//
// A tool can suspend its run by returning a Suspension that has only a Question, whose
// answer becomes the result of that call, or by returning the Suspension of a sub-agent.
type Suspension struct {
	Question   string
	Checkpoint Checkpoint
	// Pending is the result of [Checkpoint.ListPendingCalls].
	Pending []Call
}

func newSuspension(checkpoint Checkpoint) *Suspension {
	return &Suspension{Question: checkpoint.Question(), Checkpoint: checkpoint, Pending: checkpoint.ListPendingCalls()}
}

// Error omits the question and the calls, since errors are logged.
func (s *Suspension) Error() string {
	if s != nil && len(s.Pending) > 0 {
		return "the run is suspended until each pending call has a decision"
	}
	return "the run is suspended until its question is answered"
}

func isSuspension(err error) bool {
	_, suspended := errors.AsType[*Suspension](err)
	return suspended
}

// Question returns the question that [Resume] needs an answer to, or "" if there is none. It may be a sub-agent's.
func (c Checkpoint) Question() string {
	if index := c.findNestedQuestion(); index >= 0 {
		return c.OpenTurn.Calls[index].getAwaitedSubagent().Checkpoint.Question()
	}
	if c.Awaiting == nil || len(c.Messages) < 2 {
		return ""
	}
	index, calls := *c.Awaiting, c.Messages[len(c.Messages)-2].Calls
	if index < 0 || index >= len(calls) {
		return ""
	}
	var arguments questionArguments
	if calls[index].Name == c.Config.Suspend && json.Unmarshal([]byte(calls[index].Args), &arguments) == nil {
		return arguments.Question
	}
	return c.ToolQuestion
}

// findNestedQuestion returns the index in the open turn of the first call whose sub-agent has a question, or -1.
func (c *Checkpoint) findNestedQuestion() int {
	if c.OpenTurn == nil {
		return -1
	}
	return slices.IndexFunc(c.OpenTurn.Calls, func(record CallRecord) bool {
		awaited := record.getAwaitedSubagent()
		return awaited != nil && awaited.Checkpoint.Question() != ""
	})
}

// ListPendingCalls returns the calls that [ResumeWithDecisions] needs a decision for.
// The ID of a sub-agent's call is that of the parent's call, a slash, and its own.
// For the later sub-agents of one call, "#1", "#2" and so on precede the slash.
func (c Checkpoint) ListPendingCalls() []Call {
	var pendingCalls []Call
	c.visitPendingCalls("", func(call Call, _ *CallRecord) { pendingCalls = append(pendingCalls, call) })
	return pendingCalls
}

// visitPendingCalls replaces c's open turn, and those of its sub-agents, with copies, so visit may modify a record.
func (c *Checkpoint) visitPendingCalls(idPrefix string, visit func(Call, *CallRecord)) {
	if c.OpenTurn == nil || len(c.OpenTurn.Calls) != len(c.OpenTurn.Reply.Calls) {
		return
	}
	c.detachOpenTurn()
	for i, call := range c.OpenTurn.Reply.Calls {
		record := &c.OpenTurn.Calls[i]
		if call.ID = idPrefix + call.ID; record.Status == CallPending && record.Decision == "" {
			call.Args = normalizeArguments(call.Args)
			visit(call, record)
		} else if awaited := record.getAwaitedSubagent(); awaited != nil {
			awaited.Checkpoint.visitPendingCalls(awaited.formatIDPrefix(call.ID), visit)
		}
	}
}

// detachOpenTurn copies the open turn's records, which c shares with the caller's checkpoint.
func (c *Checkpoint) detachOpenTurn() {
	c.OpenTurn = &OpenTurn{c.OpenTurn.Reply, slices.Clone(c.OpenTurn.Calls)}
	for i := range c.OpenTurn.Calls {
		record := &c.OpenTurn.Calls[i]
		record.Subagents = slices.Clone(record.Subagents)
	}
}

// needsInput reports whether c has a question or a pending call.
func (c *Checkpoint) needsInput() bool { return c.Question() != "" || len(c.ListPendingCalls()) > 0 }

// applyAnswer makes answer the result of the call that asked [Checkpoint.Question]. It writes to no memory that c shares.
func (c *Checkpoint) applyAnswer(answer string) error {
	switch hasQuestion := c.Question() != ""; {
	case !hasQuestion && answer != "":
		return errors.New("answer is not empty, but the checkpoint has no question")
	case hasQuestion && answer == "":
		return errors.New("answer is empty, but the checkpoint has a question")
	case !hasQuestion:
		return nil
	}
	if index := c.findNestedQuestion(); index >= 0 {
		c.detachOpenTurn()
		return c.OpenTurn.Calls[index].getAwaitedSubagent().Checkpoint.applyAnswer(answer)
	}
	c.Messages = slices.Clone(c.Messages)
	last := &c.Messages[len(c.Messages)-1]
	last.Results = slices.Clone(last.Results)
	last.Results[*c.Awaiting].Content = toValidUTF8(answer)
	c.Awaiting, c.ToolQuestion = nil, ""
	return nil
}

// applyDecisions stores each decision in the record of its pending call. It writes to no memory that c shares.
func (c *Checkpoint) applyDecisions(decisions map[string]Decision) error {
	var pendingIDs []string
	c.visitPendingCalls("", func(call Call, record *CallRecord) {
		if decision := decisions[call.ID]; decision != Ask {
			record.Decision = decision
		}
		pendingIDs = append(pendingIDs, call.ID)
	})
	for _, id := range slices.Sorted(maps.Keys(decisions)) {
		if !slices.Contains(pendingIDs, id) {
			return fmt.Errorf("decisions has the key %q, expected the ID of a pending call: %q", id, pendingIDs)
		}
		if err := decisions[id].validateValue(); err != nil {
			return fmt.Errorf("decisions[%q]: %w", id, err)
		}
	}
	return nil
}
