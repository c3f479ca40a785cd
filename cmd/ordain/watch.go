package main

import (
	"github.com/spf13/cobra"
)

type watchFlags struct {
	logPath  string
	quiet    bool
	wrappers []string
}

func newWatchCommand() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "watch [flags] -- COMMAND [ARG...]",
		Short: "Run a program, and show its Bash scripts as they run",
		Long: `Watch runs any program with a hook in BASH_ENV, and shows each bash -c script
that it starts, segment by segment, on stderr. The program's streams and exit
status are unchanged. It needs Linux and Bash 5.`,
		Example: `  ordain watch -- make SHELL=bash
  ordain watch --log agent.log -- my-agent`,
		Args: requireOperands("COMMAND..."),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.runProgram(cmd, args) },
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&flags.logPath, "log", "", "write to `FILE` instead of stderr")
	cmd.Flags().BoolVarP(&flags.quiet, "quiet", "q", false, "omit the segments' output")
	cmd.Flags().StringArrayVar(&flags.wrappers, "wrapper", nil, "pass through scripts that match `PATTERN`, and track the shells they start; may be repeated")
	return cmd
}

func newHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hook",
		Short:              "The helper that a hooked shell starts",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return runHelper(args) },
	}
}
