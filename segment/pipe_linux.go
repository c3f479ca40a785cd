package segment

import "golang.org/x/sys/unix"

// splicePipe moves the pipe's contents to its destination within the kernel, and returns
// the byte count. If that is less than 1, a read and a write will find the cause.
func splicePipe(p *outputPipe) int {
	n, _ := unix.Splice(p.readerFD, nil, p.destinationFD, nil, 1<<20, 0)
	return int(n)
}

// growPipeBuffer lets a script with much output block less often.
func growPipeBuffer(p *outputPipe) {
	_, _ = unix.FcntlInt(uintptr(p.readerFD), unix.F_SETPIPE_SZ, 512<<10) // the user's pipe quota may be exhausted
}
