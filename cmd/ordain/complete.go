package main

import (
	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec"
)

var completeSpecs = cobra.FixedCompletions([]cobra.Completion{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)

func completeSpec(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeSpecs(cmd, args, prefix)
}

// completeParam completes the param names of the spec in args.
func completeParam(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		switch s, system, err := spec.LoadSpecOrSystem(args[0]); {
		case err != nil:
		case system != nil:
			for _, group := range system.Groups {
				for _, param := range group.Spec.Params {
					if group.FindFixedParam(param) == nil {
						names = append(names, group.Name+"."+param.Name+"=")
					}
				}
			}
		default:
			for _, param := range s.Params {
				names = append(names, param.Name+"=")
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func registerFlagCompletions(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func completeSpecThenFiles(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return completeSpecs(cmd, args, prefix)
}
