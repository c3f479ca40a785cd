package descendants

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process identifies one process for all time. A pid alone can be reused.
type process struct {
	pid       int
	startTime uint64 // in clock ticks since boot
}

// computeStartTime returns the startTime of a process that starts after delay.
func computeStartTime(delay time.Duration) uint64 {
	const clockTick = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go supports
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // it fails only before Linux 2.6.39
	return uint64((time.Duration(now.Nano()) + delay) / clockTick)
}

// A status holds the fields of /proc/PID/stat that this package uses.
type status struct {
	process
	parent, group int
	// exited is true of a zombie with no running thread.
	exited bool
	// isThread is true of a thread other than the first of its process.
	isThread bool
	// hasEmptyEnvironment is false during an exec, when the environment also reads as empty.
	hasEmptyEnvironment bool
}

func formatProcPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func readStatus(pid int) (_ status, ok bool) {
	// Field numbers from proc_pid_stat(5).
	const (
		stateField, parentField, groupField        = 3, 4, 5
		threadCountField, startTimeField           = 20, 22
		startCodeField, exitSignalField            = 26, 38
		environmentStartField, environmentEndField = 50, 51
	)
	text, err := os.ReadFile(formatProcPath(pid, "stat"))
	// Field 2 is the command name in parentheses, and may contain spaces and parentheses.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if err != nil || len(fields) <= environmentEndField-stateField {
		return status{}, false
	}
	getField := func(number int) string { return fields[number-stateField] }
	parseField := func(number int) uint64 {
		value, _ := strconv.ParseUint(getField(number), 10, 64) // the kernel prints these as unsigned decimals
		return value
	}
	return status{
		process:             process{pid, parseField(startTimeField)},
		parent:              int(parseField(parentField)),
		group:               int(parseField(groupField)),
		exited:              strings.ContainsAny(getField(stateField), "ZX") && parseField(threadCountField) <= 1,
		isThread:            getField(exitSignalField) == "-1",
		hasEmptyEnvironment: getField(startCodeField) != "0" && getField(environmentStartField) == getField(environmentEndField),
	}, true
}

// readCommandLine returns pid's arguments, separated by spaces. It returns "" during an exec or an exit.
func readCommandLine(pid int) string {
	text, _ := os.ReadFile(formatProcPath(pid, "cmdline")) // it fails only if the process has exited
	return strings.ReplaceAll(strings.TrimRight(string(text), "\x00"), "\x00", " ")
}

// readStatusIfRunning fails if p has exited, even if its pid is in use again.
func (p process) readStatusIfRunning() (_ status, ok bool) {
	current, ok := readStatus(p.pid)
	return current, ok && current.process == p && !current.exited
}

func (p process) isRunning() bool {
	_, ok := p.readStatusIfRunning()
	return ok
}

// sendSignals signals p, unless it has exited or is in skippedGroup.
func (p process) sendSignals(skippedGroup int, signals ...syscall.Signal) {
	// The handle is a pidfd. It is opened before the identity check, so it refers to p or to no process.
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if current, ok := p.readStatusIfRunning(); ok && current.group != skippedGroup {
		for _, signal := range signals {
			_ = handle.Signal(signal) // it fails only if p has exited or changed its user
		}
	}
}

// listChildren returns nil on a kernel without CONFIG_PROC_CHILDREN.
func listChildren(pid int) (children []int) {
	paths, _ := filepath.Glob(formatProcPath(pid, "task/*/children")) // the pattern is valid
	for _, path := range paths {
		text, _ := os.ReadFile(path) // a thread that has exited has no children
		children = append(children, parsePIDs(strings.Fields(string(text)))...)
	}
	return children
}

func parsePIDs(names []string) []int {
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// hasEnvironmentEntry reports whether p was executed with entry, a NAME=value pair.
func (p process) hasEnvironmentEntry(entry string) bool {
	const execTimeout, retryInterval = 100 * time.Millisecond, 100 * time.Microsecond
	for deadline := time.Now().Add(execTimeout); time.Now().Before(deadline); time.Sleep(retryInterval) {
		text, err := os.ReadFile(formatProcPath(p.pid, "environ"))
		if err != nil || len(text) > 0 {
			return slices.Contains(strings.Split(string(text), "\x00"), entry)
		}
		if current, ok := p.readStatusIfRunning(); !ok || current.hasEmptyEnvironment {
			break
		}
	}
	return false
}
