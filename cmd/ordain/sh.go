package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ordain-go/ordain/internal/bashargs"
)

type shFlags struct {
	reportPath             string
	appendsReport, summary bool
}

func newShCommand() *cobra.Command {
	var flags shFlags
	cmd := &cobra.Command{
		Use:   "sh [flags] [BASH OPTION...] [-c SCRIPT [NAME] | FILE] [ARG...]",
		Short: "Run a Bash script, and report on each of its commands",
		Long: `Sh replaces bash, and takes the same arguments. Stdin, stdout, stderr and the
exit status are those of Bash. A script that cannot be tracked safely runs
untracked, and the report says why.`,
		Example: `  ordain sh --summary -c 'cd x && make; make test'
  ordain sh --report run.jsonl -eo pipefail build.sh argument
  make SHELL="ordain sh --append --report $PWD/run.jsonl"`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			ownArgs, bashArgs := partitionArguments(cmd.Flags(), args)
			if err := cmd.Flags().Parse(ownArgs); err != nil {
				return newFlagError(cmd, err)
			}
			if cmd.Flags().Changed("help") || slices.Equal(args, []string{"-h"}) {
				return pflag.ErrHelp
			}
			if flags.appendsReport && flags.reportPath == "" {
				return newUsageError(cmd, errors.New("--append requires --report"))
			}
			if err := checkOutputFile(cmd, "report", findScriptOperand(bashArgs)); err != nil {
				return err
			}
			return flags.runBash(cmd, bashArgs)
		},
	}
	cmd.Flags().StringVar(&flags.reportPath, "report", "", "write the messages to `FILE`, as JSON Lines")
	cmd.Flags().BoolVar(&flags.appendsReport, "append", false, "append the whole report to FILE at the end, so that shells can share one")
	cmd.Flags().BoolVar(&flags.summary, "summary", false, "print a table of the segments to stderr at the end")
	return cmd
}

// partitionArguments separates our flags from Bash's options, with which they may be
// interleaved. Everything from the first operand on is for Bash.
func partitionArguments(flags *pflag.FlagSet, args []string) (ownArgs, bashArgs []string) {
	for {
		option, rest := bashargs.CutOption(args)
		if len(option) == 0 {
			return ownArgs, append(bashArgs, rest...)
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(option[0], "-"), "=")
		flag := flags.Lookup(name)
		if flag == nil {
			bashArgs, args = append(bashArgs, option...), rest
			continue
		}
		length := 1
		if flag.NoOptDefVal == "" && !hasValue {
			length = min(2, len(args))
		}
		ownArgs, args = append(ownArgs, args[:length]...), args[length:]
	}
}

// findScriptOperand returns Bash's first operand, which is the script or its file's name, or else "".
func findScriptOperand(args []string) string {
	option, rest := bashargs.CutOption(args)
	switch {
	case len(option) > 0:
		return findScriptOperand(rest)
	case len(rest) > 1 && bashargs.IsTerminator(rest[0]):
		return rest[1]
	case len(rest) > 0:
		return rest[0]
	}
	return ""
}
