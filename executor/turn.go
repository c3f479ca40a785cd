package executor

import (
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine/loop"
	"github.com/ordain-go/ordain/machine/toolcall"
)

// reopenTurn fires reply for the open turn of the checkpoint that the run started from.
func (r *runner[R]) reopenTurn() error {
	stored := r.checkpoint.OpenTurn
	r.checkpoint.OpenTurn = nil
	r.reply = Reply{Text: stored.Reply.Text, Calls: stored.Reply.Calls, Native: stored.Reply.Native}
	return r.openTurn(stored.Calls, r.toolDefinitions)
}

// openTurn creates the calls of r.reply, and fires reply. storedRecords is nil for a new reply.
func (r *runner[R]) openTurn(storedRecords []CallRecord, offeredTools []Tool) error {
	var fatalErr error
	r.status, fatalErr = classifyReply(&r.reply)
	modelCalls := r.callIDs.assignIDs(r.reply.Calls, r.checkpoint.Turns+1)
	r.turn.Reply = Message{Role: RoleModel, Text: r.reply.Text, Calls: modelCalls, Native: r.reply.Native}
	r.turnIsOpen = len(modelCalls) > 0 && (r.status == loop.ReplyStatusComplete || r.status == loop.ReplyStatusPaused)
	if r.pauseCount++; r.status != loop.ReplyStatusPaused || len(modelCalls) > 0 {
		r.pauseCount = 0
	}
	if r.Compaction != nil && storedRecords == nil {
		r.checkpoint.ContextTokens = r.reply.Usage.Input + r.reply.Usage.Output
	}
	r.createCalls(storedRecords)

	needsApproval := false
	for _, c := range r.pooledCalls {
		if err := r.prepareCall(c, offeredTools); err != nil {
			return err
		}
		needsApproval = needsApproval || c.isInState(toolcall.StateUnauthorized)
	}
	return r.machine.FireReply(r.ctx, len(r.pooledCalls), len(r.calls)-len(r.pooledCalls), r.status, fatalErr, needsApproval)
}

func (r *runner[R]) createCalls(storedRecords []CallRecord) {
	r.calls, r.pooledCalls, r.controlCalls, r.turn.Calls = r.calls[:0], r.pooledCalls[:0], r.controlCalls[:0], r.turn.Calls[:0]
	for i := range r.turn.Reply.Calls {
		c := call[R]{Call: &r.turn.Reply.Calls[i], runner: r, index: i}
		if r.isSubmit(c.Name) {
			c.kind = submitCall
		} else if r.isControlTool(c.Name) {
			c.kind = suspendCall
		}
		r.calls = append(r.calls, c)
	}
	if r.TextResult && len(r.calls) == 0 && r.status == loop.ReplyStatusComplete {
		if text := r.joinPausedText(); strings.TrimSpace(text) != "" {
			r.calls = append(r.calls, call[R]{Call: &Call{Args: toValidUTF8(text)}, runner: r, kind: textResult})
		}
	}
	if len(r.callBuffers) < len(r.calls) {
		r.callBuffers = make([]toolcall.Buffer, len(r.calls))
	}
	for i := range r.calls {
		r.calls[i].buffer = &r.callBuffers[i]
		if r.turn.Calls = append(r.turn.Calls, CallRecord{}); r.calls[i].kind == ordinaryCall {
			r.pooledCalls = append(r.pooledCalls, &r.calls[i])
		}
	}
	copy(r.turn.Calls, storedRecords)
	r.unansweredCount.Store(int64(len(r.calls)))
}

// joinPausedText returns the reply's text, after that of the paused replies that it continues.
func (r *runner[R]) joinPausedText() string {
	text, messages := r.reply.Text, r.checkpoint.Messages
	for end := len(messages); end >= 2 && isContinuation(&messages[end-1]); end -= 2 {
		text = messages[end-2].Text + text
	}
	return text
}

// isContinuation reports whether message is the one that follows a paused reply.
func isContinuation(message *Message) bool {
	return message.Role == RoleUser && message.Text == "" && len(message.Images) == 0
}

// prepareCall starts the machine of an ordinary call. It answers a call that could never
// run, so that no checkpoint leaves it to a later run, and nobody is asked to approve it.
func (r *runner[R]) prepareCall(c *call[R], offeredTools []Tool) error {
	if r.turn.Calls[c.index].Status == CallAnswered {
		r.unansweredCount.Add(-1)
		return nil
	}
	var callErr error
	switch tool := r.toolsByName[c.Name]; {
	case tool == nil || r.PrepareRequest != nil && !slices.ContainsFunc(offeredTools, func(offered Tool) bool { return offered.Name == c.Name }):
		callErr = newUnknownToolError(c.Name, offeredTools)
	case r.authorizeCall != nil && !isObject([]byte(c.getArguments())):
		callErr = errNonObjectArguments
	default:
		c.tool = tool
	}
	if err := c.startCall(); err != nil || callErr == nil || !c.isIdle() {
		return err
	}
	if c.isInState(toolcall.StateUnauthorized) { // the tool of a pending call has been removed
		return c.decideCall(toolcall.DecisionDeny, callErr.Error())
	}
	if err := c.admitCall(r.status == loop.ReplyStatusFatal); err != nil || !c.isInState(toolcall.StateRunning) {
		return err
	}
	return c.finishCall("", callErr)
}

// endTurn closes the turn unless it is parked, saves a checkpoint, and fires saved.
func (r *runner[R]) endTurn() error {
	if !r.machine.Blocked() {
		r.closeTurn()
	}
	if err := r.saveCheckpoint(); err != nil {
		return err
	}
	if err := r.forwardCancellation(); err != nil {
		return err
	}
	reason := r.checkProgress()
	return r.machine.FireSaved(r.ctx, reason == nil, reason)
}

// closeTurn appends the reply, and the message that follows it, to the conversation.
func (r *runner[R]) closeTurn() {
	checkpoint := &r.checkpoint
	if length := len(checkpoint.Messages); cap(checkpoint.Messages) < length+2 {
		checkpoint.Messages = slices.Grow(checkpoint.Messages, max(length, min(6*length, 48))) // append would copy a run's messages more often
	}
	checkpoint.Turns++
	checkpoint.Messages, r.turnIsOpen = append(checkpoint.Messages, r.turn.Reply), false
	switch {
	case len(r.calls) == 0:
		checkpoint.Messages = append(checkpoint.Messages, r.followUp)
	case r.calls[0].kind != textResult:
		checkpoint.Messages = append(checkpoint.Messages, r.turn.buildResults())
	case r.submittedCall == nil:
		checkpoint.Messages = append(checkpoint.Messages, Message{Role: RoleUser, Text: "Your reply was not taken as the result: " + r.turn.Calls[0].Result.Content})
	}
	if c := r.submittedCall; c != nil {
		r.value, checkpoint.Submitted = *c.submission, c.getArguments()
	}
	if c := r.questionCall; c != nil {
		checkpoint.Awaiting, checkpoint.ToolQuestion = new(c.index), r.toolQuestion
	}
}

// countPromptTurns returns the number of turns that have ended since the user's latest message.
func (c *Checkpoint) countPromptTurns() int {
	return c.Turns - countReplies(c.Messages[:c.PromptIndex])
}
