//go:build !unix

package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/segment"
)

var errNeedsUnix = errors.New("tracking Bash requires a Unix system")

func (shFlags) runBash(*cobra.Command, []string) error       { return errNeedsUnix }
func (watchFlags) runProgram(*cobra.Command, []string) error { return errNeedsUnix }
func runHelper([]string) error                               { return errNeedsUnix }

func explainScript(_, script string) ([]segment.Segment, error) { return segment.Explain(script) }
