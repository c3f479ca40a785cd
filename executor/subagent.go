package executor

import (
	"context"
	"encoding/json/v2"
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/ordain-go/ordain/executor/internal/schema"
)

type agentArguments struct {
	Prompt string `json:"prompt" jsonschema:"The task, with everything needed for it. The agent sees nothing else of this conversation."`
}

// NewAgentTool returns a tool that runs config as a sub-agent, with a prompt that the model
// writes. After a suspension or a crash, the sub-agent continues from its own checkpoint.
func NewAgentTool[R any](name, description string, config Config[R]) Tool {
	tool := NewTool(name, description, func(ctx context.Context, arguments agentArguments) (R, error) {
		result, err := Run(ctx, config, arguments.Prompt)
		return result.Value, err
	})
	_, tool.err = newAgent(config)
	tool.Idempotent = true
	return tool
}

// A SubagentRecord is a run that a tool began with its call's context. When
// the tool runs again, the same invocation continues from Checkpoint.
type SubagentRecord struct {
	// Key is a digest of the invocation's input.
	Key string `json:"key"`
	// Sequence counts the runs that the tool began before this one. It keeps the IDs of their pending calls distinct.
	Sequence int `json:"sequence,omitzero"`
	// Awaited is set if the tool returned this run's suspension.
	Awaited    bool       `json:"awaited,omitzero"`
	Checkpoint Checkpoint `json:"checkpoint"`
}

// getAwaitedSubagent returns the sub-agent that has suspended the call, or nil.
func (r *CallRecord) getAwaitedSubagent() *SubagentRecord {
	index := slices.IndexFunc(r.Subagents, func(record SubagentRecord) bool { return record.Awaited })
	if index < 0 || r.Status != CallSuspended {
		return nil
	}
	return &r.Subagents[index]
}

// formatIDPrefix returns the prefix of the IDs of the sub-agent's pending calls.
func (r *SubagentRecord) formatIDPrefix(parentCallID string) string {
	if r.Sequence == 0 {
		return parentCallID + "/"
	}
	return parentCallID + "#" + strconv.Itoa(r.Sequence) + "/"
}

// needsInput reports whether the call's sub-agent still waits for an answer or a decision.
func (r *CallRecord) needsInput() bool {
	awaited := r.getAwaitedSubagent()
	return awaited != nil && awaited.Checkpoint.needsInput()
}

// A subagent links a run to the call whose tool began it. scope.mu guards its other fields.
type subagent struct {
	scope   *callScope
	record  SubagentRecord
	claimed bool  // the tool has made the invocation in this process
	err     error // what the invocation returned
}

func (s *callScope) restoreSubagents(records []SubagentRecord) {
	for _, record := range records {
		s.subagents = append(s.subagents, &subagent{scope: s, record: record})
	}
}

// claimSubagent returns the link for an invocation that would run from start, and the checkpoint
// that it has reached if the tool made it before. The link is nil unless s is a running call.
func (s *callScope) claimSubagent(start Checkpoint) (link *subagent, reached Checkpoint) {
	reached = start
	s.runIfOpen(func() {
		key := computeSubagentKey(&start)
		for _, candidate := range s.subagents {
			// Several agents may get one prompt, so a record with the same config takes precedence.
			hasSameConfig := func(c *subagent) bool { return reflect.DeepEqual(c.record.Checkpoint.Config, start.Config) }
			if !candidate.claimed && candidate.record.Key == key && (link == nil || !hasSameConfig(link) && hasSameConfig(candidate)) {
				link = candidate
			}
		}
		if link == nil {
			link = &subagent{scope: s, record: SubagentRecord{Key: key, Checkpoint: start}}
			if count := len(s.subagents); count > 0 {
				link.record.Sequence = s.subagents[count-1].record.Sequence + 1
			}
			s.subagents = append(s.subagents, link)
		}
		link.claimed, link.record.Awaited, reached = true, false, link.record.Checkpoint
	})
	return link, reached
}

func computeSubagentKey(start *Checkpoint) string {
	input := checkpointFields{Turns: start.Turns, Messages: start.Messages[len(start.Messages)-1:], OpenTurn: start.OpenTurn}
	encoded, _ := json.Marshal(input, checkpointOptions) // an invalid Native gives a key that is less specific
	return schema.ComputeDigest(encoded)
}

// isDurable reports whether the sub-agent's checkpoints are saved inside its parent's.
// Those of a tool that is not idempotent would never be read after a crash.
func (s *subagent) isDurable() bool { return s != nil && s.scope.idempotent && s.scope.run.isDurable() }

var errParentAborted = errors.New("the parent run has failed")

// saveInParent saves the parent's checkpoint, with checkpoint inside it.
func (s *subagent) saveInParent(checkpoint Checkpoint) (err error) {
	if s.isDurable() {
		s.scope.runIfOpen(func() {
			s.record.Checkpoint = checkpoint
			s.scope.publishSubagents()
			if err = s.scope.run.saveOpenTurn(); err == nil && s.scope.run.machine.Aborted() {
				err = errParentAborted
			}
		})
	}
	return err
}

func (s *subagent) recordExit(checkpoint Checkpoint, err error) {
	if s != nil {
		s.scope.runIfOpen(func() { s.record.Checkpoint, s.err = checkpoint, err })
	}
}

// publishSubagents copies the sub-agents' records to the call's.
func (s *callScope) publishSubagents() {
	records := make([]SubagentRecord, len(s.subagents))
	for i, link := range s.subagents {
		records[i] = link.record
	}
	s.run.updateRecord(s.callIndex, func(record *CallRecord) { record.Subagents = records })
}

// awaitSubagent records that the tool has returned suspension. Its error is a predicate of the tool. s is closed.
func (s *callScope) awaitSubagent(suspension *Suspension) error {
	if slices.ContainsFunc(s.subagents, func(link *subagent) bool { return link.record.Awaited }) {
		return errors.New("did not continue its suspended sub-agent; after a resume it must repeat the invocation, with the same prompt")
	}
	// A run that failed is dropped, so that a later attempt with its prompt is the one to continue.
	s.subagents = slices.DeleteFunc(s.subagents, func(link *subagent) bool { return link.err != nil && !isSuspension(link.err) })
	index := slices.IndexFunc(s.subagents, func(link *subagent) bool { return errors.Is(link.err, suspension) })
	if index < 0 {
		return errors.New("returned the *Suspension of a nested run that did not get the call's context, so this run cannot resume it")
	}
	s.subagents[index].record.Awaited = true
	s.publishSubagents()
	return nil
}
