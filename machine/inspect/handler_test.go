package inspect_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// actHooks has the function for the action act.
type actHooks func()

func (actHooks) Greet(context.Context)      {}
func (f actHooks) Act(context.Context, int) { f() }

func TestListByStateAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry, ctx, start := inspect.NewRegistry(inspect.Config{}), t.Context(), time.Now()
		unblock, machines := make(chan struct{}), map[string]*probe.Machine{}
		defer close(unblock)
		for _, id := range []string{"a", "b", "c", "d", "e", "f"} {
			machines[id] = startProbe(t, registry, id, actHooks(func() { <-unblock }), probe.WithDoze(time.Hour))
		}
		for _, change := range []func(){
			func() { requireNoError(t, machines["b"].FireOpen(ctx)) },
			func() { requireNoError(t, machines["a"].FireOpen(ctx)) },
			func() { machines["d"].PostAdd(ctx, 1) },
			machines["e"].Stop,
			func() { requireNoError(t, errors.Join(machines["f"].FireFinish(ctx), machines["b"].FireTouch(ctx))) },
		} {
			time.Sleep(time.Second)
			change()
		}
		for filter, expected := range map[string]string{
			"": "c d b a f e", "limit=1": "c d b a f e", "limit=4": "c d b a f e", "state=busy&limit=1": "b a", "status=live": "c d b a",
			"status=ended": "f e", "status=stopped": "e", "slow=true": "d", "id=c": "c", "machine=other": "",
		} {
			if actual := strings.Join(listIDs(t, registry, filter), " "); actual != expected {
				t.Errorf("the filter %q lists %q, expected %q", filter, actual, expected)
			}
		}
		list := getJSON[inspect.List](t, registry, "?format=json&limit=1&state=busy")
		assertEqual(t, []int{list.Total, list.SlowCounts["probe"]}, []int{2, 1})
		assertEqual(t, list.Counts, []inspect.Count{
			{Machine: "probe", State: "busy", Count: 2, Since: start.Add(time.Second)}, {Machine: "probe", State: "idle", Count: 2, Since: start},
		})
		assertContains(t, getBody(t, registry, ""), "blocked by a slow hook: 1", `action <b>act</b> <span class="nowrap">for 2.0 s`, `busy <span class="muted">for 4.0 s`)
		assertContains(t, getBody(t, registry, "?instance=1"), "lease<td>fires in 59 min 57 s", "temper<td>calm", "Download the trace")
		assertEqual(t, getJSON[inspect.Detail](t, registry, "?instance=4&format=json").Hook,
			&machine.RunningHook{Kind: machine.ActionHook, Name: "act", Since: start.Add(3 * time.Second), IsSlow: true})
	})
}

func TestPageNumbersStepsFromZero(t *testing.T) {
	registry := inspect.NewRegistry(inspect.Config{RecentStepCount: 2})
	m := startProbe(t, registry, "", nil)
	assertContains(t, getBody(t, registry, "?instance=1"), `<td class="number">0<`, "(start)")
	for range 10 {
		requireNoError(t, m.FireAdd(t.Context(), 0))
	}
	summaryNumber := 11 - len(getJSON[inspect.Detail](t, registry, "?instance=1&format=json").Recent)
	assertContains(t, getBody(t, registry, "?instance=1"), `<td class="number">10<`, "steps 0 to "+strconv.Itoa(summaryNumber)+")")
}

func TestPagingOmitsNothingWhileInstancesEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry, machines := inspect.NewRegistry(inspect.Config{EndedInstanceCount: -1}), map[string]*probe.Machine{}
		for i := range 250 {
			machines[strconv.Itoa(i)] = startProbe(t, registry, strconv.Itoa(i), nil)
		}
		seenCount := 0
		for query := "?format=json&limit=17"; query != ""; {
			list := getJSON[inspect.List](t, registry, query)
			for _, entry := range list.Instances {
				assertEqual(t, entry.ID, strconv.Itoa(seenCount))
				machines[entry.ID].Stop()
				seenCount++
			}
			query = list.Next
		}
		assertEqual(t, []int{seenCount, len(listIDs(t, registry, ""))}, []int{250, 0})
	})
}

func TestEndedInstancesAreEvicted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := inspect.NewRegistry(inspect.Config{EndedInstanceCount: 2})
		_ = startProbe(t, registry, "failed", actHooks(func() { panic("fault") })).FireAdd(t.Context(), 1)
		for i := range 5 {
			time.Sleep(time.Second)
			startProbe(t, registry, strconv.Itoa(i), nil).Stop()
		}
		assertEqual(t, listIDs(t, registry, ""), []string{"4", "3", "failed"})
		assertEqual(t, getJSON[inspect.List](t, registry, "?format=json&status=live").FailedCounts, map[string]int{"probe": 1})
		assertContains(t, getBody(t, registry, ""), `href="?machine=probe&amp;status=failed">Instances of probe that failed: 1`)
		assertEqual(t, serveRequest(t, registry, http.MethodGet, "?instance=2").Code, http.StatusNotFound)
	})
}

