package transport

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// maxSpoolSize bounds the unread output in memory. Past it the child blocks.
	maxSpoolSize = 64 << 20
	// idleTimeout is the time without a read after which spooling begins.
	idleTimeout = 20 * time.Millisecond
)

// expiredDeadline interrupts a pending read.
var expiredDeadline = time.Unix(1, 0)

// output is the child's stdout. Readers read directly from the pipe, with no
// goroutine in between. Bytes go to the spool only while a goroutine waits for the
// exit and none reads, during a graceful shutdown, and at the exit.
type output struct {
	file          *os.File
	debugSplitter *lineSplitter
	debugMutex    sync.Mutex // serializes concurrent readers' use of debugSplitter

	mu      sync.Mutex
	changed sync.Cond
	spool   bytes.Buffer
	err     error // returned once the spool is empty; set when the pipe is closed

	pipeGrown       bool // set after a read found the pipe full
	owner           pipeOwner
	deadline        time.Time // set by SetReadDeadline
	appliedDeadline time.Time // set on file
	finished        bool      // the owner must close the pipe when its read returns

	idleTimer        *time.Timer // set once a goroutine waits for the exit
	idleTimerRunning bool
	recentlyRead     bool
	eager            bool // spool ahead of a slow reader too
}

// A pipeOwner is the kind of goroutine that is reading the pipe.
type pipeOwner uint8

const (
	noOwner pipeOwner = iota
	readerOwner
	spoolerOwner
)

func (o *output) init(file *os.File, debugSplitter *lineSplitter) {
	o.file, o.debugSplitter, o.changed.L = file, debugSplitter, &o.mu
}

func (o *output) Read(b []byte) (int, error) {
	n, err := o.read(b)
	if o.debugSplitter != nil {
		o.debugMutex.Lock()
		defer o.debugMutex.Unlock()
		if o.debugSplitter.writeBytes(b[:n]); errors.Is(err, io.EOF) {
			o.debugSplitter.flushLine()
		}
	}
	return n, err
}

func (o *output) read(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.recordRead()
	for len(b) > 0 {
		switch o.recentlyRead = true; {
		case o.spool.Len() > 0:
			n, _ := o.spool.Read(b)
			if o.spool.Len() == 0 {
				o.spool = bytes.Buffer{}
			}
			return n, nil
		case o.err != nil:
			return 0, o.err
		case o.owner == noOwner:
			if n, err := o.readPipe(readerOwner, b, o.deadline); n > 0 || err != nil {
				return n, err
			}
		case o.owner == spoolerOwner:
			o.applyDeadline(expiredDeadline)
			fallthrough
		default:
			o.changed.Wait()
		}
	}
	return 0, nil
}

// readPipe reads once, without the lock. Its only error is a reader's timeout.
func (o *output) readPipe(owner pipeOwner, b []byte, deadline time.Time) (int, error) {
	o.owner = owner
	o.applyDeadline(deadline)
	o.mu.Unlock()
	n, err := o.file.Read(b)
	o.mu.Lock()
	o.owner = noOwner
	o.changed.Broadcast()
	if n >= maxReadSize && !o.pipeGrown {
		o.pipeGrown = true
		growPipeBuffer(o.file)
	}
	if owner == spoolerOwner {
		o.spool.Write(b[:n])
	}
	switch timedOut := err != nil && errors.Is(err, os.ErrDeadlineExceeded); {
	case err != nil && !timedOut:
		o.closePipe(err)
	case o.finished:
		o.spoolRemainder()
	case timedOut && owner == readerOwner && !o.deadline.IsZero() && !time.Now().Before(o.deadline):
		return n, err
	}
	return n, nil
}

func (o *output) applyDeadline(deadline time.Time) {
	if !o.appliedDeadline.Equal(deadline) {
		o.appliedDeadline = deadline
		_ = o.file.SetReadDeadline(deadline) // it fails only on a closed pipe, which is not read again
	}
}

func (o *output) setDeadline(deadline time.Time) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.deadline = deadline; o.owner == readerOwner && !o.finished {
		o.applyDeadline(deadline)
	}
	return nil
}

// finishReading spools the bytes in the pipe and closes it. It does not wait
// for EOF, which a kept daemon can delay indefinitely.
func (o *output) finishReading() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished = true; o.owner != noOwner {
		o.applyDeadline(expiredDeadline)
	} else if o.err == nil {
		o.spoolRemainder()
	}
}

func (o *output) spoolRemainder() {
	o.applyDeadline(time.Time{})
	if err := readAvailable(o.file, &o.spool); err != nil {
		o.closePipe(err)
	} else {
		o.closePipe(io.EOF)
	}
}

func (o *output) closePipe(err error) {
	o.err = err
	_ = o.file.Close()
	if o.idleTimer != nil {
		o.idleTimer.Stop()
	}
}

// spoolWhenIdle enables spooling after idleTimeout, so that the child does not block without a reader.
func (o *output) spoolWhenIdle() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.idleTimer == nil && o.err == nil {
		o.idleTimer, o.idleTimerRunning = time.AfterFunc(idleTimeout, o.spoolUntilRead), true
	}
}

// spoolEagerly also spools ahead of a slow reader, which would consume the child's grace period.
func (o *output) spoolEagerly() {
	o.mu.Lock()
	o.eager = true
	o.mu.Unlock()
	o.spoolWhenIdle()
}

// recordRead restarts the idle timer. While a read is blocked none is needed, so
// an idle child costs no wake-ups.
func (o *output) recordRead() {
	o.recentlyRead = true
	o.startIdleTimer()
}

func (o *output) startIdleTimer() {
	if o.idleTimer != nil && !o.idleTimerRunning && o.err == nil {
		o.idleTimerRunning = true
		o.idleTimer.Reset(idleTimeout)
	}
}

func (o *output) spoolUntilRead() {
	o.mu.Lock()
	defer o.mu.Unlock()
	hasActiveReader := o.recentlyRead && !o.eager
	if o.idleTimerRunning, o.recentlyRead = false, false; hasActiveReader {
		if o.owner == noOwner {
			o.startIdleTimer()
		}
		return
	}
	var buffer readBuffer
	for n := 0; o.owner == noOwner && !o.shouldYieldToReader() && o.err == nil && o.spool.Len() < maxSpoolSize; {
		buffer = buffer.resizeAfterRead(n)
		n, _ = o.readPipe(spoolerOwner, buffer, time.Time{})
	}
}

func (o *output) shouldYieldToReader() bool {
	return o.recentlyRead && (!o.eager || o.spool.Len() == 0)
}

// hasEnded reports whether a read has reached the end of the child's stdout.
func (o *output) hasEnded() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err != nil
}
