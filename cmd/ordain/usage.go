package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// configureUsageErrors makes every invalid command line an error. By default,
// cobra prints help and succeeds for a missing command or an unknown topic.
func configureUsageErrors(root *cobra.Command) {
	root.SetFlagErrorFunc(newFlagError)
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		cmd.SetOut(cmd.ErrOrStderr())
		return errors.Join(cmd.Help(), statusBadInput)
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = reportMissingShell
		}
	}
}

func reportMissingShell(completion *cobra.Command, _ []string) error {
	var shells []string
	for _, shell := range completion.Commands() {
		shells = append(shells, shell.Name())
	}
	return fmt.Errorf("%s: expected a shell name, one of %s", completion.CommandPath(), strings.Join(shells, ", "))
}

// newFlagError also detects a long flag with one dash, such as -check, which the go command accepts.
func newFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name, _, _ := strings.Cut(unknown.GetSpecifiedShortnames(), "=")
		if cmd.Flags().Lookup(name) != nil {
			err = fmt.Errorf("write --%s, with two dashes", name)
		}
	}
	return newUsageError(cmd, err)
}

// requireOperands returns a validator that requires one argument for each name, or more for a last name like "SPEC...".
func requireOperands(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return newUsageError(cmd, fmt.Errorf("missing %s", strings.TrimSuffix(names[len(args)], "...")))
		case len(args) > len(names) && !strings.HasSuffix(strings.Join(names, ""), "..."):
			return newUsageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}
}

func newUsageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%s: %w\nusage: %s\nRun `%[1]s --help` for more", cmd.CommandPath(), err, cmd.UseLine())
}
