package durable_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"

	"github.com/ordain-go/ordain/internal/temporaltest"
	"github.com/ordain-go/ordain/machine/durable/temporal"
	"github.com/ordain-go/ordain/test/durable/ledger"
)

// A ledgerClient is the ledger's generated Durable, or its hand-written equivalent.
type ledgerClient interface {
	CreateInstance(ctx context.Context, id string, options ...ledger.Option) error
	FireAppend(ctx context.Context, id string, entry int) error
	FireClose(ctx context.Context, id string) error
}

// publishCounter counts the actions that have yet to run.
type publishCounter struct{ pending sync.WaitGroup }

func (c *publishCounter) Publish(context.Context, int, int) error {
	c.pending.Done()
	return nil
}

func (*publishCounter) Audit(context.Context) error { return nil }

// handWrittenState is the input of runHandWrittenLedger.
type handWrittenState struct {
	EntryCount int
	AuditAt    time.Time
}

// runHandWrittenLedger is ledger.yaml as one would write it with the SDK. It has no
// trace, no search attribute, and no idempotency across runs.
func runHandWrittenLedger(ctx workflow.Context, state handWrittenState) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	var pending [][2]int
	var isClosed bool
	if err := errors.Join(
		workflow.SetUpdateHandlerWithOptions(ctx, "append", func(_ workflow.Context, entry int) error {
			state.EntryCount++
			pending = append(pending, [2]int{state.EntryCount, entry})
			return nil
		}, workflow.UpdateHandlerOptions{Validator: func(int) error {
			if isClosed {
				return errors.New("the ledger is closed")
			}
			return nil
		}}),
		workflow.SetUpdateHandler(ctx, "close", func(workflow.Context) error { isClosed = true; return nil }),
	); err != nil {
		return err
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		for {
			if state.AuditAt.IsZero() {
				state.AuditAt = workflow.Now(ctx).Add(time.Hour)
			}
			if workflow.Sleep(ctx, state.AuditAt.Sub(workflow.Now(ctx))) != nil {
				return
			}
			_ = workflow.ExecuteActivity(ctx, "Audit").Get(ctx, nil) // both outcomes lead to idle
			state.AuditAt = time.Time{}
		}
	})
	for {
		if err := workflow.Await(ctx, func() bool { return len(pending) > 0 || isClosed || workflow.GetInfo(ctx).GetContinueAsNewSuggested() }); err != nil {
			return err
		}
		switch {
		case len(pending) > 0:
			if err := workflow.ExecuteActivity(ctx, "Publish", pending[0][0], pending[0][1]).Get(ctx, nil); err != nil {
				return err
			}
			pending = pending[1:]
		case isClosed:
			return nil
		default:
			return workflow.NewContinueAsNewError(ctx, runHandWrittenLedger, state)
		}
	}
}

const handWrittenQueue = "hand-written"

type handWrittenClient struct{ connection client.Client }

func (c handWrittenClient) CreateInstance(ctx context.Context, id string, _ ...ledger.Option) error {
	_, err := c.connection.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: handWrittenQueue}, runHandWrittenLedger, handWrittenState{})
	return err
}

func (c handWrittenClient) sendUpdate(ctx context.Context, id, name string, arguments ...any) error {
	handle, err := c.connection.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{WorkflowID: id, UpdateName: name, Args: arguments, WaitForStage: client.WorkflowUpdateStageCompleted})
	if err != nil {
		return err
	}
	return handle.Get(ctx, nil)
}

func (c handWrittenClient) FireAppend(ctx context.Context, id string, entry int) error {
	return c.sendUpdate(ctx, id, "append", entry)
}

func (c handWrittenClient) FireClose(ctx context.Context, id string) error {
	return c.sendUpdate(ctx, id, "close")
}

// BenchmarkTemporal alternates between the backend and the hand-written workflow on one server. In an
// iteration each caller creates a ledger, appends entries and closes it, and all their actions run.
func BenchmarkTemporal(b *testing.B) {
	server := startTemporal(b, temporaltest.Config{IsPersistent: true})
	connection, err := dialTemporal(b.Context(), server.Address)
	requireNoError(b, err)
	b.Cleanup(connection.Close)

	hooks := &publishCounter{}
	generated, err := ledger.NewDurable(b.Context(), temporal.NewBackend(connection), hooks)
	requireNoError(b, err)
	var running sync.WaitGroup
	running.Go(func() { _ = generated.RunWorker(b.Context()) }) // after a failure every Fire fails
	b.Cleanup(running.Wait)
	handWrittenWorker := sdkworker.New(connection, handWrittenQueue, sdkworker.Options{})
	handWrittenWorker.RegisterWorkflow(runHandWrittenLedger)
	handWrittenWorker.RegisterActivity(hooks)
	requireNoError(b, handWrittenWorker.Start())
	b.Cleanup(handWrittenWorker.Stop)

	instanceCount := 0
	measureRound := func(b *testing.B, ledgers ledgerClient, callerCount, entryCount int) time.Duration {
		start := time.Now()
		hooks.pending.Add(callerCount * entryCount)
		var callers errgroup.Group
		for range callerCount {
			instanceCount++
			id := fmt.Sprint("ledger-", instanceCount)
			callers.Go(func() error {
				err := ledgers.CreateInstance(b.Context(), id)
				for entry := 0; entry < entryCount && err == nil; entry++ {
					err = ledgers.FireAppend(b.Context(), id, entry)
				}
				return errors.Join(err, ledgers.FireClose(b.Context(), id))
			})
		}
		requireNoError(b, callers.Wait())
		hooks.pending.Wait()
		return time.Since(start)
	}
	clients := [2]ledgerClient{generated, handWrittenClient{connection}}
	for _, load := range []struct{ callerCount, entryCount int }{{1, 20}, {16, 3}, {16, 20}, {1, 600}} {
		b.Run(fmt.Sprintf("callers=%d/entries=%d", load.callerCount, load.entryCount), func(b *testing.B) {
			for _, ledgers := range clients {
				measureRound(b, ledgers, load.callerCount, 1) // the server loads its task queues
			}
			var elapsed [2]time.Duration
			for round := 0; b.Loop(); round++ {
				for _, index := range []int{round % 2, 1 - round%2} {
					elapsed[index] += measureRound(b, clients[index], load.callerCount, load.entryCount)
				}
			}
			eventCount := float64(b.N * load.callerCount * (load.entryCount + 1))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(eventCount/elapsed[0].Seconds(), "ordain-events/s")
			b.ReportMetric(eventCount/elapsed[1].Seconds(), "hand-written-events/s")
			b.ReportMetric(elapsed[0].Seconds()/elapsed[1].Seconds(), "time-ratio")
		})
	}
}
