package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

func newSimCommand() *cobra.Command {
	var (
		params []string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "sim SPEC",
		Short: "Simulate a spec, interactively or from a script",
		Long: `Sim reads one step a line from standard input and prints the trace. A step is
an event with its fields, a timer's name, a task's outcome, or a line of a JSON
trace. GUARD=true after any of them answers a guard, which is otherwise false.
At a terminal it shows what can be sent next.

For a system, a step begins with its instance, and a message may end with
"from SENDER", "lost", "duplicated" or "overtakes N". "to MEMBER" chooses the
receiver of a route "any". A param is set as INSTANCE.NAME=VALUE.

A refused event is a line of the trace, not an error. A step that assigns an
out-of-range value, or never reaches a stable state, exits 1.`,
		Example: `  ordain sim agent.yaml
  printf 'spawned\nexit code=1\ndrain-timeout\n' | ordain sim agent.yaml --param max-restarts=1
  ordain sim agent.yaml --json < trace.jsonl`,
		Args:              requireOperands("SPEC"),
		ValidArgsFunction: completeSpec,
		RunE: func(cmd *cobra.Command, args []string) error {
			machineSpec, system, err := spec.LoadSpecOrSystem(args[0])
			if err != nil {
				return err
			}
			printer := tracePrinter{bufio.NewWriter(cmd.OutOrStdout()), asJSON}
			var s simulator
			if system != nil {
				s, err = newSystemSimulation(system, params, printer)
			} else {
				s, err = newSimulation(machineSpec, params, printer)
			}
			if err != nil {
				return fmt.Errorf("--param: %w", err)
			}
			input, isInteractive := cmd.InOrStdin(), isTerminal(os.Stdin)
			if isInteractive {
				// The decoder waits for three bytes to find a byte order mark, and a typed line may have two.
				input = io.MultiReader(strings.NewReader("\ufeff"), input)
			}
			script := sim.NewScript(flushingReader{input, printer.out})
			script.Spec, script.System = machineSpec, system
			if isInteractive {
				err = runInteractive(s, script, cmd.PrintErrf, printer)
			} else {
				err = s.runScript(script)
			}
			if err := printer.out.Flush(); err != nil {
				return err
			}
			if errors.Is(err, errStepFailed) {
				cmd.PrintErrln(err)
				return statusFailure
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&params, "param", nil, "set a param, as `NAME=VALUE`; may be repeated")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the trace as JSON Lines")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("param", completeParam))
	return cmd
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A flushingReader flushes out before each read, which may block.
type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}
