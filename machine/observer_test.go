package machine_test

import (
	"bytes"
	"context"
	"log"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// runEachStepKind passes an observer each kind of step. No "secret" may reach it.
func runEachStepKind(t *testing.T, observer machine.Observer) {
	t.Helper()
	f, ctx := newIdleFixture(t, probe.WithID("p1"), probe.WithToken("secret"), probe.WithObserver(observer)), t.Context()
	requireNoError(t, f.FireFeel(ctx, probe.MoodCross, true))
	requireNoError(t, f.FireKeep(ctx, "secret", leapDay, nil))
	f.PostClose(ctx)
	requireNoError(t, f.FireOpen(ctx))
	time.Sleep(1500 * time.Millisecond)
	synctest.Wait()
	f.onAct = func(context.Context, int) { panic("secret") }
	f.PostAdd(ctx, 2)
	synctest.Wait()
}

// captureDefaultLog collects what slog.Default logs during the test.
func captureDefaultLog(t *testing.T) *bytes.Buffer {
	var out bytes.Buffer
	logger, writer, flags := slog.Default(), log.Writer(), log.Flags()
	t.Cleanup(func() {
		slog.SetDefault(logger)
		log.SetOutput(writer)
		log.SetFlags(flags)
	})
	slog.SetDefault(newTextLogger(&out))
	return &out
}

func TestJSONLines(t *testing.T) {
	runSynctest(t, "writes a step a line", func(t *testing.T) {
		var out bytes.Buffer
		runEachStepKind(t, machine.JSONLines(&out))
		assertEqual(t, "\n"+out.String(), `
{"params":{"limit":3},"actions":["greet"],"state":"idle","time":"2000-01-01T00:00:00Z","id":"p1"}
{"event":"feel","with":{"as":"cross","hurry":true},"actions":[],"vars":{"temper":"cross","hurried":true},"state":"idle","time":"2000-01-01T00:00:00Z","id":"p1"}
{"event":"keep","actions":[],"state":"idle","time":"2000-01-01T00:00:00Z","id":"p1"}
{"event":"close","refused":true,"reason":"no handler","actions":[],"state":"idle","time":"2000-01-01T00:00:00Z","id":"p1"}
{"event":"open","actions":[],"state":"busy","time":"2000-01-01T00:00:00Z","id":"p1"}
{"event":"doze","actions":[],"state":"paused","time":"2000-01-01T00:00:01Z","id":"p1"}
{"event":"add","with":{"n":2},"actions":["act"],"args":[{"n":2}],"vars":{"total":2},"state":"paused","error":"panic during the step","time":"2000-01-01T00:00:01.5Z","id":"p1"}
`)
	})

	runSynctest(t, "is shared by instances", func(t *testing.T) {
		var out bytes.Buffer
		trace := machine.JSONLines(&out)
		expected, actual := map[string]int{}, map[string]int{}
		var group sync.WaitGroup
		for i := range 8 {
			m := probe.New(nil, probe.WithID(strconv.Itoa(i)), probe.WithObserver(trace))
			expected[strconv.Itoa(i)] = 51
			group.Go(func() {
				for range 50 {
					m.PostAdd(t.Context(), 1)
				}
				assertErrorIs(t, m.Start(t.Context()), nil)
			})
		}
		group.Wait()
		synctest.Wait()
		for _, step := range decodeTrace(t, out.Bytes()) {
			actual[step.ID]++
		}
		assertEqual(t, actual, expected)
	})

	runSynctest(t, "ends at a failed write, and logs it", func(t *testing.T) {
		logged, writes := captureDefaultLog(t), 0
		trace := machine.JSONLines(writerFunc(func([]byte) (int, error) {
			writes++
			return 0, errInjected
		}))
		runEachStepKind(t, trace)
		assertErrorIs(t, trace.Err(), errInjected)
		assertEqual(t, writes, 1)
		assertEqual(t, logged.String(), `level=ERROR msg="trace ended: write failed" error=injected`+"\n")
	})
}

func TestSlog(t *testing.T) {
	const expected = `
level=INFO msg=started machine=probe id=p1 params.limit=3 actions=[greet] state=idle
level=INFO msg=step machine=probe id=p1 event=feel with.as=cross with.hurry=true vars.temper=cross vars.hurried=true state=idle
level=INFO msg=step machine=probe id=p1 event=keep state=idle
level=WARN msg="event refused" machine=probe id=p1 event=close reason="no handler" state=idle
level=INFO msg=step machine=probe id=p1 event=open previous_state=idle state=busy
level=INFO msg=step machine=probe id=p1 event=doze previous_state=busy state=paused
level=ERROR msg="step failed" machine=probe id=p1 event=add with.n=2 actions="[act(n=2)]" vars.total=2 state=paused error="panic during the step"
level=INFO msg=ended machine=probe id=p1 state=paused status=failed
`
	runSynctest(t, "logs each step", func(t *testing.T) {
		var out bytes.Buffer
		runEachStepKind(t, machine.Slog(newTextLogger(&out)))
		assertEqual(t, "\n"+out.String(), expected)
	})

	runSynctest(t, "takes nil for the default logger", func(t *testing.T) {
		out := captureDefaultLog(t)
		runEachStepKind(t, machine.Slog(nil))
		assertEqual(t, "\n"+out.String(), expected)
	})
}
