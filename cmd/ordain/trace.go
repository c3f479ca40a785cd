package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec/verify"
)

// readTrace calls read with the file at path, or standard input for "-". It prefixes
// read's error with the trace's name and any line number.
func readTrace(cmd *cobra.Command, path string, read func(name string, trace io.Reader) error) error {
	name, trace := "<stdin>", cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		name, trace = path, file
	}
	err := read(name, trace)
	if lineErr, ok := errors.AsType[*verify.LineError](err); ok {
		return fmt.Errorf("%s:%d: %w", name, lineErr.Line, lineErr.Err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
