//go:build unix

package main

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/ordain-go/ordain/transport"
)

// A priceClient sends each request to the current price server process.
type priceClient struct {
	requests chan request
	cancel   context.CancelFunc
	stopped  chan struct{}
	err      error // from Supervisor.Serve, once stopped is closed
}

type request struct {
	query
	reply chan reply
}

type reply struct {
	cents int
	err   error
}

func startPriceClient(ctx context.Context) *priceClient {
	ctx, cancel := context.WithCancel(ctx)
	c := &priceClient{requests: make(chan request), cancel: cancel, stopped: make(chan struct{})}
	supervisor := transport.Supervisor{
		Command: func(context.Context) *exec.Cmd {
			self, err := os.Executable()
			return &exec.Cmd{Path: self, Err: err, Env: append(os.Environ(), serverVariable+"=1")}
		},
		MaxRestarts: 3,
		Backoff:     transport.Backoff(10*time.Millisecond, time.Second),
		OnRestart:   func(int, error) { fmt.Println("restarting the price server") },
	}
	go func() {
		defer close(c.stopped)
		c.err = supervisor.Serve(ctx, c.serveRequests)
	}()
	return c
}

// stopServer returns once the server has exited.
func (c *priceClient) stopServer() {
	c.cancel()
	<-c.stopped
}

// serveRequests serves requests with one process. A request interrupted by a crash is not
// retried, since it may be the cause: the model receives the error, and decides.
func (c *priceClient) serveRequests(ctx context.Context, server *transport.Process, _ int) error {
	encoder, decoder := jsontext.NewEncoder(server), jsontext.NewDecoder(server)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case r := <-c.requests:
			var cents int
			err := json.MarshalEncode(encoder, r.query)
			if err == nil {
				err = json.UnmarshalDecode(decoder, &cents)
			}
			if err != nil {
				r.reply <- reply{err: fmt.Errorf("the price server did not respond for %q: %w", r.Item, err)}
				return err
			}
			r.reply <- reply{cents: cents}
		}
	}
}

// lookUpPrice is the tool. During a restart it waits for the next process.
func (c *priceClient) lookUpPrice(ctx context.Context, q query) (int, error) {
	r := request{q, make(chan reply, 1)}
	for requests := c.requests; ; {
		select {
		case requests <- r:
			requests = nil
		case result := <-r.reply:
			return result.cents, result.err
		case <-c.stopped:
			return 0, fmt.Errorf("the price server has stopped: %w", c.err)
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}
