package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/gen"
	"github.com/ordain-go/ordain/internal/scxml"
)

func newImportCommand() *cobra.Command {
	var (
		events     []string
		outputPath string
	)
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Convert an SCXML document to a spec",
		Long: `Import prints a YAML spec that behaves as the SCXML document in FILE does. It
reports whatever a spec cannot express exactly, with its position and element.

Wildcard and prefix descriptors are expanded over the events that the document
names and those given by --event. --out never replaces a file.`,
		Example: `  ordain import door.scxml
  ordain import door.scxml --event error.jammed --out door.yaml`,
		Args:              requireOperands("FILE"),
		ValidArgsFunction: cobra.FixedCompletions([]cobra.Completion{"scxml", "xml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer func() { _ = file.Close() }() // it was only read
			result, err := scxml.Import(args[0], file, events)
			if err != nil {
				return err
			}
			if outputPath != "-" {
				return createSpecFile(gen.File{Path: outputPath, Source: result.YAML})
			}
			_, err = cmd.OutOrStdout().Write(result.YAML)
			return err
		},
	}
	cmd.Flags().StringArrayVar(&events, "event", nil, "add `NAME` to the events that the host can send; may be repeated")
	cmd.Flags().StringVar(&outputPath, "out", "-", "write a new `FILE`; - is standard output")
	return cmd
}

// createSpecFile writes a file that does not exist. One that has the same text is no error.
func createSpecFile(spec gen.File) error {
	if err := os.MkdirAll(filepath.Dir(spec.Path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(spec.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		// Reading a pipe or a device could block.
		if info, err := os.Stat(spec.Path); err == nil && info.Mode().IsRegular() && isUpToDate(spec) {
			return nil
		}
		return fmt.Errorf("%s already exists; remove it, or choose another path with --out", spec.Path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(spec.Source)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(spec.Path))
	}
	return nil
}
