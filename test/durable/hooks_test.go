package durable_test

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/order"
)

const orderSpec = "order/order.yaml"

type hookCall struct{ instanceID, actionID, text string }

// orderHooks records the calls of every version of the order.
type orderHooks struct {
	// intercept, if set, gives the result of each call.
	intercept func(ctx context.Context, text string) error

	mu    sync.Mutex
	calls []hookCall
}

func (h *orderHooks) call(ctx context.Context, text string) error {
	h.mu.Lock()
	h.calls = append(h.calls, hookCall{durable.GetInstanceID(ctx), durable.GetActionID(ctx), text})
	h.mu.Unlock()
	if h.intercept == nil {
		return nil
	}
	return h.intercept(ctx, text)
}

func (h *orderHooks) Reserve(ctx context.Context, amount int) error {
	return h.call(ctx, fmt.Sprint("reserve ", amount))
}
func (h *orderHooks) Record(ctx context.Context, text string) error {
	return h.call(ctx, "record "+text)
}
func (h *orderHooks) Remind(ctx context.Context) error   { return h.call(ctx, "remind") }
func (h *orderHooks) Void(ctx context.Context) error     { return h.call(ctx, "void") }
func (h *orderHooks) Escalate(ctx context.Context) error { return h.call(ctx, "escalate") }
func (h *orderHooks) Screen(ctx context.Context) error   { return h.call(ctx, "screen") }

func (h *orderHooks) Ship(ctx context.Context, address order.Address, receipt string) error {
	return h.call(ctx, "ship "+address.Name+" "+receipt)
}

func (h *orderHooks) Charge(ctx context.Context, account string, amount int) (string, error) {
	return fmt.Sprint("r-", amount), h.call(ctx, fmt.Sprint("charge ", account, " ", amount))
}

// The guard refuses one amount, and panics at another.
const refusedAmount, panicAmount = 13, 666

func (h *orderHooks) IsAllowed(ctx context.Context, amount int) bool {
	if amount == panicAmount {
		panic("guard failed")
	}
	return amount != refusedAmount && durable.GetInstanceID(ctx) != ""
}

func (h *orderHooks) listCalls(id string) []hookCall {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.calls), func(call hookCall) bool { return call.instanceID != id })
}

// assertCalls waits for as many calls of an instance as are expected, and compares them.
func (h *orderHooks) assertCalls(t testing.TB, id string, expected ...string) {
	t.Helper()
	waitUntil(t, fmt.Sprintf("%q has the calls %q", id, expected), func() bool { return len(h.listCalls(id)) >= len(expected) })
	var actual []string
	for _, call := range h.listCalls(id) {
		actual = append(actual, call.text)
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Fatalf("the calls of %q (-expected +actual):\n%s", id, diff)
	}
}

// An orderProcess has a backend and a worker of its own.
type orderProcess struct {
	*order.Durable
	backend    durable.Backend
	stopWorker func()
}

func startOrders(t testing.TB, s store, hooks *orderHooks, options ...order.Option) *orderProcess {
	t.Helper()
	backend := s.openBackend(t)
	orders, err := order.NewDurable(t.Context(), backend, hooks, options...)
	requireNoError(t, err)
	return &orderProcess{orders, backend, startWorker(t, orders)}
}

func (p *orderProcess) getInstance(t testing.TB, id string) *order.Instance {
	t.Helper()
	instance, err := p.GetInstance(t.Context(), id)
	requireNoError(t, err)
	return instance
}

func (p *orderProcess) waitForState(t testing.TB, id string, state order.State) *order.Instance {
	t.Helper()
	waitUntil(t, fmt.Sprintf("%q is in %s", id, state), func() bool { return p.getInstance(t, id).In(state) })
	return p.getInstance(t, id)
}

func (p *orderProcess) waitForActions(t testing.TB, id string) {
	t.Helper()
	waitUntil(t, fmt.Sprintf("%q has no pending action", id), func() bool { return p.getInstance(t, id).GetRecord().PendingActionCount == 0 })
}

// assertEvents verifies the history of an order, and compares the events after its start.
func (p *orderProcess) assertEvents(t testing.TB, id string, expected ...string) {
	t.Helper()
	var actual []string
	for _, step := range parseTrace(t, verifyHistory(t, p.backend, orderSpec, id))[1:] {
		actual = append(actual, step.Event)
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Fatalf("the events of %q (-expected +actual):\n%s", id, diff)
	}
}

func parseTrace(t testing.TB, trace []byte) (steps []machine.Step) {
	t.Helper()
	for line := range bytes.Lines(trace) {
		steps = append(steps, machine.Step{})
		requireNoError(t, json.Unmarshal(line, &steps[len(steps)-1]))
	}
	return steps
}
