// Ordain-instances lists and shows the stored instances of durable machines, and exports their traces.
// It only reads. It is apart from the ordain command so that only its users download the drivers.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/machine/durable"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := newRootCommand().ExecuteContext(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ordain-instances",
		Short: "Inspect the stored instances of durable machines",
		Long: `Lists and shows the stored instances of durable machines, and exports their traces.

STORE is one of:
  orders.db                          a SQLite file
  postgres://user@host/database      PostgreSQL; the PG* variables apply too
  temporal://host:7233/namespace     Temporal; its configuration file and TEMPORAL_* variables
                                     apply too, and ?prefix=P stands for temporal.WithPrefix`,
		Example: `  ordain-instances list orders.db --state awaiting-payment
  ordain-instances show orders.db order o-17
  ordain-instances trace orders.db order o-17 | ordain verify order.yaml -`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(newListCommand(), newShowCommand(), newTraceCommand())
	return root
}

// newStoreCommand returns a command whose first argument is a store. run receives the others.
func newStoreCommand(use, short string, minimumCount, maximumCount int, run func(cmd *cobra.Command, backend durable.Backend, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		if err := cobra.RangeArgs(minimumCount, maximumCount)(cmd, args); err != nil {
			return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		}
		backend, closeStore, err := openStore(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		defer closeStore()
		return run(cmd, backend, args[1:])
	}}
}

func newTraceCommand() *cobra.Command {
	var version string
	cmd := newStoreCommand("trace STORE MACHINE ID", "Write an instance's history, for `ordain verify` and `ordain view`", 3, 3,
		func(cmd *cobra.Command, backend durable.Backend, args []string) error {
			return wrapInstanceError(args, backend.WriteTrace(cmd.Context(), cmd.OutOrStdout(), args[0], args[1], version))
		})
	cmd.Flags().StringVar(&version, "version", "", "write the steps before an upgrade, under this `VERSION` of the spec")
	return cmd
}

func wrapInstanceError(args []string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %q: %w", args[0], args[1], err)
}
