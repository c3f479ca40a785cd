package executor_test

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/executor/telemetry"
	"pgregory.net/rapid"
)

func TestDispatchRunsPoolBeforeHeldOutCalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		isHeldOut, concurrency := rapid.SliceOfN(rapid.Bool(), 0, 30).Draw(t, "isHeldOut"), rapid.IntRange(-1, 8).Draw(t, "concurrency")
		rapid.SyncTest(t, func(t *rapid.T) {
			start, actual, expected := time.Now(), make([]time.Duration, len(isHeldOut)), make([]time.Duration, len(isHeldOut))
			executor.DispatchToolCalls(isHeldOut, concurrency, func(h bool) bool { return h }, func(i int, _ bool) {
				time.Sleep(time.Second)
				actual[i] += time.Since(start)
			})
			pooled, end := 0, time.Duration(0)
			for i := range isHeldOut {
				if !isHeldOut[i] {
					end = time.Duration(pooled/max(concurrency, 1)+1) * time.Second
					expected[i], pooled = end, pooled+1
				}
			}
			for i := range isHeldOut {
				if isHeldOut[i] {
					end += time.Second
					expected[i] = end
				}
			}
			assertEqual(t, "finish times", actual, expected)
		})
	})
}

func TestDispatchDrainsPoolBeforePanicOrGoexit(t *testing.T) {
	for expected, exit := range map[string]func(){"boom": func() { panic("boom") }, "<nil>": runtime.Goexit} {
		synctest.Test(t, func(t *testing.T) {
			var runCount atomic.Int64
			outcome := make(chan string)
			go func() {
				defer func() { outcome <- fmt.Sprint(runCount.Load(), " ", recover()) }()
				executor.DispatchToolCalls(make([]int, 9), 3, nil, func(int, int) { time.Sleep(time.Second); runCount.Add(1); exit() })
			}()
			assertEqual(t, "run count and panic value", <-outcome, "9 "+expected)
		})
	}
}

func TestResourceLabelsComeFromTheEnvironment(t *testing.T) {
	for _, name := range []string{"K_SERVICE", "CLOUD_RUN_JOB", "ORDAIN_PRODUCT", "ORDAIN_TEAM"} {
		t.Setenv(name, "")
	}
	assertEqual(t, "the labels", executor.DefaultResourceLabels(nil), map[string]string{"service_name": "unknown", "product": "unknown", "team": "unknown"})
	t.Setenv("CLOUD_RUN_JOB", "job")
	t.Setenv("ORDAIN_PRODUCT", "p")
	t.Setenv("ORDAIN_TEAM", "t")
	assertEqual(t, "the labels", executor.DefaultResourceLabels(nil), map[string]string{"service_name": "job", "product": "p", "team": "t"})
	t.Setenv("K_SERVICE", "service")
	assertEqual(t, "the labels", executor.DefaultResourceLabels(map[string]string{"team": "mine", "x": "y"}),
		map[string]string{"service_name": "service", "product": "p", "team": "mine", "x": "y"})
}

func TestRouting(t *testing.T) {
	tools := map[string]int{"read": 0}
	assertEqual(t, "a shadowed submit tool", executor.SubmitPredicate(tools, "read", true)("read"), false)
	assertEqual(t, "no submit tool", executor.SubmitPredicate(tools, "done", false)("done"), false)
	_, isSuspend, heldOut, err := executor.HeldOutPartition(tools, "done", true, "read", false)
	requireNoError(t, err)
	assertEqual(t, "predicate results", []bool{isSuspend("read"), heldOut("read"), heldOut("done")}, []bool{false, false, true})
}

func TestFailTurnUnlessSuspended(t *testing.T) {
	_, trace := telemetry.StartTrace[string](t.Context(), "", telemetry.Options{})
	for err, expected := range map[error]bool{nil: false, fmt.Errorf("wrapped: %w", &executor.Suspension{}): false, errModel: true} {
		turn := trace.BeginTurn(0, "provider", "model")
		executor.FailTurnUnlessSuspended(turn, err)
		assertEqual(t, fmt.Sprint("failed after ", err), turn.Failed(), expected)
	}
}

func TestGateSubmissionCommitsOnlyValidResponse(t *testing.T) {
	for name, test := range map[string]struct {
		unparsed, cancels bool
		findings          []executor.Finding
		err               error
	}{"unparsed": {unparsed: true}, "cancelled": {cancels: true}, "rejected": {findings: []executor.Finding{{}}}, "failed": {err: errValidator}} {
		ctx, cancel := context.WithCancel(t.Context())
		validator := func(context.Context, int) ([]executor.Finding, error) {
			if test.cancels {
				cancel()
			}
			return test.findings, test.err
		}
		var result int
		_, committed, err := executor.GateSubmission(ctx, executor.SubmitOutcome[int]{Accepted: !test.unparsed, Response: 7},
			nil, "id", "done", nil, []executor.Validator[int]{validator}, nil, "done", &result)
		if cancel(); committed || result != 0 || (err != nil) != (test.cancels || test.err != nil) {
			t.Errorf("%s: got %t, %d, %v", name, committed, result, err)
		}
	}
}
