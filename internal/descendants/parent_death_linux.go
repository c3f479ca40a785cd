//go:build !ordain_portable

package descendants

import (
	"os"

	"golang.org/x/sys/unix"
)

// A ParentDeathPipe makes the kernel kill a process group when this process exits for any reason.
//
// It sends SIGKILL to the group when it becomes ready. This process holds
// both ends, and whichever closes first makes the other ready. The child holds
// neither, so nothing that it does to its descriptors can disable it. Pdeathsig
// would miss grandchildren, and trigger when the spawning thread exits.
type ParentDeathPipe [2]int

// NewParentDeathPipe returns a pipe with no group. The caller must close it once.
func NewParentDeathPipe() (pipe ParentDeathPipe, err error) {
	err = unix.Pipe2(pipe[:], unix.O_CLOEXEC)
	return pipe, os.NewSyscallError("pipe2", err)
}

// Attach sets the process group to kill.
func (pipe ParentDeathPipe) Attach(group int) {
	for _, fd := range pipe {
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			// A sandbox's kernel may lack these, and there is no alternative.
			if _, err := unix.FcntlInt(uintptr(fd), setting[0], setting[1]); err != nil {
				return
			}
		}
	}
}

// Close sends the SIGKILL. The kernel holds a reference to the group, so a reused ID cannot receive it.
func (pipe ParentDeathPipe) Close() {
	for _, fd := range pipe {
		_ = unix.Close(fd)
	}
}
