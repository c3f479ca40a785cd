package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec"
)

const (
	schemaFile = "ordain.schema.json"
	// schemaLine points the YAML language server at the schemaFile beside a spec.
	schemaLine = "# yaml-language-server: $schema=./" + schemaFile
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema for spec and system files, for editors",
		Long: `Schema prints a JSON Schema with which an editor completes, documents and validates
the keys of a spec or a system. Save it beside the file, and start the file with this line:

  ` + schemaLine + `

Init does both. After upgrading ordain, save the schema again.`,
		Example:           "  ordain schema > " + schemaFile,
		Args:              requireOperands(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), spec.JSONSchema())
			return err
		},
	}
}
