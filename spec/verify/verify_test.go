package verify_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

// Some of the job's properties are false, so that a conforming run can violate them.
const jobSpec = `machine: job
vars: {code: {type: int, check: 0..1}}
events:
  ask:
  answer:
  use:
  quit:
  exit: {arrives: busy, with: {code: {type: int, check: 0..1}}}
actions: {touch: }
initial: idle
on:
  use: {do: touch}
  quit: done
states:
  idle: {on: {ask: busy}}
  busy: {on: {answer: idle, exit: {do: code = event.code}}}
  done: {final: true}
properties:
  answered: ask leads to answer
  asked first: ask before touch per answer
  no negative code: always code >= 0
`

var jobLines = map[string]string{
	"start":      `"params":{},"state":"idle"`,
	"restore":    `"params":{},"restored":true,"vars":{"code":5},"state":"busy"`,
	"ask":        `"event":"ask","state":"busy"`,
	"answer":     `"event":"answer","state":"idle"`,
	"use-idle":   `"event":"use","actions":["touch"],"state":"idle"`,
	"use-busy":   `"event":"use","actions":["touch"],"state":"busy"`,
	"quit":       `"event":"quit","state":"done"`,
	"exit-99":    `"event":"exit","with":{"code":99},"vars":{"code":99},"state":"busy"`,
	"exit-minus": `"event":"exit","with":{"code":-1},"state":"busy"`,
	"no-answer":  `"event":"answer","refused":true,"state":"idle"`,
	"no-exit":    `"event":"exit","refused":true,"state":"idle"`,
	"ended":      `"event":"exit","refused":true,"reason":"machine has ended","state":"done"`,
	"stopped":    `"event":"exit","refused":true,"reason":"machine stopped","state":"idle"`,
	"broken":     `"event":"ask","refused":true,"reason":"machine broken","state":"idle"`,
	"panic":      `"event":"ask","state":"busy","error":"panic during the step"`,
	"typo":       `"event":"aks","refused":true,"state":"done"`,
	"stateless":  `"event":"ask"`,
}

// buildJobTrace returns the jobLines entry for each of lineNames, which may end in @ID.
func buildJobTrace(lineNames string) string {
	var trace strings.Builder
	for field := range strings.FieldsSeq(lineNames) {
		name, id, _ := strings.Cut(field, "@")
		fmt.Fprintf(&trace, "{%s,\"id\":%q}\n", jobLines[name], id)
	}
	return trace.String()
}

func parseJobSpec(t testing.TB) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("job.yaml", []byte(jobSpec))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func formatVerifyResult(s *spec.Spec, r io.Reader) string {
	summary, err := verify.Trace(s, r)
	if failure, ok := errors.AsType[*verify.Failure](err); ok {
		return fmt.Sprintf("%s, %v", failure.Kind, err)
	} else if err != nil {
		return fmt.Sprintf("invalid, %v", err)
	}
	return fmt.Sprintf("ok, %d of %d %v", summary.Steps, summary.Instances, summary.Notes)
}

