package transport

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/ordain-go/ordain/machine/child"
)

// An Exit describes how a process ended.
type Exit struct {
	// Command is the program's name. Its arguments may hold secrets, and are omitted.
	Command string
	// Code is -1 if a signal ended the process, or it could not be reaped.
	Code    int
	Signal  os.Signal // nil unless a signal ended the process
	Outcome child.Outcome
	// Generation counts a Supervisor's spawns from zero.
	Generation int
	// Drained is false if stderr was closed before its EOF.
	Drained bool
	// Stderr has the last 50 lines, each truncated at 2 KiB, without control sequences.
	Stderr []string

	state *os.ProcessState
}

// An ExitError reports a process that crashed, or that could not be killed.
type ExitError struct{ Exit }

func (e *ExitError) Error() string {
	text := fmt.Sprintf("%s exited with code %d", e.Command, e.Code)
	if e.Outcome == child.OutcomeUnreaped {
		text = e.Command + " is still running after SIGKILL"
	} else if e.Signal != nil {
		text = fmt.Sprintf("%s was ended by a signal: %v", e.Command, e.Signal)
	}
	if len(e.Stderr) > 0 {
		text += "; its stderr ends:\n\t" + strings.Join(e.Stderr, "\n\t")
	}
	return text
}

// Unwrap returns the [*exec.ExitError] that os/exec would have returned.
func (e *ExitError) Unwrap() error {
	if e.state == nil || e.state.Success() {
		return nil
	}
	return &exec.ExitError{ProcessState: e.state}
}

// buildExit adds stderr outside any step, since it runs the caller's redact.
func (p *Process) buildExit() Exit {
	exit := p.publishedExit
	if p.machine.Err() != nil {
		exit = Exit{Command: p.getCommandName(), Code: -1, Outcome: child.OutcomeTerminated, Generation: p.generation}
	}
	exit.Stderr = p.stderrReader.tail.getLines()
	for i, line := range exit.Stderr {
		exit.Stderr[i] = p.redactLine(line)
	}
	return exit
}

func (p *Process) redactLine(line string) string {
	if p.redact == nil {
		return line
	}
	return p.redact(line)
}

func (p *Process) buildExitError() error {
	if err := p.machine.Err(); err != nil {
		return err
	}
	if outcome := p.publishedExit.Outcome; outcome == child.OutcomeClean || outcome == child.OutcomeTerminated {
		return nil
	}
	return &ExitError{p.getExit()}
}
