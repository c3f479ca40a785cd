package transport

import "os"

// pipeEnds holds one side of a child's three pipes.
type pipeEnds struct{ stdin, stdout, stderr *os.File }

func (e *pipeEnds) close() {
	_ = e.stdin.Close()
	_ = e.stdout.Close()
	_ = e.stderr.Close()
}

// pipes replace those of os/exec, whose Wait closes stdout during a read.
type pipes struct{ parent, child pipeEnds }

func openPipes() (p pipes, err error) {
	const isChildInput, isChildOutput = true, false
	if p.parent.stdin, p.child.stdin, err = newPipe(isChildInput); err == nil {
		if p.parent.stdout, p.child.stdout, err = newPipe(isChildOutput); err == nil {
			p.parent.stderr, p.child.stderr, err = newPipe(isChildOutput)
		}
	}
	if err != nil {
		p.parent.close()
		p.child.close()
	}
	return p, err
}

// A readBuffer starts small, since most children are idle, and grows when a read fills it.
type readBuffer []byte

const (
	minReadSize = 512
	maxReadSize = 64 << 10
)

// resizeAfterRead returns the buffer to use once a read has returned n bytes.
func (b readBuffer) resizeAfterRead(n int) readBuffer {
	switch {
	case b == nil:
		return make(readBuffer, minReadSize)
	case n == len(b) && n < maxReadSize:
		return make(readBuffer, min(8*n, maxReadSize))
	}
	return b
}
