package machinetest

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
)

// pingSystem sends one message when the client's timer fires.
const pingSystem = `system: ping
instances: {client: client.yaml, server: server.yaml}
links: [{from: client.ping, to: server.ping}]
PROPERTIES
-- client.yaml --
machine: client
timers: {delay: 1s}
actions: {ping: }
initial: waiting
states:
  waiting: {after: {delay: {do: ping, to: sent}}}
  sent:
-- server.yaml --
machine: server
events: {ping: , close: }
initial: listening
states:
  listening: {on: {ping: pinged}}
  pinged: {on: {close: closed}}
  closed: {final: true}
`

func TestSystemSuiteFailures(t *testing.T) {
	var (
		timeout  = machine.Step{ID: "client", Event: "delay", Actions: []string{"ping"}, State: "sent"}
		delivery = machine.Step{ID: "server", From: "client", Event: "ping", State: "pinged"}
	)
	for _, test := range []struct {
		name, properties string
		timerSteps       []machine.Step // reported after the client's delay
		leaksGoroutine   bool
		expected         string // empty if the run passes
	}{
		{name: "no fault", timerSteps: []machine.Step{timeout, delivery}},
		{name: "unfired timer", expected: "a timer of `client` is armed, but has not fired after 1s"},
		{name: "undelivered message", timerSteps: []machine.Step{timeout}, expected: "`ping` from `client` is never delivered to `server`"},
		{name: "duplicated message", timerSteps: []machine.Step{timeout, delivery, delivery}, expected: "does not conform to the system"},
		{
			name: "pending leads to", properties: "properties: {the server closes: client.ping leads to enter server.closed}",
			timerSteps: []machine.Step{timeout, delivery}, expected: "the server closes: `enter server.closed` is still pending",
		},
		{name: "goroutine leak", timerSteps: []machine.Step{timeout, delivery}, leaksGoroutine: true, expected: "goroutines are still blocked after Close"},
	} {
		t.Run(test.name, func(t *testing.T) {
			system, err := spectest.ParseSystemArchive(strings.Replace(pingSystem, "PROPERTIES", test.properties, 1))
			if err != nil {
				t.Fatal(err)
			}
			suite := SystemSuite{System: system, New: func(ctx context.Context, observer machine.Observer) (Instances, error) {
				observer.Observe(ctx, machine.Step{ID: "client", State: "waiting"})
				observer.Observe(ctx, machine.Step{ID: "server", State: "listening"})
				time.AfterFunc(time.Second, func() {
					for _, step := range test.timerSteps {
						observer.Observe(ctx, step)
					}
					if test.leaksGoroutine {
						<-make(chan struct{})
					}
				})
				return Instances{Events: map[string]func(int, Values){"server.close": func(int, Values) { t.Error("the suite sent `close`, which is not fair") }}}, nil
			}}
			if err := suite.runChoices(t, nil); (err == nil) != (test.expected == "") || err != nil && !strings.Contains(err.Error(), test.expected) {
				t.Errorf("the run returned %v, expected %q", err, test.expected)
			}
		})
	}
}
