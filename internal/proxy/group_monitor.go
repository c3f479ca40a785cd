//go:build unix

package proxy

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// monitorScript prints the number of each signal in its arguments when it receives it,
// and 0 for each line of input. A shell runs pending traps before its next command, so
// that 0 follows every earlier signal. A signal interrupts read, which is not end of file.
const monitorScript = `for number do trap "echo $number; interrupted=1" "$number"; done
while interrupted=; read -r _ && echo 0 || [ "$interrupted" ]; do :; done`

// monitorTimeout bounds the wait for the monitor's reply. It is also how long a signal
// that only the monitor received, as from `pkill sh`, can be mistaken for one sent to the group.
const monitorTimeout = 2 * time.Second

// A groupMonitor detects signals that are sent to this process's group. A signal does not
// record how it was addressed, so the monitor is an idle child in the same group:
// what it receives as well was sent to the group.
type groupMonitor struct {
	signals    []syscall.Signal
	unconsumed []signalRecord

	process *os.Process // nil if it could not be started
	queries io.Writer
	records chan signalRecord // closed once the process has been reaped
}

// A signalRecord is a line of the monitor's output. The reply to a query has signal 0.
type signalRecord struct {
	signal syscall.Signal
	time   time.Time
}

func startGroupMonitor(signals []syscall.Signal) *groupMonitor {
	m := &groupMonitor{signals: signals}
	m.start()
	return m
}

// start leaves m.process nil on failure. Every signal is then forwarded.
func (m *groupMonitor) start() {
	cmd := exec.Command("/bin/sh", "-c", monitorScript, "sh")
	for _, s := range m.signals {
		cmd.Args = append(cmd.Args, strconv.Itoa(int(s)))
	}
	cmd.Dir, cmd.Env = "/", []string{}
	queries, stdinErr := cmd.StdinPipe()
	output, stdoutErr := cmd.StdoutPipe()
	if stdinErr != nil || stdoutErr != nil || cmd.Start() != nil {
		return
	}
	records := make(chan signalRecord, 64)
	m.process, m.queries, m.records = cmd.Process, queries, records
	go func() {
		defer close(records)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			number, _ := strconv.Atoi(lines.Text())
			records <- signalRecord{syscall.Signal(number), time.Now()}
		}
		_ = cmd.Wait() // its state is read below
		if s, ok := getFatalSignal(cmd.ProcessState); ok {
			records <- signalRecord{s, time.Now()} // it arrived before the traps were set
		}
	}()
}

func (m *groupMonitor) stop() {
	if m.process != nil {
		_ = m.process.Kill() // it may have exited
		for range m.records {
		}
		m.process = nil
	}
}

// consumeSignal reports whether the monitor has received s too. Each delivery counts once.
func (m *groupMonitor) consumeSignal(s os.Signal) bool {
	oldest := time.Now().Add(-monitorTimeout)
	if !m.readRecords() {
		m.stop()
		m.start()
	}
	m.unconsumed = slices.DeleteFunc(m.unconsumed, func(r signalRecord) bool { return r.time.Before(oldest) })
	index := slices.IndexFunc(m.unconsumed, func(r signalRecord) bool { return r.signal == s })
	if index >= 0 {
		m.unconsumed = slices.Delete(m.unconsumed, index, index+1)
	}
	return index >= 0
}

// readRecords collects the signals received so far, and reports whether the monitor replied.
func (m *groupMonitor) readRecords() bool {
	if m.process == nil {
		return false
	}
	_, _ = io.WriteString(m.queries, "\n") // if it has exited, m.records is closed
	timeout := time.After(monitorTimeout)
	for {
		select {
		case record, isOpen := <-m.records:
			if !isOpen || record.signal == 0 {
				return isOpen
			}
			m.unconsumed = append(m.unconsumed, record)
		case <-timeout:
			return false
		}
	}
}
