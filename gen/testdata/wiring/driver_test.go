package scratch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/gen/scratch/depot/porter"
	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

const (
	runsPerSystem = 40
	roundsPerRun  = 12
	// maxLineCount ends a run whose instances exchange messages forever.
	maxLineCount = 300
)

type generatedSystem interface {
	Start(context.Context) error
	Stop()
	Wait(context.Context) error
}

// randomHooks implements the unlinked hooks of every system.
type randomHooks struct {
	mu     sync.Mutex
	source *rand.Rand
}

func (h *randomHooks) drawIndex(count int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.source.IntN(count)
}

func (h *randomHooks) IsOK(context.Context) bool { return h.drawIndex(3) > 0 }

func (h *randomHooks) Carry(ctx context.Context, _ *porter.Parcel) (int, *porter.Parcel, error) {
	select {
	case <-time.After(time.Duration(h.drawIndex(3)) * time.Second):
	case <-ctx.Done():
	}
	if h.drawIndex(2) == 0 {
		return 0, nil, errors.New("carry failed")
	}
	return h.drawIndex(3), &porter.Parcel{}, nil
}

func (*randomHooks) DiscardCarry(context.Context, int, *porter.Parcel) {}

// runSystem verifies random runs of the wiring that newSystem constructs. A run may end with
// a failed step or a refused fact only if mayFail is set.
func runSystem[C any, S generatedSystem](t *testing.T, newSystem func(C) S, archive string, mayFail bool) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	model, err := spectest.ParseSystemArchive(archive)
	if err != nil {
		t.Fatal(err)
	}
	totalLineCount, failedRunCount := 0, 0
	for seed := range uint64(runsPerSystem) {
		synctest.Test(t, func(t *testing.T) {
			hooks := &randomHooks{source: rand.New(rand.NewPCG(seed, 0))}
			var (
				system    S
				trace     bytes.Buffer
				lineCount int
			)
			writer := machine.JSONLines(&trace)
			system = newSystem(buildConfig[C](hooks, machine.ObserverFunc(func(ctx context.Context, step machine.Step) {
				// The driver ignores `arrives`, and a refused environment event has no effect.
				if step.Refused && step.From == "" {
					return
				}
				writer.Observe(ctx, step)
				if lineCount++; lineCount == maxLineCount {
					system.Stop()
				}
			})))
			_ = system.Start(t.Context()) // Wait returns the same error
			fireRandomEvents(t.Context(), model, reflect.ValueOf(system), hooks)
			system.Stop()
			runErr := system.Wait(t.Context())
			hasFailed, isTruncated := runErr != nil && !errors.Is(runErr, machine.Stopped), lineCount >= maxLineCount

			summary, err := verify.SystemTrace(model, bytes.NewReader(trace.Bytes()))
			failure, _ := errors.AsType[*verify.Failure](err)
			switch {
			case mayFail && failure != nil && (failure.Kind == verify.FactRefused || failure.Kind == verify.StepFailed && (hasFailed || isTruncated)):
				failedRunCount++
				return
			case err == nil && hasFailed:
				err = errors.New("the system failed, but its trace passes")
			case err == nil && !isTruncated && slices.ContainsFunc(summary.Notes, func(note string) bool { return strings.Contains(note, "still queued") }):
				err = fmt.Errorf("the system is idle with an undelivered message: %q", summary.Notes)
			}
			if err != nil {
				t.Fatalf("seed %d: %v\nWait returned %v\n%s\n%s", seed, err, runErr, archive, &trace)
			}
			totalLineCount += summary.Steps
		})
	}
	t.Logf("passing lines: %d, runs with an expected failure: %d", totalLineCount, failedRunCount)
}

// buildConfig returns a generated Config that has hooks for every instance.
func buildConfig[C any](hooks *randomHooks, observer machine.Observer) (config C) {
	for field, value := range reflect.ValueOf(&config).Elem().Fields() {
		switch {
		case field.Name == "Observers":
			value.Set(reflect.ValueOf([]machine.Observer{observer}))
		case !strings.HasSuffix(field.Name, "Hooks"):
		case value.Kind() == reflect.Func:
			value.Set(reflect.MakeFunc(field.Type, func([]reflect.Value) []reflect.Value { return []reflect.Value{reflect.ValueOf(hooks)} }))
		default:
			value.Set(reflect.ValueOf(hooks))
		}
	}
	return config
}

// fireRandomEvents runs rounds of concurrent environment events, and returns once the system is idle.
func fireRandomEvents(ctx context.Context, model *spec.System, system reflect.Value, hooks *randomHooks) {
	var group sync.WaitGroup
	for range roundsPerRun {
		for range 1 + hooks.drawIndex(4) {
			group.Go(func() { fireRandomEvent(ctx, model.Instances[hooks.drawIndex(len(model.Instances))], system, hooks) })
		}
		// Whole seconds make timers and tasks race with the next round.
		time.Sleep(time.Duration(hooks.drawIndex(2)) * time.Second)
	}
	group.Wait()
	time.Sleep(time.Millisecond) // no timer is due at this time
	synctest.Wait()
}

func fireRandomEvent(ctx context.Context, instance *spec.Instance, system reflect.Value, hooks *randomHooks) {
	group := instance.Group
	events := slices.DeleteFunc(slices.Clone(group.Spec.Events), func(e *spec.Event) bool { return e.Internal || e.Task != nil || group.IsLinked(e) })
	var member []reflect.Value
	if group.HasCount {
		member = append(member, reflect.ValueOf(instance.Member))
	}
	receiver := system.MethodByName(capitalizeName(group.Name)).Call(member)[0]
	if receiver.IsNil() || len(events) == 0 {
		return
	}
	event := events[hooks.drawIndex(len(events))]
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for _, d := range event.Fields {
		if d.Type.Kind == spec.BoolKind {
			args = append(args, reflect.ValueOf(hooks.drawIndex(2) == 0))
		} else {
			args = append(args, reflect.ValueOf(hooks.drawIndex(3)))
		}
	}
	receiver.MethodByName([]string{"Fire", "Post"}[hooks.drawIndex(2)] + capitalizeName(event.Name)).Call(args)
}

func capitalizeName(name string) string { return strings.ToUpper(name[:1]) + name[1:] }
