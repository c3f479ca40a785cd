package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/gen"
)

// genFlags holds the flags of one gen command.
type genFlags struct {
	options            gen.Options
	outputDir          string
	checkOnly, noCheck bool
	limits             *searchLimits
}

func newGenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen SPEC...",
		Short: "Generate a Go machine from a spec",
		Long: `Gen checks the spec, as ordain check does, and if it passes writes
<machine>_gen.go beside it. It never replaces a file that it did not generate.

With --tests it also writes <machine>_gen_test.go, which tests the machine against
the spec. If that file exists, it is regenerated with or without the flag.

For a system it writes <system>_gen.go, which runs the instances and their links,
and each machine into a subdirectory with the machine's name.

A pattern such as ./... regenerates the code in a directory tree, each file with
the flags of its go:generate directive, or else those that it records.`,
		Example: `  ordain gen agent.yaml
  ordain gen agent.yaml --out internal/agent --engine switch
  ordain gen --prefix order.yaml payment.yaml
  ordain gen --check ./...
  //go:generate go tool ordain gen agent.yaml --tests`,
		Args:              requireOperands("SPEC..."),
		ValidArgsFunction: completeSpecs,
	}
	flags := addGenFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		found, err := findTargets(cmd, *flags, operands)
		if err != nil {
			return err
		}
		run := &genRun{cmd: cmd, checkOnly: flags.checkOnly, outputs: map[string]plannedOutput{}, writtenDirs: map[string]bool{}}
		return run.generateTargets(found.targets, found.generatedFiles)
	}
	return cmd
}

func addGenFlags(cmd *cobra.Command) *genFlags {
	f := &genFlags{}
	options := &f.options
	flags := cmd.Flags()
	flags.StringVar(&f.outputDir, "out", "", "write into `DIR` (default: beside the spec)")
	addPackageFlag(cmd, &options.Package)
	flags.StringVar((*string)(&options.Engine), "engine", "", "the `ENGINE`: stateless (the default without --core or --durable), or switch for hot loops")
	flags.BoolVar(&options.Core, "core", false, "also export the step function as the type Core, which needs no runtime")
	flags.BoolVar(&options.Durable, "durable", false, "also write the type Durable, for instances in SQLite, PostgreSQL or Temporal")
	flags.BoolVar(&options.Prefix, "prefix", false, "put the machine's name on every generated name, so that machines can share a package")
	flags.BoolVar(&options.Tests, "tests", false, "also write property tests of the machine")
	flags.BoolVar(&f.checkOnly, "check", false, "write nothing, and exit 1 with the reason if generated code is stale")
	flags.BoolVar(&f.noCheck, "no-check", false, "generate without proving the spec")
	f.limits = addSearchFlags(cmd)
	registerFlagCompletions(cmd, "engine", string(gen.Stateless), string(gen.Switch))
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return f
}

func addPackageFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "package", "", "the Go package's `NAME` (default: the directory's package, or the machine's name)")
	registerFlagCompletions(cmd, "package")
}

// getGoGeneratePackage returns $GOPACKAGE, unless `go generate` is running for a
// directory other than the one being written.
func getGoGeneratePackage(dir string) string {
	if os.Getenv("GOFILE") != "" {
		workingDir, _ := os.Stat(".")
		outputDir, _ := os.Stat(dir)
		if !os.SameFile(workingDir, outputDir) {
			return ""
		}
	}
	return strings.TrimSuffix(os.Getenv("GOPACKAGE"), "_test")
}
