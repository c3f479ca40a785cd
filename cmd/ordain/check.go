package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

type checkCommand struct {
	*searchLimits
	asJSON, strict bool
	saveDir        string
	savedNames     []string
	format         string
	printer        checkPrinter
	failedCount    int
}

func newCheckCommand() *cobra.Command {
	c := &checkCommand{}
	cmd := &cobra.Command{
		Use:   "check SPEC...",
		Short: "Prove a spec's properties, or show a shortest counterexample to each",
		Long: `Check explores every order of events and timers. Besides the properties, it
finds facts that nothing handles, dead ends, out-of-range values and
infinite loops. SPEC may be a system of several machines.
It exits 1 on any failure, and 2 if a search does not finish.

A pattern such as ./... finds the specs and systems in a directory tree.`,
		Example: `  ordain check agent.yaml
  ordain check --format github ./...
  ordain check --strict --json specs/*.yaml
  ordain check agent.yaml --save failures`,
		Args:              requireOperands("SPEC..."),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, paths []string) error {
			// `--save a.yaml b.yaml` must not pass with a.yaml unchecked.
			if info, err := os.Stat(c.saveDir); err == nil && !info.IsDir() {
				return newUsageError(cmd, fmt.Errorf("--save is %s, which is a file, expected a directory", c.saveDir))
			}
			if c.asJSON && cmd.Flags().Changed("format") && c.format != "json" {
				return newUsageError(cmd, fmt.Errorf("--json conflicts with --format %s", c.format))
			} else if c.asJSON {
				c.format = "json"
			}
			if c.printer = newCheckPrinter(cmd, c.format); c.printer == nil {
				return newUsageError(cmd, fmt.Errorf("--format is %q, expected one of %s", c.format, strings.Join(checkFormats, ", ")))
			}
			return c.checkOperands(cmd, paths)
		},
	}
	c.searchLimits = addSearchFlags(cmd)
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print one JSON object for each spec, as --format json does")
	cmd.Flags().StringVar(&c.format, "format", "text", "the output's `FORMAT`: "+strings.Join(checkFormats, ", "))
	registerFlagCompletions(cmd, "format", checkFormats...)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "fail on warnings and bounded verdicts too")
	cmd.Flags().BoolVar(&c.isUnreduced, "unreduced", false, "search a system without symmetry or partial-order reduction")
	cmd.Flags().StringVar(&c.saveDir, "save", "", "write each counterexample into `DIR`, as a trace for ordain sim")
	cobra.CheckErr(cmd.MarkFlagDirname("save"))
	return cmd
}

func (c *checkCommand) checkOperands(cmd *cobra.Command, operands []string) error {
	list, err := expandOperands(cmd.Context(), operands)
	for _, path := range list.ambiguousPaths {
		err = cmp.Or(err, c.printer.printAmbiguousFile(path))
	}
	if err != nil {
		return err
	}
	status := searchInParallel(cmd, list.operands,
		func(operand specOperand, gate *searchGate) checkResult { return c.checkFile(cmd, operand, gate) },
		func(operand specOperand, result checkResult) error { return c.printResult(cmd, operand.path, result) })
	if errors.Is(status, errInterrupted) {
		return status
	}
	if slices.ContainsFunc(operands, isPattern) {
		summary := fmt.Sprintf("%d passed, %d failed", len(list.operands)-c.failedCount, c.failedCount)
		if list.referencedCount > 0 {
			summary += fmt.Sprintf(", %d loaded only as a member of a system or an earlier version", list.referencedCount)
		}
		cmd.PrintErrln(summary)
	}
	return cmp.Or(c.printer.finishOutput(), status)
}

type checkResult struct {
	report *check.Report
	err    error
}

func (c *checkCommand) checkFile(cmd *cobra.Command, operand specOperand, gate *searchGate) checkResult {
	if operand.err != nil {
		return checkResult{err: operand.err}
	}
	s, system, err := spec.LoadSpecOrSystem(operand.path)
	if err != nil {
		return checkResult{err: err}
	}
	report, err := c.checkSpecOrSystem(cmd, gate, s, system)
	return checkResult{report, err}
}

func (c *checkCommand) printResult(cmd *cobra.Command, path string, result checkResult) error {
	if errors.Is(result.err, errInterrupted) {
		return result.err
	} else if result.err != nil {
		c.failedCount++
		return cmp.Or[error](c.printer.printError(path, result.err), statusBadInput)
	}
	report := result.report
	report.Strict = c.strict
	err := c.printer.printReport(report)
	if err == nil && c.saveDir != "" {
		err = c.saveCounterexamples(cmd, report)
	}
	if !report.HasPassed() {
		c.failedCount++
		return cmp.Or[error](err, statusFailure)
	}
	return err
}

func (c *checkCommand) saveCounterexamples(cmd *cobra.Command, report *check.Report) error {
	failures := report.Failures
	for _, upgrade := range report.ListUpgrades() {
		failures = slices.Concat(failures, upgrade.Failures)
	}
	for _, failure := range failures {
		if failure.Trace == nil {
			continue
		}
		var trace []byte
		for _, step := range failure.GetReplayableTrace() {
			trace = step.AppendLine(trace)
		}
		path := c.allocateTracePath(report.GetName(), failure)
		if err := os.MkdirAll(c.saveDir, 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, trace, 0o666); err != nil {
			return err
		}
		cmd.PrintErrln("saved", path)
	}
	return nil
}

// allocateTracePath returns a path named for the machine and property, and unique within this command.
func (c *checkCommand) allocateTracePath(machineName string, failure check.Failure) string {
	title := string(failure.Kind)
	if failure.Property != nil {
		title = failure.Property.Title
	}
	words := strings.FieldsFunc(strings.ToLower(machineName+" "+title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	stem := fmt.Sprintf("%.60s", strings.Join(words, "-"))
	name := stem
	for n := 2; slices.Contains(c.savedNames, name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	c.savedNames = append(c.savedNames, name)
	return filepath.Join(c.saveDir, name+".jsonl")
}
