package main

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

func newDiffCommand() *cobra.Command {
	var (
		asJSON, strict bool
		limits         *searchLimits
	)
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "List the changes between two versions of a spec, and prove the upgrade",
		Long: `Diff lists what changed from OLD to NEW, and proves that stored instances can be
upgraded: it takes every run of OLD, restores it under NEW at every stable state,
and checks what follows. It exits 1, with a shortest counterexample, if an instance
cannot be loaded or a check of NEW fails at or after the upgrade.

To have check and gen include this proof, list OLD under upgrades-from in NEW.`,
		Example: `  ordain diff v1/order.yaml order.yaml
  ordain diff --json v1/order.yaml order.yaml`,
		Args:              requireOperands("OLD", "NEW"),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			from, fromErr := spec.Load(args[0])
			to, toErr := spec.Load(args[1])
			if err := errors.Join(fromErr, toErr); err != nil {
				return err
			}
			report, err := limits.runCheck(cmd, to.Name, to.Pos, specLimitAdvice, func(ctx context.Context, options check.Options) (*check.Report, error) {
				return check.Upgrade(ctx, from, to, options)
			})
			if err != nil {
				return err
			}
			report.Strict = strict
			if err := printDiff(cmd.OutOrStdout(), report, asJSON); err != nil || report.HasPassed() {
				return err
			}
			return statusFailure
		},
	}
	limits = addSearchFlags(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on bounded verdicts too")
	return cmd
}

func printDiff(out io.Writer, report *check.Report, asJSON bool) error {
	if asJSON {
		return json.MarshalEncode(jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true)), report)
	}
	var text strings.Builder
	for _, s := range []*spec.Spec{report.From, report.Spec} {
		fmt.Fprintf(&text, "%s: version %s\n", s.Pos.File, s.ComputeVersion())
	}
	for _, change := range report.Changes {
		fmt.Fprintf(&text, "  %-9s %s\n", change.Kind, change)
	}
	if len(report.Changes) == 0 {
		text.WriteString("  no changes\n")
	}
	_, err := fmt.Fprintf(out, "%s\n%s\n", &text, report)
	return err
}
