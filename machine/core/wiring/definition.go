// Package wiring runs the instances and links of a system. Only generated code calls it.
//
// Instances run their steps concurrently. A step's messages and starts are buffered in its [Port],
// and committed when the step ends, under one lock. The order of commits is a run of the system.
package wiring

import (
	"context"

	"github.com/ordain-go/ordain/machine"
)

// A Definition describes a system whose messages have the generated type M.
type Definition[M any] struct {
	Name     string
	Capacity int
	Groups   []Group
	Links    []Link

	// GetAddress returns the fields of message that hold the IDs of its sender and receiver.
	GetAddress func(message *M) (from, to *string)
	// ListEvents describes each event that is set in message. A valid message has one.
	ListEvents func(message M) []Event
	// Fire runs the step for the event of message.
	Fire func(ctx context.Context, receiver Machine, message M) error
}

// An Event is the content of a message, as a trace shows it.
type Event struct {
	Group int // the receiver's index in Definition.Groups
	Name  string
	With  machine.Fields
}

// A Group is an entry of a system's `instances`.
type Group struct {
	Name string
	// Count is 0 for a single instance, whose ID has no index.
	Count int
	// FinalStates has the top-level final states.
	FinalStates []string
}

// A Route selects the receivers of a link within their group.
type Route uint8

// The routes.
const (
	RouteAll Route = iota
	RouteAny
	RouteReply
	RouteIndex
)

// A Link connects two groups, which are indexes in Definition.Groups.
type Link struct {
	Name     string
	From, To int
	// Event is empty if the link starts an instance.
	Event string
	Route Route
}

func (l *Link) isStart() bool { return l.Event == "" }

// A Machine is a generated machine.
type Machine interface {
	Start(ctx context.Context) error
	Stop()
	Done() <-chan struct{}
	Err() error
}

// A Factory returns a machine that has not started, and that has port.GetObserver() as its last observer.
type Factory[M any] func(port *Port[M]) Machine

// Config has the settings that every generated system offers.
type Config[M any] struct {
	Observers []machine.Observer
	// Remote has the IDs or group names of the instances that run in another process.
	Remote []string
	// Send takes each message to a remote instance.
	Send func(ctx context.Context, message M) error
}
