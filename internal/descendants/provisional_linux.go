package descendants

import (
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A provisionalMarker is a limit that the host sets on itself while it starts a child,
// so that the child has it from its first instruction. Limits belong to a whole process,
// so one that the host starts meanwhile by other means inherits it too. It therefore
// identifies a descendant only if no such sibling exists or has existed.
type provisionalMarker struct {
	marker
	// foreignFaultCount is the result of countForeignFaults before the host was marked.
	foreignFaultCount int64
	mayBeShared       bool
}

// newProvisionalMarker uses the same limit as final. It returns nil unless that is unlimited in the host.
func newProvisionalMarker(final marker) *provisionalMarker {
	if final.hostValue != unix.RLIM_INFINITY {
		return nil
	}
	return &provisionalMarker{marker: marker{final.limitIndex, newMarkerValue(), final.hostValue}, foreignFaultCount: countForeignFaults()}
}

// isExclusiveTo reports whether every process that was seen with the marker before this
// call descends from leader. Each descends from a child of the host, and that child is
// either still listed in /proc or has been reaped. The checks must be in that order.
func (p *provisionalMarker) isExclusiveTo(leader int) bool {
	if p == nil {
		return false
	}
	p.mayBeShared = p.mayBeShared || p.mayHaveSibling(leader) || p.mayHaveReapedSibling()
	return !p.mayBeShared
}

func (p *provisionalMarker) mayHaveSibling(leader int) bool {
	pids := listPIDs()
	for _, pid := range pids {
		if limit, ok := p.readLimit(pid); pid == leader || ok && limit != p.value {
			continue
		}
		if current, ok := readStatus(pid); ok && current.parent == hostPID {
			return true
		}
	}
	return len(pids) == 0
}

func (p *provisionalMarker) mayHaveReapedSibling() bool {
	// If SIGCHLD is ignored, the kernel reaps children without accounting for them.
	return signal.Ignored(syscall.SIGCHLD) || countForeignFaults() != p.foreignFaultCount
}

// reaped has the total page faults of the children that Reap has reaped.
var reaped struct {
	sync.Mutex
	faultCount int64
}

// Reap calls cmd.Wait for a child from Start, which must have exited or been killed.
func Reap(cmd *exec.Cmd) {
	reaped.Lock()
	defer reaped.Unlock()
	if _ = cmd.Wait(); cmd.ProcessState != nil { // ProcessState has the result
		reaped.faultCount += int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Minflt) //nolint:unconvert // int32 on 32-bit systems
	}
}

// countForeignFaults returns the page faults of the children that the host has reaped other
// than by Reap. No program runs without a page fault, so each such child increases it.
func countForeignFaults() int64 {
	reaped.Lock()
	defer reaped.Unlock()
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // both arguments are valid
	return int64(usage.Minflt) - reaped.faultCount         //nolint:unconvert // int32 on 32-bit systems
}
