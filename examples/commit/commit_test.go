package commit_test

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"net"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/examples/commit"
	"github.com/ordain-go/ordain/examples/commit/coordinator"
	"github.com/ordain-go/ordain/examples/commit/participant"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec/verify"
)

// voteYes has every participant pass its check, concurrently.
func voteYes(ctx context.Context, system *commit.System) error {
	var group sync.WaitGroup
	errs := make([]error, 3)
	for member := range errs {
		group.Go(func() {
			if errs[member] = system.Participant(member).Wait(ctx, participant.StateChecking); errs[member] == nil {
				errs[member] = system.Participant(member).FireChecked(ctx, true)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func Example() {
	ctx := context.Background()
	system := commit.New(commit.Config{})
	if err := system.Start(ctx); err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(voteYes(ctx, system), system.Wait(ctx)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(system.Coordinator().State(), system.Participant(2).State())
	// Output: committed committed
}

func TestSystemSuite(t *testing.T) {
	suite := machinetest.SystemSuite{
		System: machinetest.LoadSystem(t, "commit.yaml"),
		New: func(ctx context.Context, observer machine.Observer) (machinetest.Instances, error) {
			system := commit.New(commit.Config{Observers: []machine.Observer{observer}})
			return machinetest.Instances{
				Events: map[string]func(int, machinetest.Values){
					"participant.checked": func(member int, with machinetest.Values) {
						system.Participant(member).PostChecked(ctx, with.Bool("ok"))
					},
				},
				Close: system.Stop,
			}, system.Start(ctx)
		},
	}
	suite.Run(t)
}

func TestConcurrentVotesPassVerification(t *testing.T) {
	file := machinetest.LoadSystem(t, "commit.yaml")
	for range 100 {
		synctest.Test(t, func(t *testing.T) {
			verifier, lineCount := verify.NewSystem(file), 0
			system := commit.New(commit.Config{Observers: []machine.Observer{machine.ObserverFunc(func(_ context.Context, step machine.Step) {
				lineCount++
				if err := verifier.VerifyStep(step); err != nil {
					t.Error(err)
				}
			})}})
			if err := errors.Join(system.Start(t.Context()), voteYes(t.Context(), system), system.Wait(t.Context())); err != nil {
				t.Fatal(err)
			}
			if lineCount != 16 {
				t.Errorf("the trace has %d lines, expected 4 starts, 3 environment events and 9 deliveries", lineCount)
			}
		})
	}
}

// connect returns the part of the system without remote, whose other messages go over conn.
func connect(t *testing.T, remote string, conn net.Conn) *commit.System {
	encoder, decoder := jsontext.NewEncoder(conn), jsontext.NewDecoder(conn)
	system := commit.New(commit.Config{
		Remote: []string{remote},
		Send:   func(_ context.Context, message commit.Message) error { return json.MarshalEncode(encoder, message) },
	})
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for {
			var message commit.Message
			if json.UnmarshalDecode(decoder, &message) != nil {
				return
			}
			if err := system.Deliver(message); err != nil {
				t.Error(err)
			}
		}
	}()
	return system
}

func TestRemoteInstances(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		left, right := net.Pipe()
		server, clients := connect(t, "participant", left), connect(t, "coordinator", right)
		if err := errors.Join(server.Start(ctx), clients.Start(ctx), voteYes(ctx, clients), server.Wait(ctx), clients.Wait(ctx)); err != nil {
			t.Fatal(err)
		}
		if server.Coordinator().State() != coordinator.StateCommitted || clients.Participant(0).State() != participant.StateCommitted {
			t.Errorf("the states are %s and %s, expected committed", server.Coordinator().State(), clients.Participant(0).State())
		}
	})
}

func TestDeliverRejectsInvalidMessagesAndOverflow(t *testing.T) {
	system := commit.New(commit.Config{Remote: []string{"participant"}})
	vote := commit.Message{From: "participant[0]", To: "coordinator", CoordinatorVote: &commit.CoordinatorVote{}}
	for _, message := range []commit.Message{
		{From: "coordinator", To: vote.To, CoordinatorVote: vote.CoordinatorVote},
		{From: vote.From, To: "participant[1]", CoordinatorVote: vote.CoordinatorVote},
		{From: vote.From, To: vote.To},
		{From: vote.From, To: vote.To, ParticipantPrepare: &commit.ParticipantPrepare{}},
	} {
		if system.Deliver(message) == nil {
			t.Errorf("Deliver accepted %+v", message)
		}
	}
	for range 4 {
		if err := system.Deliver(vote); err != nil {
			t.Fatal(err)
		}
	}
	if err := system.Deliver(vote); !errors.Is(err, machine.ErrQueueFull) || !errors.Is(system.Wait(t.Context()), machine.ErrQueueFull) {
		t.Errorf("Deliver returned %v, expected ErrQueueFull from it and from Wait", err)
	}
}
