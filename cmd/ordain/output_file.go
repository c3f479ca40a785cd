package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// checkOutputFile returns an error if the file that the flag names is one of inputPaths, which writing would destroy.
func checkOutputFile(cmd *cobra.Command, flagName string, inputPaths ...string) error {
	output, err := os.Stat(cmd.Flag(flagName).Value.String())
	if err != nil || !output.Mode().IsRegular() {
		return nil //nolint:nilerr // the caller reports a file that it cannot create
	}
	for _, path := range inputPaths {
		if input, err := os.Stat(path); err == nil && os.SameFile(input, output) {
			return fmt.Errorf("%s: --%s would overwrite the input %s", cmd.CommandPath(), flagName, path)
		}
	}
	return nil
}
