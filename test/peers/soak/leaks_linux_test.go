package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// startLeakCheck returns a function that lists the resources created since this call that outlive leakTimeout.
func (s *soak) startLeakCheck() func() []string {
	if reader, writer, err := os.Pipe(); err == nil { // the runtime opens its poller once
		reader.Close()
		writer.Close()
	}
	before := s.listResources()
	return func() (leaks []string) {
		// Poll, because most of these resources have no release notification.
		for end := time.Now().Add(s.leakTimeout); ; time.Sleep(20 * time.Millisecond) {
			leaks = nil
			for key, detail := range s.listResources() {
				if _, old := before[key]; !old {
					leaks = append(leaks, key+" "+detail)
				}
			}
			if len(leaks) == 0 || time.Now().After(end) {
				return leaks
			}
		}
	}
}

// listResources maps a stable identifier of each resource that could leak to its details.
func (s *soak) listResources() map[string]string {
	resources := map[string]string{}
	for _, stack := range dumpStacks() {
		name, detail, _ := strings.Cut(stack, " [")
		resources[name] = detail
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, err := os.Readlink(path); err == nil {
			resources["descriptor "+filepath.Base(path)+" "+target] = ""
		}
	}
	files, _ := filepath.Glob(s.tempDir + "/*")
	for _, path := range files {
		resources["temporary file "+path] = ""
	}
	for _, p := range listProcesses() {
		if status := p.readProcFile("status"); s.ownsProcess(p) || strings.Contains(status, fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			kind := "process"
			if strings.Contains(status, "\nState:\tZ") {
				kind = "zombie"
			}
			resources[fmt.Sprint(kind, " ", p)] = strconv.Quote(p.readProcFile("cmdline"))
		}
	}
	return resources
}

func dumpStacks() []string {
	buffer := make([]byte, 1<<20)
	return strings.Split(string(buffer[:runtime.Stack(buffer, true)]), "\n\n")
}

// A process is an entry of /proc. It is only read; signals go through a pidfd.
type process int

func listProcesses() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, process(pid))
		}
	}
	return all
}

func (p process) readProcFile(file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file)) // it may have exited
	return string(text)
}

func (p process) hasVariable(setting string) bool {
	return slices.Contains(strings.Split(p.readProcFile("environ"), "\x00"), setting)
}

func (s *soak) ownsProcess(p process) bool { return p.hasVariable("TMPDIR=" + s.tempDir) }

type pidfd int

func (fd pidfd) Signal(signal os.Signal) error {
	return unix.PidfdSendSignal(int(fd), signal.(syscall.Signal), nil, 0)
}

// forEachDescendant calls callback with each descendant that matches. It checks again after
// opening the pidfd, which therefore refers to a descendant or to an exited process.
func (s *soak) forEachDescendant(matches func(process) bool, callback func(signalTarget)) {
	for _, p := range listProcesses() {
		if !matches(p) {
			continue
		}
		if fd, err := unix.PidfdOpen(int(p), 0); err == nil {
			if s.ownsProcess(p) && matches(p) {
				callback(pidfd(fd))
			}
			_ = unix.Close(fd)
		}
	}
}

func (s *soak) killDescendants() {
	s.forEachDescendant(s.ownsProcess, func(target signalTarget) { _ = target.Signal(syscall.SIGKILL) })
}
