package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/gen"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

//go:embed starter.yaml
var starterSpec []byte

func newInitCommand() *cobra.Command {
	var (
		from, adapter, dir string
		options            gen.Options
	)
	cmd := &cobra.Command{
		Use:   "init {NAME | --adapter SPEC}",
		Short: "Write a starter spec, or a test adapter for existing code",
		Long: `Init writes NAME.yaml and generate.go in the current directory, and prints the
next steps. For editors it adds ` + schemaFile + `, unless that exists.
It overwrites no file. Each machine needs a separate Go package.

With --adapter, it instead writes MACHINE_adapter_test.go: a commented
machinetest adapter to fill in, which tests hand-written code against SPEC.`,
		Example: `  ordain init worker
  ordain init server --from agent --out internal/server
  ordain init --adapter pool/pool.yaml --out pool`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("adapter") {
				return requireOperands()(cmd, args)
			}
			return requireOperands("NAME")(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(dir)
			if cmd.Flags().Changed("adapter") {
				return writeAdapter(cmd, adapter, dir, options.Package)
			}
			files, err := buildStarterFiles(args[0], from, dir, options)
			if err != nil {
				return err
			}
			schema := gen.File{Path: filepath.Join(dir, schemaFile), Source: []byte(spec.JSONSchema())}
			_, err = os.Lstat(schema.Path)
			hadSchema := err == nil
			if !hadSchema {
				files = append(files, schema)
			}
			if err := createFiles(dir, files); err != nil {
				return err
			}
			if hadSchema && !isUpToDate(schema) {
				cmd.PrintErrf("Kept %s, which is not this version's schema. To refresh it, save the output of `ordain schema` there.\n", schema.Path)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. %s\n", formatPaths(files), formatNextSteps(dir))
			return err
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "start from a shipped `SPEC`: "+strings.Join(listShippedSpecs(), ", "))
	cmd.Flags().StringVar(&adapter, "adapter", "", "write a test adapter for the existing `SPEC`")
	cmd.MarkFlagsMutuallyExclusive("adapter", "from")
	cmd.Flags().StringVar(&dir, "out", ".", "write into `DIR`")
	addPackageFlag(cmd, &options.Package)
	registerFlagCompletions(cmd, "from", listShippedSpecs()...)
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}

func writeAdapter(cmd *cobra.Command, specPath, dir, packageName string) error {
	s, err := spec.Load(specPath)
	if err != nil {
		return err
	}
	file, err := gen.PlanAdapter(s, dir, packageName)
	if err != nil {
		return err
	}
	if err := createFiles(dir, []gen.File{file}); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Fill in each TODO, and then run `go mod tidy` and `go test`.\n", file.Path)
	return err
}

func listShippedSpecs() (names []string) {
	dirs, _ := machine.Shipped.ReadDir(".") // reading the root of an embed.FS cannot fail
	for _, dir := range dirs {
		names = append(names, dir.Name())
	}
	return names
}

func buildStarterFiles(name, from, dir string, options gen.Options) ([]gen.File, error) {
	if !spec.IsName(name) {
		return nil, fmt.Errorf("%q is not a valid machine name; use letters, digits, `-` and `_`, starting with a letter", name)
	}
	text := starterSpec
	if from != "" {
		var err error
		if text, err = machine.Shipped.ReadFile(path.Join(from, from+".yaml")); err != nil {
			return nil, fmt.Errorf("--from is %q, expected one of %s", from, strings.Join(listShippedSpecs(), ", "))
		}
	}
	text = regexp.MustCompile(`(?m)^machine: .*$`).ReplaceAllLiteral(text, []byte("machine: "+name))
	text = append([]byte(schemaLine+"\n"), text...)
	specPath := filepath.Join(dir, name+".yaml")
	s, err := spec.Parse(specPath, text)
	if err != nil {
		return nil, err
	}
	// Plan resolves the package name, and detects conflicts with the files in dir.
	options.Tests = true
	planned, err := gen.PlanFiles(s, dir, options)
	if err != nil {
		return nil, err
	}
	directive := fmt.Appendf(nil, "package %s\n\n//go:generate go tool ordain gen %s.yaml --tests\n", planned[0].Package, name)
	return []gen.File{{Path: specPath, Source: text}, {Path: filepath.Join(dir, "generate.go"), Source: directive}}, nil
}

// createFiles writes the files, or none if any exists.
func createFiles(dir string, files []gen.File) error {
	for _, file := range files {
		if _, err := os.Lstat(file.Path); err == nil {
			return fmt.Errorf("%s already exists; choose another directory with --out", file.Path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, file := range files {
		if err := createFile(file); err != nil {
			return err
		}
	}
	return nil
}

// createFile fails if the file exists, even if another process has just created it.
func createFile(file gen.File) error {
	output, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = output.Write(file.Source)
	return errors.Join(err, output.Close())
}

func isUpToDate(file gen.File) bool {
	text, err := os.ReadFile(file.Path)
	// Git may have checked it out with CRLF.
	return err == nil && bytes.Equal(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), file.Source)
}

// formatPaths formats two or more paths as "a, b and c".
func formatPaths(files []gen.File) string {
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	last := len(paths) - 1
	return strings.Join(paths[:last], ", ") + " and " + paths[last]
}
