package sim_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec/sim"
)

func TestLongTraceKeepsOrderAndLineNumbers(t *testing.T) {
	const lineCount = 12_000 // several reads and several full batches
	isComment, isInvalid := func(n int) bool { return n%7 == 0 }, func(n int) bool { return n%1000 == 1 }
	var text strings.Builder
	for n := 1; n <= lineCount; n++ {
		switch {
		case isComment(n):
			text.WriteString("# comment\n")
		case isInvalid(n):
			text.WriteString(`{"event":"e","with":{"n":[]}}` + "\n")
		default:
			fmt.Fprintf(&text, `{"event":"e","with":{"n":%d}}`+"\r\n", n)
		}
	}
	trace, steps := sim.NewTrace(iotest.HalfReader(strings.NewReader(text.String()))), map[int]machine.Step{}
	for n := 1; n <= lineCount; n++ {
		if isComment(n) {
			continue
		}
		step, err := trace.Next()
		if trace.GetLineNumber() != n || (err != nil) != isInvalid(n) {
			t.Fatalf("got line %d and the error %v, expected line %d", trace.GetLineNumber(), err, n)
		}
		if err == nil {
			_ = append(step.With, machine.Int("overwritten", 0)) // it must not reach the next line's fields
			steps[n] = step
		}
	}
	if _, err := trace.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v after the last line, expected EOF", err)
	}
	for n, step := range steps {
		if actual, expected := step.Input(), fmt.Sprint("e n=", n); actual != expected {
			t.Fatalf("line %d is %q, expected %q", n, actual, expected)
		}
	}
}

// The bubble fails the test if Next waits for more input, or if a goroutine outlives the abandoned trace.
func TestTraceReturnsLinesBeforeMoreInputArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lineCount = 1000
		reader, writer := io.Pipe()
		go func() { _, _ = io.WriteString(writer, strings.Repeat(`{"event":"e"}`+"\n", lineCount)+`{"ev`) }()
		trace := sim.NewTrace(reader)
		for range lineCount {
			if step, err := trace.Next(); err != nil || step.Event != "e" {
				t.Fatalf("got %v and the error %v, expected the event e", step, err)
			}
		}
	})
}