func TestDroppedInstanceIsCollected(t *testing.T) {
	registry := inspect.NewRegistry(inspect.Config{})
	func() {
		var m *probe.Machine
		m = probe.New(actHooks(func() { m.State() }), probe.WithObserver(registry)) // a cycle, as in most hosts
		requireNoError(t, errors.Join(m.Start(t.Context()), m.FireAdd(t.Context(), 7)))
	}()
	getDetail := func() inspect.Detail { return getJSON[inspect.Detail](t, registry, "?instance=1&format=json") }
	for deadline := time.Now().Add(time.Minute); getDetail().EndTime.IsZero(); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the machine was not collected")
		}
	}
	detail := getDetail()
	assertEqual(t, []any{detail.Status, detail.State, detail.Vars[0], len(detail.Recent)}, []any{machine.StatusDropped, "idle", machine.Int("total", 7), 2})
}

func TestNoResponseHasSecrets(t *testing.T) {
	registry := inspect.NewRegistry(inspect.Config{})
	for _, hasFailed := range []bool{false, true} {
		m := startProbe(t, registry, "", actHooks(func() { panic(errors.New("secret")) }), probe.WithToken("secret"))
		requireNoError(t, m.FireKeep(t.Context(), "secret", time.Now(), errors.New("secret")))
		if hasFailed {
			assertContains(t, m.FireAdd(t.Context(), 1).Error(), "secret")
		}
	}
	for _, query := range []string{"?", "?instance=1", "?instance=2", "?instance=1&format=trace", "?instance=2&format=trace"} {
		if body := getBody(t, registry, query) + getBody(t, registry, query+"&format=json"); strings.Contains(body, "secret") {
			t.Errorf("the response to %s has a secret: %s", query, body)
		}
	}
	assertContains(t, getBody(t, registry, "?instance=2"), "panic in a hook", "failed: panic during the step")
}

func TestIDsStayText(t *testing.T) {
	const id = `</title><script>alert("1")</script>&instance=9#/../%zz`
	registry := inspect.NewRegistry(inspect.Config{})
	startProbe(t, registry, id, nil)
	startProbe(t, registry, id, nil)
	startProbe(t, registry, "invalid \xff", nil)
	filter := "limit=1&id=" + url.QueryEscape(id)
	assertEqual(t, listIDs(t, registry, filter), []string{id, id})
	assertEqual(t, listIDs(t, registry, "id=invalid"), []string{"invalid \uFFFD"})
	for _, query := range []string{"?" + filter, "?instance=1"} {
		body := getBody(t, registry, query)
		if assertContains(t, body, "&lt;script&gt;"); strings.Contains(body, "<script") {
			t.Errorf("the page %s has the ID as markup: %s", query, body)
		}
	}
}

func TestBadRequests(t *testing.T) {
	registry := inspect.NewRegistry(inspect.Config{})
	startProbe(t, registry, "", nil)
	for request, expected := range map[string]string{
		"POST ?instance=1":                     "405 this handler is read-only",
		"GET ?instance=2":                      "404 no instance has the key 2",
		"GET ?instance=worker":                 `400 parameter instance is "worker"`,
		"GET ?instance=1&format=xml":           `400 parameter format is "xml", expected html, json or trace`,
		"GET ?instance=1&format=trace&after=x": `400 parameter after is "x"`,
		"GET ?format=trace":                    `400 parameter format is "trace"`,
		"GET ?limit=1001":                      `400 parameter limit is "1001", expected an integer in 1..1000`,
		"GET ?after=0.1.2x":                    `400 parameter after is "0.1.2x"`,
		"GET ?status=stuck":                    `400 parameter status is "stuck", expected one of live, ended`,
		"GET ?slow=very":                       `400 parameter slow is "very"`,
		"GET ?id=%zz":                          "400 invalid URL escape",
	} {
		method, query, _ := strings.Cut(request, " ")
		response := serveRequest(t, registry, method, query)
		assertContains(t, strconv.Itoa(response.Code)+" "+response.Body.String(), expected)
	}
}

func TestRequestsWhileMachinesRun(t *testing.T) {
	registry, s := inspect.NewRegistry(inspect.Config{RecentStepCount: 3}), loadSpec(t, "probe")
	m := startProbe(t, registry, "", nil)
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer cancel()
	for range 2 {
		group.Go(func() {
			for ctx.Err() == nil {
				_, _, _ = m.FireAdd(ctx, 1), m.FireOpen(ctx), m.FireClose(ctx)
				other := probe.New(nil, probe.WithObserver(registry))
				_ = other.Start(ctx)
				other.Stop()
			}
		})
	}
	for range 10 {
		verifyTrace(t, s, getBody(t, registry, "?instance=1&format=trace"))
		assertEqual(t, getJSON[inspect.List](t, registry, "?format=json&limit=1").Instances[0].Status.HasEnded(), false)
	}
}

func TestRecordingDoesNotAllocate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, ctx := startProbe(t, inspect.NewRegistry(inspect.Config{}), "", nil), t.Context()
		fireEvents := func() {
			requireNoError(t, errors.Join(m.FireAdd(ctx, 0), m.FireBounce(ctx), m.FireOpen(ctx), m.FireClose(ctx)))
		}
		for range 64 {
			fireEvents()
		}
		assertEqual(t, testing.AllocsPerRun(200, fireEvents), 0)
	})
}
