package machine_test

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine/internal/client"
)

// A fakeConn counts the calls to Close.
type fakeConn struct{ closeCount atomic.Int32 }

func (c *fakeConn) Close() error { c.closeCount.Add(1); return nil }

// A dialCall is a running Dial task. It ignores its context, and returns what the function sent to result does.
type dialCall struct {
	ctx     context.Context
	address string
	result  chan func() (io.Closer, error)
}

// succeed has the task return a new connection, and waits until every goroutine is blocked.
func (c *dialCall) succeed() *fakeConn {
	conn := &fakeConn{}
	c.finish(func() (io.Closer, error) { return conn, nil })
	return conn
}

func (c *dialCall) finish(result func() (io.Closer, error)) {
	c.result <- result
	synctest.Wait()
}

// A clientFixture is a client machine with replaceable hooks. It keeps the default DiscardDial.
type clientFixture struct {
	*client.Machine
	clientHooks
	t *testing.T
}

type clientHooks struct {
	client.NopHooks
	dialCalls chan *dialCall
	onGreet   func()
	onGuard   func()
}

func newClientFixture(t *testing.T, options ...client.Option) *clientFixture {
	f := &clientFixture{t: t, dialCalls: make(chan *dialCall, 8)}
	f.Machine = client.New(&f.clientHooks, append(options, client.WithLogger(slog.New(slog.DiscardHandler)))...)
	t.Cleanup(f.Stop)
	return f
}

// newDialingClient returns a fixture in the state dialing, and its task.
func newDialingClient(t *testing.T, options ...client.Option) (*clientFixture, *dialCall) {
	t.Helper()
	f := newClientFixture(t, options...)
	requireNoError(t, f.Start(t.Context()))
	requireNoError(t, f.FireConnect(t.Context()))
	return f, <-f.dialCalls
}

func newConnectedClient(t *testing.T, options ...client.Option) *clientFixture {
	t.Helper()
	f, call := newDialingClient(t, options...)
	call.finish(func() (io.Closer, error) { return nil, nil })
	return f
}

func (h *clientHooks) Dial(ctx context.Context, address string) (io.Closer, error) {
	call := &dialCall{ctx, address, make(chan func() (io.Closer, error))}
	h.dialCalls <- call
	return (<-call.result)()
}

func (h *clientHooks) Greet(context.Context) {
	if h.onGreet != nil {
		h.onGreet()
	}
}

func (h *clientHooks) IsAllowed(_ context.Context, size int) bool {
	if h.onGuard != nil {
		h.onGuard()
	}
	return size < 100
}
