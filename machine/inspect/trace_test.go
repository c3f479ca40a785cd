package inspect_test

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/inspect"
	"github.com/ordain-go/ordain/machine/internal/client"
	"github.com/ordain-go/ordain/machine/internal/probe"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

func loadSpec(t *testing.T, name string) *spec.Spec {
	t.Helper()
	s, err := spec.Load("../internal/" + name + "/" + name + ".yaml")
	requireNoError(t, err)
	return s
}

func verifyTrace(t *testing.T, s *spec.Spec, trace string) {
	t.Helper()
	if _, err := verify.Trace(s, strings.NewReader(trace)); err != nil {
		t.Fatalf("%v\n%s", err, trace)
	}
}

// clientHooks answers at random, and takes up to eight seconds to dial.
type clientHooks struct {
	client.NopHooks
	random *rand.Rand
}

func (h clientHooks) IsAllowed(context.Context, int) bool { return h.random.IntN(3) > 0 }

func (clientHooks) Dial(ctx context.Context, _ string) (io.Closer, error) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Duration(time.Now().Unix()%8)*time.Second + time.Millisecond):
	}
	return nil, ctx.Err()
}

// Each starter returns the inputs of a new machine.
var starters = map[string]func(*testing.T, *rand.Rand, machine.Observer) []func(context.Context){
	"probe": func(t *testing.T, random *rand.Rand, observer machine.Observer) []func(context.Context) {
		m := startProbe(t, observer, "p1", nil, probe.WithLimit(5))
		return []func(context.Context){
			m.PostOpen, m.PostTouch, m.PostPause, m.PostClose, m.PostBounce,
			func(ctx context.Context) { m.PostAdd(ctx, []int{math.MinInt, 0, 1, 1 << 20}[random.IntN(4)]) },
			func(ctx context.Context) { m.PostFeel(ctx, probe.Mood(random.IntN(2)), random.IntN(2) == 0) },
			func(ctx context.Context) { m.PostKeep(ctx, "text", time.Now(), nil) },
		}
	},
	"client": func(t *testing.T, random *rand.Rand, observer machine.Observer) []func(context.Context) {
		m := client.New(clientHooks{random: random}, client.WithObserver(observer), client.WithLogger(discardLogger))
		requireNoError(t, m.Start(t.Context()))
		t.Cleanup(m.Stop)
		return []func(context.Context){
			m.PostConnect, m.PostRedial, m.PostAcknowledge, m.PostSuspend, m.PostResume,
			func(ctx context.Context) { m.PostSend(ctx, random.IntN(1000)) },
		}
	},
}

// After every input, the download must verify, and have the lines that a full trace ends with.
func TestTraceMatchesFullTrace(t *testing.T) {
	const recentStepCount = 3
	for name, start := range starters {
		s := loadSpec(t, name)
		for seed := range uint64(3) {
			synctest.Test(t, func(t *testing.T) {
				var full strings.Builder
				registry, random := inspect.NewRegistry(inspect.Config{RecentStepCount: recentStepCount}), rand.New(rand.NewPCG(seed, 0))
				inputs := start(t, random, machine.Observers{registry, machine.JSONLines(&full)})
				for range 80 {
					inputs[random.IntN(len(inputs))](t.Context())
					synctest.Wait()
					time.Sleep(time.Duration(random.IntN(2500)) * time.Millisecond)
					synctest.Wait()
					trace := getBody(t, registry, "?instance=1&format=trace")
					verifyTrace(t, s, trace)
					if trace == full.String() {
						continue
					}
					first, rest, _ := strings.Cut(trace, "\n")
					if count := strings.Count(rest, "\n"); count < recentStepCount || count > 2*recentStepCount || !strings.HasSuffix(full.String(), "\n"+rest) {
						t.Fatalf("%s, seed %d: the download is\n%sexpected the end of\n%s", name, seed, trace, full.String())
					}
					assertContains(t, first, `"restored":true`)
				}
			})
		}
	}
}

func TestTraceHasRestoreRefusalAndFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, registry := t.Context(), inspect.NewRegistry(inspect.Config{})
		original := startProbe(t, nil, "", nil)
		_, _ = original.FireOpen(ctx), original.FireRaise(ctx)
		snapshot, err := original.Snapshot()
		requireNoError(t, err)

		var full strings.Builder
		m := probe.New(nil, probe.WithObserver(registry), probe.WithObserver(machine.JSONLines(&full)))
		requireNoError(t, m.Restore(ctx, snapshot))
		_, _ = m.FireFeel(ctx, 7, true), m.FireRaise(ctx)
		expected := full.String()
		assertContains(t, expected, `"armed":["lease","doze"]`, `"reason":"value out of range"`, `"error":"level = 2 is outside 0..1"`)
		_ = m.FireClose(ctx) // nothing after the end displaces the steps that led to it
		assertEqual(t, getBody(t, registry, "?instance=1&format=trace"), expected)
	})
}

func TestFollowingTrace(t *testing.T) {
	registry := inspect.NewRegistry(inspect.Config{RecentStepCount: 2})
	m, followed, after := startProbe(t, registry, "p1", nil), "", "0"
	for _, poll := range []struct {
		eventCount, lineCount int
		hasStart              bool
	}{{0, 1, true}, {0, 0, false}, {2, 2, false}, {3, 3, false}, {20, 5, true}, {1, 1, false}} {
		for range poll.eventCount {
			requireNoError(t, m.FireAdd(t.Context(), 1))
		}
		response := serveRequest(t, registry, http.MethodGet, "?instance=1&format=trace&after="+after)
		body := response.Body.String()
		followed, after = followed+body, response.Header().Get(inspect.StepsHeader)
		assertEqual(t, []any{strings.Count(body, "\n"), strings.Contains(body, `"params"`), after, response.Header().Get(inspect.StatusHeader)},
			[]any{poll.lineCount, poll.hasStart, strconv.Itoa(m.Total() + 1), "running"})
	}
	verifyTrace(t, loadSpec(t, "probe"), followed)
}
