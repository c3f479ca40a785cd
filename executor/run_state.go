package executor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/ordain-go/ordain/machine/loop"
)

// A runState is the part of a run that its tools and their sub-agents reach from other goroutines.
type runState struct {
	ctx             context.Context
	machine         *loop.Machine
	events          eventStream
	callbackFailure callbackFailure
	parent          *subagent // nil unless this run is a sub-agent
	tokenBudget     int64
	onCheckpoint    func(context.Context, Checkpoint) error
	authorizeCall   func(context.Context, Call) (Decision, error)

	mu         sync.Mutex // guards checkpoint.Usage, turn.Calls and revision
	checkpoint Checkpoint // has an OpenTurn only until the run reopens it
	turn       OpenTurn
	turnIsOpen bool // checkpoints include turn
	revision   int  // counts the changes of turn.Calls

	saveMu        sync.Mutex
	savedRevision int
}

// forwardCancellation fires cancel if the context has ended. It precedes each event whose outcome depends on that.
func (s *runState) forwardCancellation() error {
	if s.ctx.Err() == nil || s.machine.Cancelled() {
		return nil
	}
	return s.machine.FireCancel(s.ctx)
}

// getCheckpoint takes time in proportion to the open turn's calls, whatever the conversation's length.
func (s *runState) getCheckpoint() Checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	checkpoint := s.checkpoint
	checkpoint.Messages = slices.Clip(checkpoint.Messages)
	if s.turnIsOpen {
		checkpoint.OpenTurn = &OpenTurn{s.turn.Reply, slices.Clone(s.turn.Calls)}
	}
	return checkpoint
}

func (s *runState) updateRecord(callIndex int, update func(*CallRecord)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update(&s.turn.Calls[callIndex])
	s.revision++
}

func (s *runState) getRevision() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// isDurable reports whether the run's checkpoints are saved, by itself or inside its parent's.
func (s *runState) isDurable() bool { return s.onCheckpoint != nil || s.parent.isDurable() }

// saveCheckpoint saves the run's state. A failure aborts the run; the error is the machine's.
// The caller holds saveMu, or no tool is running.
func (s *runState) saveCheckpoint() error {
	if !s.isDurable() {
		return nil
	}
	checkpoint := s.getCheckpoint()
	var saveErr error
	if s.onCheckpoint != nil {
		saveErr = s.callbackFailure.callIsolated(func() error { return s.onCheckpoint(context.WithoutCancel(s.ctx), checkpoint) })
	}
	if saveErr = joinErrors(saveErr, s.parent.saveInParent(checkpoint)); saveErr != nil {
		return s.machine.FireAbort(s.ctx, fmt.Errorf("saving a checkpoint: %w", saveErr))
	}
	return nil
}

// saveOpenTurn returns when every earlier change of a call's record is saved, or the run is
// aborted. Calls that wait here during one save share the next.
func (s *runState) saveOpenTurn() error {
	requiredRevision := s.getRevision()
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	if s.savedRevision >= requiredRevision {
		return nil
	}
	s.savedRevision = s.getRevision()
	return s.saveCheckpoint()
}

// addUsage counts usage in this run and in each of its ancestors.
func (s *runState) addUsage(usage Usage) {
	s.mu.Lock()
	s.checkpoint.Usage.addUsage(usage)
	s.mu.Unlock()
	if s.parent != nil {
		s.parent.scope.runIfOpen(func() { s.parent.scope.run.addUsage(usage) })
	}
}

// checkTokenBudget returns an error if this run or an ancestor has used up its budget.
func (s *runState) checkTokenBudget() error {
	if s.tokenBudget > 0 {
		s.mu.Lock()
		usedTokens := s.checkpoint.Usage.Input + s.checkpoint.Usage.Output
		s.mu.Unlock()
		if usedTokens >= s.tokenBudget {
			return fmt.Errorf("%w: %d tokens of %d", ErrTokenBudget, usedTokens, s.tokenBudget)
		}
	}
	if s.parent == nil {
		return nil
	}
	return s.parent.scope.run.checkTokenBudget()
}
