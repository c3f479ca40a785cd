package exitdrain

import (
	"io"
	"os"
	"os/exec"
)

// A Child is the manager's interface to a running process.
type Child struct {
	Stderr io.ReadCloser
	// Wait blocks until the process exits, and returns its exit code.
	Wait func() int
}

// StartChild starts cmd.
func StartChild(cmd *exec.Cmd) (Child, error) {
	// With cmd.StderrPipe, Wait would close the pipe while it is being read.
	stderr, stderrWriter, err := os.Pipe()
	if err != nil {
		return Child{}, err
	}
	defer stderrWriter.Close()
	cmd.Stderr = stderrWriter
	if err := cmd.Start(); err != nil {
		stderr.Close()
		return Child{}, err
	}
	return Child{Stderr: stderr, Wait: func() int {
		_ = cmd.Wait() // the exit code is read from ProcessState
		return cmd.ProcessState.ExitCode()
	}}, nil
}
