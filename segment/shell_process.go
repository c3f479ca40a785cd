//go:build unix

package segment

import (
	"os"
	"os/exec"
)

// A shellProcess is a running Bash whose exit can be polled along with its output.
type shellProcess struct {
	exitReader *os.File // reaches end of file when Bash has exited

	exited chan struct{} // closed once status and err are set
	status int
	err    error
}

// startShellProcess calls onExit, unless it is nil, on another goroutine when Bash has exited.
func startShellProcess(cmd *exec.Cmd, launcher Launcher, onExit func(status int)) (*shellProcess, error) {
	exitReader, exitWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	wait, err := launcher(cmd)
	if err != nil {
		exitReader.Close()
		exitWriter.Close()
		return nil, err
	}
	p := &shellProcess{exitReader: exitReader, exited: make(chan struct{})}
	go func() {
		p.status, p.err = wait()
		close(p.exited)
		exitWriter.Close()
		if onExit != nil {
			onExit(p.status)
		}
	}()
	return p, nil
}

func (p *shellProcess) getExitFD() int { return int(p.exitReader.Fd()) }

func (p *shellProcess) waitForStatus() int {
	<-p.exited
	return p.status
}
