package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// An exitStatus is an error that sets the exit status and prints no message.
type exitStatus int

const (
	statusFailure  exitStatus = 1
	statusBadInput exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A statusTracker keeps the highest status of a command's files.
type statusTracker struct{ maxStatus exitStatus }

// recordResult prints an error that has a message. It returns only errInterrupted, which ends the command.
func (t *statusTracker) recordResult(cmd *cobra.Command, err error) error {
	status, isStatus := errors.AsType[exitStatus](err)
	if errors.Is(err, errInterrupted) {
		return err
	} else if err != nil && !isStatus {
		cmd.PrintErrln(err)
		status = statusBadInput
	}
	t.maxStatus = max(t.maxStatus, status)
	return nil
}

// getError returns interruption unless it is nil, or else the status as an error.
func (t *statusTracker) getError(interruption error) error {
	if interruption != nil || t.maxStatus == 0 {
		return interruption
	}
	return t.maxStatus
}

// processFiles calls processFile for each of files, even after an error, and returns the highest status.
func processFiles[T any](cmd *cobra.Command, files []T, processFile func(T) error) error {
	var status statusTracker
	for _, file := range files {
		if err := status.recordResult(cmd, processFile(file)); err != nil {
			return err
		}
	}
	return status.getError(nil)
}
