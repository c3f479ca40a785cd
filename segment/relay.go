//go:build unix

package segment

import (
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A relay copies the shell's output to its destinations. It runs on the goroutine
// that also reads the marks, so that output and marks cannot be reordered.
type relay struct {
	pipes    []*outputPipe
	writers  []*os.File // the shell's ends of the pipes
	buffer   []byte
	listener relayListener
}

// A relayListener is told what a relay copies.
type relayListener interface {
	// isCapturing reports whether onOutput is to be called.
	isCapturing() bool
	onOutput(stream Stream, data []byte)
	// onWriteError reports that a pipe has been closed because its destination failed,
	// so that the script gets SIGPIPE. For a destination with no reader, err is nil.
	onWriteError(stream Stream, err error)
}

// redirectOutput returns the shell's stdout and stderr for the given destinations. It inserts a
// pipe if relaysFiles is set, and for any writer that os/exec would copy to and wait for itself.
func (r *relay) redirectOutput(stdout, stderr io.Writer, relaysFiles bool) (_, _ io.Writer, err error) {
	needsPipe := func(w io.Writer) bool {
		_, isFile := w.(*os.File)
		return relaysFiles || w != nil && !isFile
	}
	if isSameDestination(stdout, stderr) && needsPipe(stdout) {
		stdout, err = r.createPipe(Both, stdout)
		return stdout, stdout, err
	}
	if needsPipe(stdout) {
		stdout, err = r.createPipe(Stdout, stdout)
	}
	if needsPipe(stderr) && err == nil {
		stderr, err = r.createPipe(Stderr, stderr)
	}
	return stdout, stderr, err
}

func (r *relay) createPipe(stream Stream, destination io.Writer) (io.Writer, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if destination == nil {
		destination = io.Discard
	}
	return writer, r.addPipe(stream, reader, writer, destination)
}

// addPipe takes ownership of reader and writer, even if it fails.
func (r *relay) addPipe(stream Stream, reader, writer *os.File, destination io.Writer) error {
	r.writers = append(r.writers, writer)
	p, err := newOutputPipe(stream, reader, destination)
	if err == nil {
		r.pipes = append(r.pipes, p)
	}
	return err
}

// pollOnce blocks until there is output or one of fds is ready. It copies that
// output, and returns the index of the first ready descriptor in fds, or -1.
func (r *relay) pollOnce(fds ...int) int {
	polled := make([]unix.PollFd, 0, 8)
	for _, p := range r.pipes {
		polled = append(polled, newReadPollFD(p.readerFD), unix.PollFd{Fd: int32(p.destinationFD)})
	}
	for _, fd := range fds {
		polled = append(polled, newReadPollFD(fd))
	}
	pollDescriptors(polled, -1)
	for i, p := range r.pipes {
		if reader, destination := polled[2*i], polled[2*i+1]; destination.Revents != 0 {
			// The destination has no reader, so the script's next write must fail, not the one after.
			r.closeOnWriteError(p, nil)
		} else if reader.Revents != 0 {
			r.copyOnce(p)
		}
	}
	return slices.IndexFunc(polled[2*len(r.pipes):], func(fd unix.PollFd) bool { return fd.Revents != 0 })
}

func newReadPollFD(fd int) unix.PollFd { return unix.PollFd{Fd: int32(fd), Events: unix.POLLIN} }

// pollDescriptors reports whether any of fds is ready within the timeout. A negative one is infinite.
func pollDescriptors(fds []unix.PollFd, timeoutMilliseconds int) bool {
	for {
		if n, err := unix.Poll(fds, timeoutMilliseconds); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// drainPipes copies what has been written so far.
func (r *relay) drainPipes() {
	// This is the most that a pipe can hold. A background job may never stop writing.
	const maxBytes = 1 << 20
	for _, p := range r.pipes {
		for copied := 0; copied <= maxBytes && p.isOpen() && pollDescriptors([]unix.PollFd{newReadPollFD(p.readerFD)}, 0); {
			copied += r.copyOnce(p)
		}
	}
}

// copyOnce does one read and one write, and returns the byte count.
func (r *relay) copyOnce(p *outputPipe) int {
	const initialBufferSize, maxBufferSize = 4 << 10, 128 << 10
	isCapturing := r.listener.isCapturing()
	if !isCapturing && p.destinationFD >= 0 {
		if n := splicePipe(p); n > 0 {
			return n
		}
	}
	if r.buffer == nil {
		r.buffer = make([]byte, initialBufferSize)
	}
	n, err := p.reader.Read(r.buffer)
	if err != nil {
		p.closePipe() // every write end is closed
		return 0
	}
	_, err = p.destination.Write(r.buffer[:n])
	if isCapturing {
		r.listener.onOutput(p.stream, r.buffer[:n])
	}
	if errors.Is(err, syscall.EPIPE) {
		r.closeOnWriteError(p, nil)
	} else if err != nil {
		r.closeOnWriteError(p, err)
	}
	if n == initialBufferSize && len(r.buffer) == initialBufferSize {
		r.buffer = make([]byte, maxBufferSize)
		growPipeBuffer(p)
	}
	return n
}

func (r *relay) closeOnWriteError(p *outputPipe, err error) {
	p.closePipe()
	r.listener.onWriteError(p.stream, err)
}

// detachPipes passes each pipe that is still open to a process that can outlive this one.
func (r *relay) detachPipes() {
	r.closeWriters()
	for _, p := range r.pipes {
		if err := p.detachPipe(); err != nil {
			r.listener.onWriteError(p.stream, err)
		}
	}
}

func (r *relay) closeWriters() {
	for _, writer := range r.writers {
		writer.Close()
	}
}

// close may be called more than once.
func (r *relay) close() {
	r.closeWriters()
	for _, p := range r.pipes {
		p.closePipe()
	}
}

func isTerminal(w io.Writer) bool {
	terminal := false
	if file, ok := w.(*os.File); ok {
		if conn, err := file.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { terminal = term.IsTerminal(int(fd)) }) // a closed file is not a terminal
		}
	}
	return terminal
}

func isSameDestination(a, b io.Writer) bool {
	first, firstIsFile := a.(*os.File)
	second, secondIsFile := b.(*os.File)
	if firstIsFile && secondIsFile {
		firstInfo, _ := first.Stat()
		secondInfo, _ := second.Stat()
		return os.SameFile(firstInfo, secondInfo)
	}
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}
