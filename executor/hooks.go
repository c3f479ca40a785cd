package executor

import (
	"context"
	"errors"

	"github.com/ordain-go/ordain/machine/loop"
)

// hooks implements the actions of machine/loop.
type hooks[R any] runner[R]

func (h *hooks[R]) Ask(context.Context)       { h.jobs.pushJob(job{kind: requestJob}) }
func (h *hooks[R]) Authorize(context.Context) { h.jobs.pushJob(job{kind: authorizeJob}) }
func (h *hooks[R]) Dispatch(context.Context, loop.ReplyStatus) {
	h.jobs.pushJob(job{kind: dispatchJob})
}
func (h *hooks[R]) Park(context.Context)            { h.jobs.pushJob(job{kind: parkJob}) }
func (h *hooks[R]) WithdrawBlocked(context.Context) { h.jobs.pushJob(job{kind: withdrawJob}) }
func (h *hooks[R]) Save(context.Context)            { h.jobs.pushJob(job{kind: saveJob}) }

func (h *hooks[R]) Compact(_ context.Context, keepRecent bool) {
	h.jobs.pushJob(job{kind: compactJob, keepRecent: keepRecent})
}

func (h *hooks[R]) Remind(_ context.Context, status loop.ReplyStatus) {
	h.followUp = Message{Role: RoleUser, Text: buildReminder(&h.reply, status == loop.ReplyStatusTruncated, h.submitName)}
}

func (h *hooks[R]) ContinueReply(context.Context) { h.followUp = Message{Role: RoleUser} }

func (h *hooks[R]) Validate(_ context.Context, index int) {
	h.jobs.pushJob(job{kind: validateJob, callIndex: index})
}

func (h *hooks[R]) Commit(_ context.Context, index int) {
	h.submittedCall = &h.calls[index]
	h.jobs.pushJob(job{kind: answerJob, callIndex: index})
}

var rejectionErrors = map[loop.Rejection]error{
	loop.RejectionRunEnding:        errors.New("ignored: the run ended in this turn"),
	loop.RejectionAlreadySubmitted: errors.New("ignored: a result has already been accepted"),
	loop.RejectionSecondQuestion:   errors.New("ignored: only one question can be asked in a turn"),
}

func (h *hooks[R]) TurnDown(_ context.Context, index int, reason loop.Rejection) {
	h.jobs.pushJob(job{kind: answerJob, callIndex: index, err: rejectionErrors[reason]})
}

// HoldQuestion leaves the call's machine active, until DropQuestion or PoseQuestion.
func (h *hooks[R]) HoldQuestion(context.Context) {}

func (h *hooks[R]) DropQuestion(ctx context.Context, index int) {
	h.TurnDown(ctx, index, loop.RejectionRunEnding)
}

func (h *hooks[R]) PoseQuestion(_ context.Context, index int) {
	h.questionCall, h.toolQuestion = &h.calls[index], h.turn.Calls[index].Question
	h.jobs.pushJob(job{kind: deferJob, callIndex: index})
}
