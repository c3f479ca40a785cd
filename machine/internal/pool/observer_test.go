package pool_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/machine/internal/pool"
)

// A lifecycleLog has each start and end. It needs no mutex, since a system calls its observers one at a time.
type lifecycleLog []string

func (l *lifecycleLog) Observe(_ context.Context, step machine.Step) {
	if step.IsStart() {
		*l = append(*l, step.ID+" started")
	}
}

func (l *lifecycleLog) ObserveEnd(_ context.Context, end machine.End) {
	*l = append(*l, end.ID+" "+string(end.Status))
}

func TestObserversSeeEachMachineEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log lifecycleLog
		ctx, registry := t.Context(), inspect.NewRegistry(inspect.Config{})
		system := pool.New(pool.Config{Observers: []machine.Observer{machine.Observers{registry, &log}}})
		if err := errors.Join(system.Start(ctx), system.Manager().FireGrow(ctx), system.Manager().FireRemove(ctx, 0)); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		system.Stop()
		<-system.Done()
		expected := lifecycleLog{"manager started", "worker[0] started", "worker[0] finished", "manager stopped"}
		if !slices.Equal(log, expected) {
			t.Errorf("the observer saw %q, expected %q", log, expected)
		}
		response := httptest.NewRecorder()
		registry.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "/?format=json", nil))
		for _, entry := range []string{`"id":"manager","status":"stopped"`, `"id":"worker[0]","status":"finished"`} {
			if !strings.Contains(response.Body.String(), entry) {
				t.Errorf("the registry lists %s, expected it to contain %s", response.Body, entry)
			}
		}
	})
}

func TestObserversSeeStopBeforeStart(t *testing.T) {
	var log lifecycleLog
	system := pool.New(pool.Config{Observers: []machine.Observer{&log}})
	system.Stop()
	<-system.Done()
	if expected := (lifecycleLog{"manager stopped"}); !slices.Equal(log, expected) {
		t.Errorf("the observer saw %q, expected %q", log, expected)
	}
}
