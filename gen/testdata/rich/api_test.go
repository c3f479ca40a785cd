package courier

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"net/url"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
)

type key struct{}

// host posts `connected` for each dial, and records the values that traces omit.
type host struct {
	NopHooks
	m        *Machine
	received []any
}

func (h *host) Dial(ctx context.Context, home *url.URL, greeting string) {
	h.received = append(h.received, ctx.Value(key{}), home, greeting)
	h.m.PostConnected(ctx)
}

func (h *host) Write(ctx context.Context, _ int, _ bool, text string) {
	h.received = append(h.received, ctx.Value(key{}), text)
}

func (h *host) Report(_ context.Context, outcome Outcome, cause error) {
	h.received = append(h.received, outcome, cause)
}

func TestGoValuesReachHooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newContext := func(name string) context.Context { return context.WithValue(t.Context(), key{}, name) }
		home, h := &url.URL{Host: "depot"}, &host{}
		m := New(h, WithHome(home))
		h.m = m
		err := errors.Join(
			m.Start(newContext("start")),
			m.Wait(t.Context(), StateOnline),
			m.FireSend(newContext("send"), 1, GaitFast, "fragile"),
			m.FireClose(t.Context()),
			m.FireDropped(t.Context(), io.EOF),
		)
		if err != nil {
			t.Fatal(err)
		}
		<-m.Done()
		if expected := []any{"start", home, `say "hi"`, "send", "fragile", OutcomeLost, io.EOF}; !slices.Equal(h.received, expected) {
			t.Errorf("hooks got %v, expected %v", h.received, expected)
		}
		if m.Note() != "fragile" || m.LastError() != io.EOF || m.Err() != nil {
			t.Errorf("note %q, last error %v, Err %v", m.Note(), m.LastError(), m.Err())
		}
	})
}

func TestDefaults(t *testing.T) {
	m := New(nil)
	actual := []any{m.MaxTries(), m.Speed(), m.ReplyTimeout(), m.Note(), m.Balance()}
	if expected := []any{2, PaceFast, 90 * time.Second, "none", -2}; !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestParamsOutsideTheirTypes(t *testing.T) {
	for _, option := range []Option{WithMaxTries(0), WithMaxTries(6), WithSpeed(2)} {
		if err := New(nil, option).Start(t.Context()); !errors.Is(err, machine.OutOfRange) {
			t.Errorf("Start returned %v", err)
		}
	}
}

func TestText(t *testing.T) {
	type names struct {
		S State
		E Event
		P Pace
	}
	expected, expectedText := names{StateSending, EventDialTimeout, PaceFast}, `{"S":"sending","E":"dial-timeout","P":"fast"}`
	if text, err := json.Marshal(expected); string(text) != expectedText {
		t.Errorf("marshalled to %s, %v", text, err)
	}
	var actual names
	if err := json.Unmarshal([]byte(expectedText), &actual); actual != expected {
		t.Errorf("unmarshalled to %v, %v", actual, err)
	}
	if actual.S.UnmarshalText([]byte("asleep")) == nil {
		t.Error("an unknown state was read")
	}
}

func TestEventsDoNotAllocate(t *testing.T) {
	m, ctx := New(nil), t.Context()
	defer m.Stop()
	if err := errors.Join(m.Start(ctx), m.FireConnected(ctx)); err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(100, func() {
		// A guarded transition, a plain one and an ignored event.
		if m.FireSend(ctx, 1, GaitSlow, "") != nil || m.FirePing(ctx) != nil || m.FirePing(ctx) != nil {
			t.Fatal("an event was refused")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