func TestTrace(t *testing.T) {
	const pending = "property \"answered\" is pending: `answer` has not occurred"
	manyTerminated := ""
	for i := range 3000 {
		manyTerminated += fmt.Sprintf(" start@%d quit@%[1]d", i)
	}
	for _, c := range []struct{ name, lineNames, tail, expected string }{
		{"complete run", "start ask use-busy answer quit", "", "ok, 5 of 1 []"},
		{"outside a check range", "start ask exit-99 answer", "", "ok, 4 of 1 []"},
		{"refused request", "start no-answer", "", "ok, 2 of 1 []"},
		{"interleaved", "start@a start@b ask@a no-answer@b answer@a", "", "ok, 5 of 2 []"},
		{"event for another instance", "start@a start@b ask@a answer@b", "", "mismatch, line 4: instance \"b\": `answer` was accepted"},
		{"stopped and failed", "start stopped broken stopped@other", "", "ok, 1 of 1 []"},

		{"property", "start use-idle", "", "property, line 2: property \"asked first\" fails: `touch` happens, with no `ask` before it " +
			"since the start or the last `answer`\n    job.yaml:20: ask before touch per answer\n    job.yaml:12: transition `use`"},
		{"always", "start ask exit-minus", "", `property, line 3: property "no negative code" fails`},
		{"pending in a final state", "start ask quit", "", "property, line 3: property \"answered\" fails: the machine ends in `done` with `answer` still pending"},
		{"error", "start panic", "", `step-failed, line 2: the step failed: "panic during the step"`},
		{"refused fact", "start no-exit", "", "fact-refused, line 2: the fact `exit code=0` was refused in `idle`"},

		{"pending", "start ask", "", "ok, 2 of 1 [" + pending + "]"},
		{"pending in one", "start@a ask@a", "", "ok, 2 of 1 [" + pending + ` in instance "a"]`},
		{"pending in many", "start@b ask@b start@a ask@a start@b ask@b", "", "ok, 6 of 3 [" + pending + ` in 3 instances, such as "a"]`},
		{"second start", "start ask start ask", "", "ok, 4 of 2 [" + pending + " in 2 instances]"},

		{"after termination", "start quit ended ended", "", "ok, 4 of 1 []"},
		{"after termination, after a new start", "start quit start ended ask answer", "", "ok, 6 of 2 []"},
		{"after termination, and accepted", "start quit ask", "", "mismatch, line 3: `ask` was accepted, but the spec refuses it in `done`"},
		{"after termination, in another state", "start quit no-exit", "", "mismatch, line 3: the state is `idle`"},
		{"after termination, and unknown", "start quit typo", "", "invalid, line 3: unknown event"},
		{"after termination, before the end", "start ended", "", "mismatch, line 2: the state is `done`"},
		{"after termination, and never started", "start quit ended@x", "", `invalid, line 3: no start line with the id "x"`},
		{"evicted", manyTerminated + " ended@0", "", "ok, 6001 of 3000 []"},
		{"evicted, not final", manyTerminated + " no-exit@0", "", "invalid, line 6001: no start line"},
		{"evicted, accepted", manyTerminated + " quit@0", "", `invalid, line 6001: no start line with the id "0" comes before this step, or its`},

		{"restored", "restore use-busy quit", "", "ok, 3 of 1 []"},
		{"restored, until a reset", "restore answer use-idle", "", `property, line 3: property "asked first"`},

		{"truncated", "start", `{"event":"a`, "ok, 1 of 1 [line 2: the last line is cut off, as by a crash]"},
		{"truncated, not last", "start", "{\"event\":\"a\n", "invalid, line 2: bad trace line"},
		{"mismatch, with no line break", "start", `{"event":"ask","state":"idle"}`, "mismatch, line 2"},
		{"only truncated", "", `{"par`, "invalid, the trace has no steps to verify: the last line is cut off"},
		{"empty", "", "\n", "invalid, the trace has no steps"},
		{"only skipped", "stopped", "", "invalid, the trace has no steps"},
		{"no start", "ask", "", "invalid, line 1: no start line comes before"},
		{"unknown event", "start typo", "", "invalid, line 2: unknown event or timer `aks`"},
		{"no state", "start stateless", "", "invalid, line 2: the step has no `state`"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if actual := formatVerifyResult(parseJobSpec(t), strings.NewReader(buildJobTrace(c.lineNames)+c.tail)); !strings.HasPrefix(actual, c.expected) {
				t.Errorf("actual   %s\nexpected %s", actual, c.expected)
			}
		})
	}
}

func TestReadErrorIsNotReportedAsTruncation(t *testing.T) {
	r := io.MultiReader(strings.NewReader(buildJobTrace("start")+`{"ev`), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := verify.Trace(parseJobSpec(t), r); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestFailureHasRecentStepsOfItsInstance(t *testing.T) {
	for lineNames, expected := range map[string]string{
		"start start@x ask@x use-idle":                  "(start) use",
		"start ask answer ask answer use-idle":          "(start) ask answer ask answer use",
		"start ask answer ask use-busy answer use-idle": "ask answer ask use answer use",
		"start@x ask@x answer@x quit@x start use-idle":  "(start) use",
	} {
		_, err := verify.Trace(parseJobSpec(t), strings.NewReader(buildJobTrace(lineNames)))
		failure, ok := errors.AsType[*verify.Failure](err)
		if !ok {
			t.Fatalf("%s: got %v", lineNames, err)
		}
		var inputs []string
		for _, step := range failure.Recent {
			inputs = append(inputs, step.Input())
		}
		if actual := strings.Join(inputs, " "); actual != expected || !strings.Contains(failure.FormatRecentSteps(), ">>touch<<") {
			t.Errorf("%s: expected %s, got\n%s", lineNames, expected, failure.FormatRecentSteps())
		}
	}
}

func TestFailureEscapesControlCharacters(t *testing.T) {
	_, err := verify.Trace(parseJobSpec(t), strings.NewReader(`{"params":{},"actions":["\u001b[2J"],"state":"idle"}`))
	failure, ok := errors.AsType[*verify.Failure](err)
	if !ok || strings.Contains(failure.Error()+failure.FormatRecentSteps(), "\x1b") {
		t.Errorf("got %q", err)
	}
}
