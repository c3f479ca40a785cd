// Ordain turns a lifecycle spec into a typed Go state machine.
//
// Run `ordain --help` for its commands. It exits 0 on success, 1 if a spec, trace
// or generated file fails a check, and 2 on invalid input or usage.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func main() { os.Exit(executeCommandLine()) }

func executeCommandLine() int {
	err := newRootCommand().Execute()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, err)
	return int(statusBadInput)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ordain",
		Short: "Process lifecycles that are right by construction",
		Long: `Ordain proves the orderings of a lifecycle spec, and turns it into a typed Go
state machine.

It exits 0 on success, 1 if a spec, trace or generated file fails a check, and
2 on invalid input or usage.`,
		Example: `  ordain init worker            write a starter spec
  ordain sim worker.yaml        simulate it interactively
  ordain check worker.yaml      prove its properties
  ordain gen worker.yaml        write worker_gen.go
  ordain run -- my-agent        run a command, and leave no process behind`,
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newInitCommand(), newImportCommand(), newCheckCommand(), newDiffCommand(), newGenCommand(), newSimCommand(), newVerifyCommand(), newViewCommand(), newGraphCommand(), newSchemaCommand(), runCommand(), newShCommand(), newSplitCommand(), newWatchCommand(), newHookCommand())
	configureUsageErrors(root)
	return root
}

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
