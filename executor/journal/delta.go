package journal

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ordain-go/ordain/executor"
)

// A checkpointDelta is the difference between two checkpoints.
type checkpointDelta struct {
	// Fields is the later checkpoint without its open turn, and without what the other fields say is kept.
	Fields           executor.Checkpoint `json:"fields"`
	KeptMessageCount int                 `json:"kept_messages,omitzero"`
	KeepsConfig      bool                `json:"keeps_config,omitzero"`
	KeepsSummary     bool                `json:"keeps_summary,omitzero"`
	OpenTurn         *turnDelta          `json:"open_turn,omitzero"` // omitempty would omit an unchanged turn
}

type turnDelta struct {
	// Reply is nil if the earlier checkpoint has the same open turn.
	Reply *executor.Message `json:"reply,omitempty"`
	// Calls has the records that have changed, by index.
	Calls map[int]callDelta `json:"calls,omitempty"`
}

type callDelta struct {
	// Fields is the record without its sub-agents.
	Fields    executor.CallRecord `json:"fields"`
	Subagents []subagentDelta     `json:"subagents,omitempty"`
}

type subagentDelta struct {
	Key        string          `json:"key"`
	Sequence   int             `json:"sequence,omitzero"`
	Awaited    bool            `json:"awaited,omitzero"`
	Checkpoint checkpointDelta `json:"checkpoint"`
}

// getElement returns the element at index, or the zero value past the end.
func getElement[T any](elements []T, index int) (element T) {
	if index < len(elements) {
		element = elements[index]
	}
	return element
}

func computeDelta(previous, next *executor.Checkpoint) checkpointDelta {
	delta := checkpointDelta{
		Fields: *next, KeptMessageCount: countCommonMessages(previous.Messages, next.Messages),
		KeepsConfig:  reflect.DeepEqual(previous.Config, next.Config),
		KeepsSummary: next.Summary != nil && reflect.DeepEqual(previous.Summary, next.Summary),
	}
	delta.Fields.Messages, delta.Fields.OpenTurn = next.Messages[delta.KeptMessageCount:], nil
	if delta.KeepsConfig {
		delta.Fields.Config = executor.Fingerprint{}
	}
	if delta.KeepsSummary {
		delta.Fields.Summary = nil
	}
	if next.OpenTurn != nil {
		delta.OpenTurn = computeTurnDelta(previous.OpenTurn, next.OpenTurn)
	}
	return delta
}

// countCommonMessages takes constant time for two checkpoints that share their messages, to which a run only appends.
func countCommonMessages(previous, next []executor.Message) int {
	limit := min(len(previous), len(next))
	if limit > 0 && &previous[0] == &next[0] {
		return limit
	}
	for i := range limit {
		if !reflect.DeepEqual(&previous[i], &next[i]) {
			return i
		}
	}
	return limit
}

func computeTurnDelta(previous, next *executor.OpenTurn) *turnDelta {
	delta := &turnDelta{Calls: map[int]callDelta{}}
	if previous == nil || !reflect.DeepEqual(&previous.Reply, &next.Reply) {
		previous, delta.Reply = &executor.OpenTurn{}, &next.Reply
	}
	for i, record := range next.Calls {
		previousRecord := getElement(previous.Calls, i)
		if len(record.Subagents) == 0 && reflect.DeepEqual(previousRecord, record) {
			continue
		}
		call := callDelta{Fields: record}
		for k, subagent := range record.Subagents {
			previousSubagent := getElement(previousRecord.Subagents, k)
			call.Subagents = append(call.Subagents, subagentDelta{subagent.Key, subagent.Sequence, subagent.Awaited, computeDelta(&previousSubagent.Checkpoint, &subagent.Checkpoint)})
		}
		call.Fields.Subagents = nil
		delta.Calls[i] = call
	}
	return delta
}

// applyTo returns the later checkpoint. It may append to previous.Messages in place.
func (d *checkpointDelta) applyTo(previous executor.Checkpoint) (next executor.Checkpoint, err error) {
	if err := checkIndex("kept_messages", d.KeptMessageCount, len(previous.Messages)); err != nil {
		return next, err
	}
	if next = d.Fields; next.Version == 0 {
		return next, errors.New(`the key "fields" is missing`)
	}
	if d.KeepsConfig {
		next.Config = previous.Config
	}
	if d.KeepsSummary {
		next.Summary = previous.Summary
	}
	if d.OpenTurn != nil {
		if next.OpenTurn, err = d.OpenTurn.applyTo(previous.OpenTurn); err != nil {
			return next, err
		}
	}
	next.Messages = append(previous.Messages[:d.KeptMessageCount], next.Messages...)
	return next, nil
}

func (d *turnDelta) applyTo(previous *executor.OpenTurn) (*executor.OpenTurn, error) {
	if d.Reply != nil {
		previous = &executor.OpenTurn{Reply: *d.Reply, Calls: make([]executor.CallRecord, len(d.Reply.Calls))}
	} else if previous == nil {
		return nil, errors.New("open_turn has no reply, and no turn is open")
	}
	next := &executor.OpenTurn{Reply: previous.Reply, Calls: slices.Clone(previous.Calls)}
	for i, call := range d.Calls {
		if err := checkIndex("a key of calls", i, len(next.Calls)-1); err != nil {
			return nil, err
		}
		next.Calls[i] = call.Fields
		for k, subagent := range call.Subagents {
			checkpoint, err := subagent.Checkpoint.applyTo(getElement(previous.Calls[i].Subagents, k).Checkpoint)
			if err != nil {
				return nil, err
			}
			next.Calls[i].Subagents = append(next.Calls[i].Subagents, executor.SubagentRecord{Key: subagent.Key, Sequence: subagent.Sequence, Awaited: subagent.Awaited, Checkpoint: checkpoint})
		}
	}
	return next, nil
}

func checkIndex(name string, index, maxIndex int) error {
	if index < 0 || index > maxIndex {
		return fmt.Errorf("%s is %d, expected 0 to %d", name, index, maxIndex)
	}
	return nil
}
