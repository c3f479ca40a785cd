package reconnect

import (
	"context"
	"errors"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec/check"
)

func TestSpec(t *testing.T) { check.Test(t, "reconnect.yaml") }

func TestManager(t *testing.T) {
	suite := machinetest.Suite{Spec: machinetest.Load(t, "reconnect.yaml"), New: newSystem}
	suite.Run(t)
}

// newSystem runs a manager on a fake network that the suite controls.
func newSystem(r *machinetest.Recorder) machinetest.System {
	network := &fakeNetwork{r: r, dialed: make(chan bool), lost: make(chan struct{})}
	manager := Manager{
		Dial:       network.dialConn,
		Use:        func(Conn) { r.Action("use") },
		MaxRetries: r.Params().Int("max-retries"),
		RetryDelay: r.Duration("pause"),
	}
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		err := manager.Run(ctx)
		r.Action("finish", machine.Bool("gave-up", err != nil))
	}()
	return machinetest.System{
		Events: machinetest.Events{
			"close":  func(machinetest.Values) { cancel() },
			"dialed": func(with machinetest.Values) { network.dialed <- with.Bool("ok") },
			"lost":   func(machinetest.Values) { network.lost <- struct{}{} },
		},
		Close: func() { cancel(); close(network.dialed) },
	}
}

// A fakeNetwork is also its one connection.
type fakeNetwork struct {
	r      *machinetest.Recorder
	dialed chan bool
	lost   chan struct{}
}

func (n *fakeNetwork) dialConn(context.Context) (Conn, error) {
	n.r.Action("dial")
	if !<-n.dialed {
		return nil, errors.New("connection refused")
	}
	return n, nil
}

func (n *fakeNetwork) Lost() <-chan struct{} { return n.lost }
func (n *fakeNetwork) Close() error          { n.r.Action("hang-up"); return nil }
