package transport

import (
	"context"
	"time"

	"github.com/ordain-go/ordain/internal/descendants"
)

const minPollInterval, maxPollInterval = 200 * time.Microsecond, 20 * time.Millisecond

// watchExit posts the leader's exit. It is not a task, since it must outlive the machine to reap a leader that exits late.
func (p *Process) watchExit(ctx context.Context) {
	defer close(p.reaped)
	code := p.tree.waitForExit()
	p.machine.PostExit(ctx, code, p.tree.hasSurvivors(), p.isOutputHeld())

	<-p.machine.Done()
	// The machine ends without a reap only after the reap timeout, or after a panic.
	if p.cmd.ProcessState == nil {
		p.tree.kill()
		p.reapLeader()
	}
}

// WaitForDescendants polls, since only a parent is notified of an exit.
func (h *hooks) WaitForDescendants(ctx context.Context) error {
	return pollWhile(ctx, minPollInterval, maxPollInterval, h.tree.hasSurvivors)
}

// WaitForOutput polls, since only a reader is notified of an EOF.
func (h *hooks) WaitForOutput(ctx context.Context) error {
	return pollWhile(ctx, minPollInterval, maxPollInterval, (*Process)(h).isOutputHeld)
}

func (p *Process) isOutputHeld() bool {
	switch {
	case hasWriter(p.out.file) || hasWriter(p.stderrReader.file):
		return true
	case p.outputPipeReader != nil:
		return hasWriter(p.outputPipeReader)
	}
	return p.outputPipe != nil && p.tree.hasSurvivors()
}

func (p *Process) reapLeader() {
	p.tree.release()
	descendants.Reap(p.cmd)
}
