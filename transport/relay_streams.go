package transport

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/ordain-go/ordain/machine/child"
)

const (
	relayBufferSize = 128 << 10
	// If Relay.Grace is set, input is written progressChunkSize bytes at a time, and
	// progress is sampled every progressInterval, so that a slow reader is not taken for blocked.
	progressChunkSize = 4 << 10
	progressInterval  = 100 * time.Millisecond
)

// readInput copies Stdin to the link, across all restarts. If there can be no
// restart and no stall to detect, it bypasses the link's queue and writes to first.
func (r *relayRun) readInput(first *Process) {
	isDirect := r.Supervisor.MaxRestarts <= 0 && r.Grace <= 0
	growPipes := sync.OnceFunc(func() {
		growIfPipe(r.Stdin)
		growPipeBuffer(first.in.file)
	})
	empty := true
	for buffer := make([]byte, relayBufferSize); r.Stdin != nil; {
		if !r.link.waitForCapacity() {
			return
		}
		n, err := r.Stdin.Read(buffer)
		if empty = empty && n == 0; n >= blockSize {
			growPipes()
		}
		if isDirect {
			if _, err := first.Write(buffer[:n]); err != nil {
				return // the process has closed its stdin, or exited
			}
		} else if linkErr := r.link.addInput(buffer[:n]); linkErr != nil {
			err = linkErr
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.inputError.setError("reading input", err)
			}
			break
		}
	}
	r.link.endInput(empty)
}

// growIfPipe enlarges the buffer of a busy stream of the caller, so that fewer calls block.
func growIfPipe(stream any) {
	if file, ok := stream.(*os.File); ok {
		growPipeBuffer(file)
	}
}

// writeInput copies the link's queue to p until alive ends, and leaves the rest queued.
func (r *relayRun) writeInput(alive context.Context, p *Process) {
	chunkSize := blockSize
	if r.Grace > 0 {
		chunkSize = progressChunkSize
	}
	for {
		r.awaitingInput.Store(true)
		chunk, err := r.link.queue.peekBytes(alive)
		if errors.Is(err, io.EOF) {
			r.machine.PostInputDelivered(r.ctx)
		}
		if err != nil {
			return
		}
		r.awaitingInput.Store(false)
		n, err := p.Write(chunk[:min(len(chunk), chunkSize)])
		if r.link.recordWritten(chunk[:n]); err != nil {
			return // if the process has closed its stdin and keeps running, it counts as blocked
		}
		r.inputProgressed.Store(true)
	}
}

// isInputStalled reports whether the process has read nothing since the last call, and no more
// input can be buffered. A process that waits for its own output to be read has not stalled.
func (r *relayRun) isInputStalled() bool {
	return !r.inputProgressed.Swap(false) && !r.awaitingInput.Load() && r.link.isSaturated() && !r.writing.Load() && !r.diagnostics.isFull()
}

// copyOutput copies the stdout of p through the link to Stdout.
func (r *relayRun) copyOutput(p *Process) {
	growStdout := sync.OnceFunc(func() { growIfPipe(r.Stdout) })
	for buffer := make([]byte, relayBufferSize); ; {
		n, err := p.Read(buffer)
		if n >= blockSize {
			growStdout()
		}
		output, linkErr := r.link.convertOutput(buffer[:n])
		if r.writeOutput(output); linkErr != nil {
			r.failOutput("relaying output", linkErr)
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.failOutput("reading output", err)
			}
			return
		}
	}
}

// finishStreams prepares the link for the process after p, and writes the output that this produces.
func (r *relayRun) finishStreams(p *Process, exit Exit) {
	unreadCount, reader := int(p.in.unreadCount.Load()), r.stdinReader.Swap(nil)
	withDescriptor(reader, func(fd uintptr) { unreadCount = countUnreadBytes(fd) })
	_ = reader.Close() // it may be nil
	if exit.Outcome == child.OutcomeClean {
		r.writeOutput(r.link.flushOutput())
	} else {
		output, discarded := r.link.suspendInput(unreadCount, describeExit(exit))
		if r.writeOutput(output); discarded > 0 {
			r.printNoticef("discarded %d bytes of an incomplete message from %s", discarded, exit.Command)
		}
	}
	r.link.postOutputDelivered()
}

// writeOutput discards output after a failure, so that the process can still shut down.
func (r *relayRun) writeOutput(output []byte) {
	if len(output) == 0 || r.Stdout == nil || r.outputError.getError() != nil {
		return
	}
	r.writing.Store(true)
	defer r.writing.Store(false)
	if _, err := r.Stdout.Write(output); err != nil {
		r.failOutput("writing output", err)
	}
}

func (r *relayRun) failOutput(operation string, err error) {
	r.outputError.setError(operation, err)
	r.machine.PostOutputFailed(r.ctx)
}

// watchOutputReader detects a closed reader even if the process writes nothing.
func (r *relayRun) watchOutputReader() {
	if file, ok := r.Stdout.(*os.File); ok && waitForReaderClose(file, r.machine.Done()) {
		r.machine.PostOutputFailed(r.ctx)
	}
}
