package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// checkAttachUsage rejects the flags and operands that have no effect with --attach, or without it.
func checkAttachUsage(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	if !flags.Changed("attach") {
		if flags.Changed("port") {
			return errors.New("--port requires --attach")
		}
		return nil
	}
	if len(args) > 1 {
		return errors.New("--attach takes no TRACE")
	}
	for _, name := range []string{"out", "max-states", "max-memory"} {
		if flags.Changed(name) {
			return fmt.Errorf("--%s has no effect with --attach, which writes no file and runs no search", name)
		}
	}
	return nil
}

func serveLivePage(cmd *cobra.Command, subject viewSubject, registryURL string, port uint16) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	page, err := subject.newPage(ctx)
	if err != nil {
		return err
	}
	server, err := page.Attach(ctx, registryURL, port)
	if err != nil {
		return err
	}
	if server.Warning != "" {
		cmd.PrintErrln("warning:", server.Warning)
	}
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL); err != nil {
		return err
	}
	return server.Serve(ctx)
}
