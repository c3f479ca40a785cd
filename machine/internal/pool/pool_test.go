package pool_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/pool"
	"github.com/ordain-go/ordain/machine/internal/pool/manager"
	"github.com/ordain-go/ordain/machine/internal/pool/worker"
	"github.com/ordain-go/ordain/machine/machinetest"
)

func TestSystemSuite(t *testing.T) {
	suite := machinetest.SystemSuite{
		System: machinetest.LoadSystem(t, "pool.yaml"),
		New: func(ctx context.Context, observer machine.Observer) (machinetest.Instances, error) {
			system := pool.New(pool.Config{Observers: []machine.Observer{observer}})
			m := system.Manager()
			return machinetest.Instances{
				Events: map[string]func(int, machinetest.Values){
					"manager.grow":     func(int, machinetest.Values) { m.PostGrow(ctx) },
					"manager.clear":    func(int, machinetest.Values) { _ = m.FireClear(ctx) },
					"manager.misroute": func(int, machinetest.Values) { m.PostMisroute(ctx, false) },
					"manager.remove":   func(_ int, with machinetest.Values) { m.PostRemove(ctx, with.Int("member")) },
					"manager.submit": func(_ int, with machinetest.Values) {
						m.PostSubmit(ctx, with.Int("size"), manager.SubmitLevel(with.Int("level")), nil)
					},
				},
				Close: system.Stop,
			}, system.Start(ctx)
		},
	}
	suite.Run(t)
}

type publisher struct{ body string }

func (p *publisher) Publish(_ context.Context, body []byte) { p.body = string(body) }

func TestValuesPassThroughLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, hooks := t.Context(), &publisher{}
		system := pool.New(pool.Config{ManagerHooks: hooks, ManagerOptions: []manager.Option{manager.WithLabel("overridden")}})
		m := system.Manager()
		if err := errors.Join(system.Start(ctx), m.FireGrow(ctx), m.FireSubmit(ctx, 3, manager.SubmitLevelLow, []byte("text"))); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if w := system.Worker(0); hooks.body != "text" || m.Label() != "fixed" || w.LastLevel() != worker.UrgencyLow || w.Priority() != worker.UrgencyHigh {
			t.Errorf("the values are %s, %s, %s and %s, expected text, fixed, low and high", hooks.body, m.Label(), w.LastLevel(), w.Priority())
		}
		system.Stop()
		if err := system.Wait(ctx); !errors.Is(err, machine.Stopped) {
			t.Errorf("Wait returned %v, expected Stopped", err)
		}
	})
}

func TestFailuresEndTheSystem(t *testing.T) {
	for name, fire := range map[string]func(context.Context, *manager.Machine) error{
		"index outside the group":    func(ctx context.Context, m *manager.Machine) error { return m.FireMisroute(ctx, true) },
		"linked event from the host": func(ctx context.Context, m *manager.Machine) error { return m.FireCounted(ctx) },
	} {
		synctest.Test(t, func(t *testing.T) {
			system := pool.New(pool.Config{})
			if err := errors.Join(system.Start(t.Context()), fire(t.Context(), system.Manager())); err != nil {
				t.Fatal(err)
			}
			if err := system.Wait(t.Context()); err == nil || errors.Is(err, machine.Stopped) {
				t.Errorf("%s: Wait returned %v, expected a failure", name, err)
			}
		})
	}
}
