package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/machine/relay"
	"github.com/ordain-go/ordain/transport/internal/jsonrpc"
)

// relayHooks implements the actions and tasks of the relay machine.
type relayHooks relayRun

func (h *relayHooks) ReplayHandshake(context.Context) {
	h.link.updateSession((*jsonrpc.Session).Replay)
}

func (h *relayHooks) SendPing(context.Context) { h.link.updateSession((*jsonrpc.Session).Ping) }

func (h *relayHooks) ReleaseInput(context.Context) { h.link.updateSession((*jsonrpc.Session).Release) }

func (h *relayHooks) QueueEndOfInput(context.Context) { h.link.queue.markEnd() }

func (h *relayHooks) CloseStdin(context.Context) {
	if h.Supervisor.MaxRestarts > 0 {
		h.stdinReader.Store(reopenForReading(h.current.in.file))
	}
	h.current.in.closeWhenIdle()
}

// FinishStreams is not a task, since its event must be posted under the link's lock, in order with input-eof.
func (h *relayHooks) FinishStreams(context.Context) {
	go (*relayRun)(h).finishStreams(h.current, h.exit)
}

func (h *relayHooks) StopSupervisor(context.Context) { h.stopServe() }

func (h *relayHooks) Kill(ctx context.Context) { h.current.machine.PostAbort(ctx) }

func (h *relayHooks) EndSession(context.Context) { h.sessionEnd <- struct{}{} }

func (h *relayHooks) WaitForStall(ctx context.Context) error {
	return pollWhile(ctx, progressInterval, progressInterval, func() bool { return !(*relayRun)(h).isInputStalled() })
}

func (h *relayHooks) WaitForProgress(ctx context.Context) error {
	return pollWhile(ctx, progressInterval, progressInterval, (*relayRun)(h).isInputStalled)
}

func (h *relayHooks) Flush(ctx context.Context) error {
	(*relayRun)(h).writeOutput(h.link.rejectHeld("the server is not running; the request was not delivered"))
	return h.FlushDiagnostics(ctx)
}

func (h *relayHooks) FlushDiagnostics(ctx context.Context) error {
	h.diagnostics.markEnd()
	select {
	case <-h.diagnostics.copied:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *relayHooks) ReportTruncation(_ context.Context, cause relay.Reason) {
	r := (*relayRun)(h)
	r.printNoticef("%s; closing the stdin of %s before the end of input", r.describeCause(cause), h.current.getCommandName())
}

func (h *relayHooks) ReportExit(_ context.Context, cause relay.Reason) {
	if r := (*relayRun)(h); h.exit.Outcome == child.OutcomeTerminated {
		r.printNoticef("%s; terminated %s, which was still running", r.describeCause(cause), h.exit.Command)
	}
}

func (h *relayHooks) ReportMissingRoots(context.Context) {
	(*relayRun)(h).printNoticef("the input ended without a response to roots/list; the held requests are not delivered to %s", h.current.getCommandName())
}

func (h *relayHooks) ReportFragment(context.Context) {
	(*relayRun)(h).printNoticef("%s in an input line of over %d MiB; no restart is possible", describeExit(h.exit), DefaultMaxLine>>20)
}

func (r *relayRun) describeCause(cause relay.Reason) string {
	switch cause {
	case relay.ReasonCanceled:
		return context.Cause(r.ctx).Error()
	case relay.ReasonOutputFailed:
		if err := r.outputError.getError(); err != nil {
			return err.Error()
		}
		return "the reader of stdout has closed"
	case relay.ReasonInputEnded:
		return fmt.Sprintf("the grace period of %v after the end of input has expired", r.Grace)
	case relay.ReasonInputStalled:
		return fmt.Sprintf("no input was read for %v", r.getStallTimeout())
	case relay.ReasonResumeFailed:
		return "the JSON-RPC session could not be resumed"
	}
	return "aborted"
}

func (r *relayRun) getResumeError() (err error) {
	if r.machine.Cause() != relay.ReasonResumeFailed {
		return nil
	}
	r.link.updateSession(func(s *jsonrpc.Session) { err = s.ReplayError() })
	return fmt.Errorf("resuming the JSON-RPC session: %w", cmp.Or(err, errors.New("timeout in the replayed handshake")))
}
