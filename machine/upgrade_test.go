package machine_test

import (
	"context"
	_ "embed"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/order"
)

const day = 24 * time.Hour

//go:embed testdata/order-before-upgrade.json
var orderBeforeUpgrade string

// orderHooks records the names of the actions.
type orderHooks struct{ actions chan string }

func (h orderHooks) Charge(context.Context, int) { h.actions <- "charge" }
func (h orderHooks) Notify(context.Context)      { h.actions <- "notify" }
func (h orderHooks) Void(context.Context)        { h.actions <- "void" }
func (h orderHooks) Screen(context.Context)      { h.actions <- "screen" }

// takeActions returns the actions since it was last called.
func (h orderHooks) takeActions() (actions []string) {
	for len(h.actions) > 0 {
		actions = append(actions, <-h.actions)
	}
	return actions
}

func newOrder(t *testing.T, options ...order.Option) (*order.Machine, orderHooks) {
	hooks := orderHooks{make(chan string, 8)}
	m := order.New(hooks, options...)
	t.Cleanup(m.Stop)
	return m, hooks
}

func restoreOrder(t *testing.T, snapshot string, options ...order.Option) (*order.Machine, orderHooks) {
	t.Helper()
	m, hooks := newOrder(t, options...)
	requireNoError(t, m.Restore(t.Context(), []byte(snapshot)))
	return m, hooks
}

func TestUpgrade(t *testing.T) {
	runSynctest(t, "follows renames, adds defaults and drops what was removed", func(t *testing.T) {
		time.Sleep(time.Hour)
		m, hooks := restoreOrder(t, orderBeforeUpgrade)
		assertEqual(t, hooks.takeActions(), []string{"screen"}) // of the new region alone
		assertEqual(t, takeSnapshot(t, m), `{"version":2,"machine":"order","state":"processing","states":["authorized","screening"],`+
			`"params":{"currency":null,"express":false,"limit":20},"vars":{"amount":15,"attempts":1,"credit":0},`+
			`"timers":{"authorization":"2000-01-05T00:00:00Z","reminder":"2000-01-02T01:00:00Z"}}`)
	})

	runSynctest(t, "fires the new timer and the renamed one", func(t *testing.T) {
		m, hooks := restoreOrder(t, orderBeforeUpgrade)
		start := time.Now()
		<-m.Done()
		assertEqual(t, time.Since(start), 4*day)
		assertEqual(t, hooks.takeActions(), []string{"screen", "notify", "void"})
	})

	runSynctest(t, "takes an option for a new param", func(t *testing.T) {
		m, _ := restoreOrder(t, orderBeforeUpgrade, order.WithExpress(true))
		assertEqual(t, m.Express(), true)
	})

	for _, formerName := range []string{"draft", "cart"} {
		runSynctest(t, "merges the state "+formerName, func(t *testing.T) {
			m, _ := restoreOrder(t, strings.Replace(orderBeforeUpgrade, "reserved", formerName, 1))
			assertEqual(t, m.State(), order.StateOpen)
			_, hasDeadline := m.GetNextDeadline()
			assertEqual(t, hasDeadline, false)
		})
	}
}

func TestUpgradeIsRefused(t *testing.T) {
	for _, test := range []struct{ old, new, expected string }{
		{`"reserved"`, `"shipped"`, `the spec has no state "shipped"`},
		{`"credit": 0`, `"attempts": 4`, "var attempts: 4 does not fit the type 0..3"},
		{`"quota": 20`, `"quota": true`, "param limit: true does not fit the type int"},
		{`"sum": 15`, `"sum": 21`, `the property "within the limit" is false in the restored state`},
		{`"quota": 20,`, ``, `the property "within the limit" is false`}, // by the default
		{`"vars"`, `"redacted": ["password"], "vars"`, "param api-key was set when the snapshot was taken"},
		{`"vars"`, `"pending": [{"event": "ship"}], "vars"`, `the event "ship" is pending`},
		{`"vars"`, `"pending": [{"event": "add"}], "vars"`, "pending event add lacks the field n"},
	} {
		snapshot := []byte(strings.Replace(orderBeforeUpgrade, test.old, test.new, 1))
		runSynctest(t, test.expected, func(t *testing.T) {
			m, hooks := newOrder(t)
			var c order.Core
			_, coreError := c.Restore(nil, time.Now(), snapshot)
			for _, err := range []error{m.Restore(t.Context(), snapshot), coreError} {
				assertErrorIs(t, err, machine.ErrSnapshot)
				assertContains(t, err.Error(), test.expected)
			}

			// Both are unchanged, and no hook has run.
			assertEqual(t, hooks.takeActions(), nil)
			requireNoError(t, m.Start(t.Context()))
			requireNoError(t, getError(c.Start(nil, time.Now())))
			fresh, _ := newOrder(t)
			requireNoError(t, fresh.Start(t.Context()))
			assertEqual(t, takeSnapshot(t, m), takeSnapshot(t, fresh))
			assertEqual(t, takeSnapshot(t, &c), takeSnapshot(t, fresh))
		})
	}
}
