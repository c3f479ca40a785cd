package replay

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
)

// A machinePlayer runs a script on a generated Machine.
type machinePlayer struct {
	t        *testing.T
	subject  Subject
	script   Script
	host     *Host
	instance machineInstance
}

type machineInstance interface {
	Start(ctx context.Context) error
	Restore(ctx context.Context, snapshot []byte) error
	Snapshot() ([]byte, error)
	Stop()
	Done() <-chan struct{}
}

func newMachinePlayer(t *testing.T, subject Subject, script Script, host *Host) *machinePlayer {
	p := &machinePlayer{t: t, subject: subject, script: script, host: host}
	p.createInstance(script.Params)
	t.Cleanup(func() {
		p.instance.Stop()
		host.failRemainingTasks()
	})
	return p
}

func (p *machinePlayer) createInstance(params map[string]int) {
	args := []any{
		p.subject.NewHooks(p.host),
		callFunction(p.subject.WithObserver, machine.Observers{machine.ObserverFunc(p.host.recordStep), recentStepChecker{}})[0],
		callFunction(p.subject.WithLogger, slog.New(slog.DiscardHandler))[0],
	}
	p.instance = callFunction(p.subject.New, append(args, p.subject.buildOptions(p.script, params)...)...)[0].(machineInstance)
}

func (p *machinePlayer) run(op Operation) (_ any, err error) {
	ctx := p.t.Context()
	args := appendInts([]any{p.instance, ctx}, op.Fields)
	switch op.Kind {
	case Start:
		err = p.instance.Start(ctx)
	case Fire:
		err, _ = callFunction(p.subject.Fire[op.Event], args...)[0].(error)
	case Post:
		callFunction(p.subject.Post[op.Event], args...)
	case Wait:
		time.Sleep(op.Delay)
	case FinishTask, FinishStaleTask:
		if !p.host.finishTask(op) {
			err = errors.New("the task has no such run")
		}
	case Restore:
		var snapshot []byte
		if snapshot, err = p.instance.Snapshot(); err == nil {
			p.instance.Stop()
			p.createInstance(nil)
			err = p.instance.Restore(ctx, snapshot)
		}
	default:
		p.t.Fatalf("a Machine has no operation %q", op.Kind)
	}
	return p.instance, err
}
