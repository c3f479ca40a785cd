package machine_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/internal/probe"
)

// newBlockedTrace returns a trace whose writes to output block until unblock is called.
func newBlockedTrace() (trace *machine.TraceWriter, output *bytes.Buffer, unblock func()) {
	output, unblocked := &bytes.Buffer{}, make(chan struct{})
	return machine.JSONLines(writerFunc(func(line []byte) (int, error) {
		<-unblocked
		return output.Write(line)
	})), output, func() { close(unblocked) }
}

func TestBlockedTraceWriter(t *testing.T) {
	runSynctest(t, "delays one step, and loses no line", func(t *testing.T) {
		logged, ctx, start := captureDefaultLog(t), t.Context(), time.Now()
		trace, output, unblock := newBlockedTrace()
		for _, id := range []string{"first", "second"} {
			m := probe.New(nil, probe.WithID(id), probe.WithObserver(trace))
			requireNoError(t, errors.Join(m.Start(ctx), m.FireAdd(ctx, 1), m.FireFinish(ctx)))
		}
		assertEqual(t, time.Since(start), time.Second)

		timeoutCtx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		assertErrorIs(t, trace.Flush(timeoutCtx), context.DeadlineExceeded)
		unblock()
		requireNoError(t, trace.Flush(ctx))
		var inputs []string
		for _, step := range decodeTrace(t, output.Bytes()) {
			inputs = append(inputs, step.ID+" "+step.Event)
		}
		assertEqual(t, inputs, []string{"first ", "first add", "first finish", "second ", "second add", "second finish"})
		synctest.Wait()
		assertEqual(t, strings.Count(logged.String(), "trace writer is stalled"), 1)

		// Steps wait for their lines again.
		requireNoError(t, probe.New(nil, probe.WithObserver(trace)).Start(ctx))
		assertEqual(t, len(decodeTrace(t, output.Bytes())), 7)
	})

	runSynctest(t, "ends the trace at the buffer limit, with no gap", func(t *testing.T) {
		captureDefaultLog(t)
		trace, output, unblock := newBlockedTrace()
		step, lineCount := machine.Step{ID: strings.Repeat("x", 8<<20)}, 0
		for trace.Observe(t.Context(), step); trace.Err() == nil; trace.Observe(t.Context(), step) {
			lineCount++
		}
		unblock()
		assertContains(t, trace.Flush(t.Context()).Error(), "more than 64 MiB behind")
		assertEqual(t, []int{lineCount, bytes.Count(output.Bytes(), []byte("\n"))}, []int{8, 8})
	})
}

func TestTraceWriterPanicEndsOnlyTheTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		captureDefaultLog(t)
		trace := machine.JSONLines(writerFunc(func([]byte) (int, error) { panic(errInjected) }))
		requireNoError(t, newIdleFixture(t, probe.WithObserver(trace)).FireOpen(t.Context()))
		assertContains(t, trace.Err().Error(), "the writer panicked: injected")
	})
}

func TestTraceFileHasEachLineWhenFireReturns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.jsonl")
	file, err := os.Create(path)
	requireNoError(t, err)
	defer file.Close()
	m := probe.New(nil, probe.WithObserver(machine.JSONLines(file)))
	requireNoError(t, errors.Join(m.Start(t.Context()), m.FireFinish(t.Context())))
	written, err := os.ReadFile(path)
	requireNoError(t, err)
	assertEqual(t, len(decodeTrace(t, written)), 2)
}
