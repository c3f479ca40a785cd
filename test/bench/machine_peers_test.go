package bench

import (
	"context"
	"errors"

	"github.com/looplab/fsm"
	"github.com/qmuntal/stateless"
)

// The lifecycle of cycle.yaml, as each library's documentation would write it.

type manualStateless struct {
	*stateless.StateMachine
	code int
}

func newManualStateless(hooks *countingHooks) *manualStateless {
	m := &manualStateless{StateMachine: stateless.NewStateMachine("starting")}
	m.Configure("starting").
		OnEntry(func(ctx context.Context, _ ...any) error { hooks.Spawn(ctx); return nil }).
		Permit("spawned", "running").
		Permit("pause", "paused")
	m.Configure("running").Permit("exit", "exited-draining")
	m.Configure("exited-draining").
		OnEntry(func(_ context.Context, args ...any) error { m.code = args[0].(int); return nil }).
		Permit("stderr-eof", "published")
	m.Configure("published").
		OnEntry(func(ctx context.Context, _ ...any) error { hooks.Publish(ctx, m.code); return nil }).
		Permit("restart", "restarting", func(context.Context, ...any) bool { return m.code != 0 }).
		Permit("restart", "fatal", func(context.Context, ...any) bool { return m.code == 0 })
	m.Configure("restarting").Permit("retry", "starting")
	m.Configure("paused").Permit("resume", "starting").Permit("idle", "fatal")
	m.Configure("fatal")
	return m
}

func (m *manualStateless) runRound(ctx context.Context) error {
	return errors.Join(m.FireCtx(ctx, "spawned"), m.FireCtx(ctx, "exit", 1), m.FireCtx(ctx, "stderr-eof"),
		m.FireCtx(ctx, "restart"), m.FireCtx(ctx, "retry"))
}

type looplab struct {
	*fsm.FSM
	code int
}

func newLooplab(hooks *countingHooks) *looplab {
	m := &looplab{}
	m.FSM = fsm.NewFSM("starting", fsm.Events{
		{Name: "spawned", Src: []string{"starting"}, Dst: "running"},
		{Name: "exit", Src: []string{"running"}, Dst: "exited-draining"},
		{Name: "stderr-eof", Src: []string{"exited-draining"}, Dst: "published"},
		{Name: "restart", Src: []string{"published"}, Dst: "restarting"},
		{Name: "give-up", Src: []string{"published"}, Dst: "fatal"},
		{Name: "retry", Src: []string{"restarting"}, Dst: "starting"},
		{Name: "pause", Src: []string{"starting"}, Dst: "paused"},
		{Name: "resume", Src: []string{"paused"}, Dst: "starting"},
		{Name: "idle", Src: []string{"paused"}, Dst: "fatal"},
	}, fsm.Callbacks{
		"enter_starting":        func(ctx context.Context, _ *fsm.Event) { hooks.Spawn(ctx) },
		"enter_exited-draining": func(_ context.Context, e *fsm.Event) { m.code = e.Args[0].(int) },
		"enter_published":       func(ctx context.Context, _ *fsm.Event) { hooks.Publish(ctx, m.code) },
		"before_restart": func(_ context.Context, e *fsm.Event) {
			if m.code == 0 {
				e.Cancel()
			}
		},
	})
	return m
}

func (m *looplab) runRound(ctx context.Context) error {
	return errors.Join(m.Event(ctx, "spawned"), m.Event(ctx, "exit", 1), m.Event(ctx, "stderr-eof"),
		m.Event(ctx, "restart"), m.Event(ctx, "retry"))
}

// newStatelessFloorRound is the minimum cost of a round with stateless: small keys,
// no queue, no lock, no guard and no callback. It is a lower bound for the default engine.
func newStatelessFloorRound(*countingHooks) round {
	var state stateless.State = uint8(0)
	m := stateless.NewStateMachineWithExternalStorage(
		func(context.Context) (stateless.State, error) { return state, nil },
		func(_ context.Context, to stateless.State) error { state = to; return nil },
		stateless.FiringImmediate)
	for i := range uint8(eventsPerRound) {
		m.Configure(i).Permit(i, (i+1)%eventsPerRound)
	}
	return func(ctx context.Context) error {
		return errors.Join(m.FireCtx(ctx, uint8(0)), m.FireCtx(ctx, uint8(1)), m.FireCtx(ctx, uint8(2)),
			m.FireCtx(ctx, uint8(3)), m.FireCtx(ctx, uint8(4)))
	}
}
