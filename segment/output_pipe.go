//go:build unix

package segment

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// An outputPipe carries one of the shell's output streams to its original destination.
type outputPipe struct {
	stream      Stream
	reader      *os.File
	destination io.Writer // if it is a file, a duplicate that the outputPipe owns
	// These are for poll, which ignores -1. destinationFD is set only for a pipe or a socket.
	readerFD, destinationFD int
}

// newOutputPipe takes ownership of reader, even if it fails.
func newOutputPipe(stream Stream, reader *os.File, destination io.Writer) (*outputPipe, error) {
	p := &outputPipe{stream, reader, destination, int(reader.Fd()), -1}
	file, isFile := destination.(*os.File)
	if !isFile {
		return p, nil
	}
	// Bash would have had a duplicate. With one, the caller may close the file, and
	// a write to a broken os.Stdout does not make Go's runtime raise SIGPIPE.
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		reader.Close()
		return nil, &os.PathError{Op: "dup", Path: string(stream), Err: err}
	}
	p.destination = os.NewFile(uintptr(fd), file.Name())
	if info, err := file.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 {
		p.destinationFD = fd
	}
	return p, nil
}

func (p *outputPipe) isOpen() bool { return p.readerFD >= 0 }

// closePipe may be called more than once.
func (p *outputPipe) closePipe() {
	p.reader.Close()
	if file, ok := p.destination.(*os.File); ok {
		file.Close()
	}
	p.readerFD, p.destinationFD = -1, -1
}

// A PipeReceiver is a Stdout or Stderr that continues to read what background jobs write after Bash has exited.
type PipeReceiver interface {
	// ReceivePipe is called before Wait returns, if a process still holds the pipe. It must
	// not block, and owns reader, which supports deadlines.
	ReceivePipe(reader *os.File)
}

func (p *outputPipe) transferPipe(receiver PipeReceiver) error {
	if err := unix.SetNonblock(p.readerFD, true); err != nil {
		return os.NewSyscallError("fcntl", err)
	}
	fd, err := unix.FcntlInt(uintptr(p.readerFD), unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		receiver.ReceivePipe(os.NewFile(uintptr(fd), string(p.stream)))
	}
	return os.NewSyscallError("dup", err)
}

// detachPipe passes a pipe that a background job still holds to a [PipeReceiver], or else to cat,
// which can outlive this process. Cat discards the output unless the destination is a file.
func (p *outputPipe) detachPipe() error {
	if !p.isOpen() {
		return nil
	}
	defer p.closePipe()
	if receiver, ok := p.destination.(PipeReceiver); ok {
		return p.transferPipe(receiver)
	}
	cat := exec.Command("/bin/sh", "-c", "command -p cat")
	cat.Stdin, cat.Dir, cat.Env, cat.SysProcAttr = p.reader, "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	if file, ok := p.destination.(*os.File); ok {
		cat.Stdout = file
	}
	// Each nil closes a descriptor, which might hold a lock or keep a reader waiting.
	cat.ExtraFiles = make([]*os.File, slices.Max(append(listInheritedDescriptors(), 2))-2)
	if err := cat.Start(); err != nil {
		return err
	}
	go func() { _ = cat.Wait() }() // only to reap it
	return nil
}

// listInheritedDescriptors returns the descriptors above stderr that lack FD_CLOEXEC.
func listInheritedDescriptors() (fds []int) {
	entries, _ := os.ReadDir("/dev/fd") // without it they cannot be listed
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			fds = append(fds, fd)
		}
	}
	return fds
}
