package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

func newVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify SPEC TRACE...",
		Short: "Verify a running program's traces against a spec",
		Long: `Verify replays JSON Lines traces on the spec; - is standard input. It exits 1 at
the first line that differs from the spec, violates a property, has an error,
or is a refused fact. Lines with different ids belong to
separate instances. SPEC may be a system, whose queues are then checked too.

A truncated last line, or a pending "leads to", is reported as a note.`,
		Example: `  ordain verify agent.yaml trace.jsonl
  gzip -dc trace.jsonl.gz | ordain verify agent.yaml -`,
		Args:              requireOperands("SPEC", "TRACE..."),
		ValidArgsFunction: completeSpecThenFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, system, err := spec.LoadSpecOrSystem(args[0])
			if err != nil {
				return err
			}
			verifyLines := func(trace io.Reader) (verify.Summary, error) {
				if system != nil {
					return verify.SystemTrace(system, trace)
				}
				return verify.Trace(s, trace)
			}
			return processFiles(cmd, args[1:], func(path string) error { return verifyFile(cmd, verifyLines, path) })
		},
	}
}

type traceVerifier func(trace io.Reader) (verify.Summary, error)

func verifyFile(cmd *cobra.Command, verifyLines traceVerifier, path string) error {
	out := cmd.OutOrStdout()
	err := readTrace(cmd, path, func(name string, trace io.Reader) error { return verifyTrace(out, verifyLines, name, trace) })
	if failure, ok := errors.AsType[*verify.Failure](err); ok {
		if _, err := fmt.Fprintf(out, "%v\n\n%s\n\n", err, failure.FormatRecentSteps()); err != nil {
			return err
		}
		return statusFailure
	}
	return err
}

func verifyTrace(out io.Writer, verifyLines traceVerifier, name string, trace io.Reader) error {
	summary, err := verifyLines(trace)
	if err != nil {
		return err
	}
	report := fmt.Sprintf("%s: ok, %s of %s\n", name, formatCount(summary.Steps, "step"), formatCount(summary.Instances, "instance"))
	for _, note := range summary.Notes {
		report += "    note: " + note + "\n"
	}
	_, err = io.WriteString(out, report)
	return err
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
