//go:build unix

package bashtool

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sort"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/ordain-go/ordain/internal/terminal"
	"github.com/ordain-go/ordain/segment"
)

// A collector retains an excerpt of each segment's output, without escape sequences.
// A report has only a script's first bytes, and errors come last.
type collector struct {
	limit int
	// pipe is the rest of the output, after the script or of a background job. See ReceivePipe.
	pipe       *os.File
	pipeClosed chan struct{}

	mu           sync.Mutex
	excerpts     []excerpt
	currentIndex int
	commands     []string // by segment index
	onProgress   func(text string)
	progressSize int // bytes of output passed to onProgress

	stripped   []byte // reused by each Write
	incomplete []byte // an escape sequence or a character that the next Write continues
}

// maxProgressSize bounds the output of one script that is reported as progress.
const maxProgressSize = 1 << 20

func newCollector(limit int) *collector {
	return &collector{limit: limit, excerpts: make([]excerpt, 1)}
}

func (c *collector) handleMessage(message segment.Message) {
	// An excerpt can begin or end a merged segment, whose quota is larger than its own.
	const minRetainedSize = 512
	c.mu.Lock()
	defer c.mu.Unlock()
	switch message.Type {
	case segment.Hello:
		if c.excerpts, c.commands = make([]excerpt, max(len(message.Segments), 1)), message.Segments; len(c.commands) == 0 {
			c.reportCommand(message.Script)
		}
	case segment.Begin:
		c.flushOutput()
		// The quota can only decrease, so the segment that has ended needs no more than the current one.
		if ended := &c.excerpts[c.currentIndex]; ended.totalSize > max(c.limit/len(c.excerpts), minRetainedSize) {
			ended.shrinkTo(max(computeQuota(c.excerpts[:c.currentIndex+1], c.limit), minRetainedSize))
		}
		c.currentIndex = message.Index
		c.reportCommand(c.commands[message.Index])
	case segment.End, segment.Done:
		if *message.Code != 0 && (message.Type == segment.End || len(c.commands) == 0) {
			c.reportProgress(fmt.Sprintf("[status %d]\n", *message.Code))
		}
	}
}

func (c *collector) reportCommand(source string) {
	c.reportProgress("$ " + segment.FormatFirstLine(source) + "\n")
}

func (c *collector) reportProgress(text string) {
	if c.onProgress != nil {
		c.onProgress(text)
	}
}

func (c *collector) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := data
	if len(c.incomplete) > 0 {
		text = slices.Concat(c.incomplete, data)
	}
	if c.stripped, text = terminal.AppendStripped(c.stripped[:0], text); len(text) == 0 {
		c.stripped, text = cutIncompleteRune(c.stripped)
	}
	c.incomplete = append(c.incomplete[:0], text...)
	c.appendText(c.stripped)
	return len(data), nil
}

func cutIncompleteRune(text []byte) (complete, incomplete []byte) {
	for start := len(text) - 1; start >= max(len(text)-utf8.UTFMax+1, 0); start-- {
		if !utf8.FullRune(text[start:]) {
			return text[:start], text[start:]
		}
	}
	return text, nil
}

// flushOutput treats an escape sequence or a character that was never completed as text.
func (c *collector) flushOutput() {
	c.appendText(c.incomplete)
	c.incomplete = c.incomplete[:0]
}

func (c *collector) appendText(text []byte) {
	c.excerpts[c.currentIndex].appendExcerpt(excerpt{head: text, tail: text, totalSize: len(text)}, c.limit)
	if c.onProgress != nil && len(text) > 0 && c.progressSize < maxProgressSize {
		c.onProgress(replaceBinary(text))
		if c.progressSize += len(text); c.progressSize >= maxProgressSize {
			c.onProgress("\n[further output is not shown]\n")
		}
	}
}

// takeExcerpts returns the output since the previous call, and ends progress reports.
// Later output goes to one new excerpt.
func (c *collector) takeExcerpts() []excerpt {
	c.mu.Lock()
	defer c.mu.Unlock()
	excerpts := c.excerpts
	c.excerpts, c.currentIndex, c.onProgress = make([]excerpt, 1), 0, nil
	return excerpts
}

// ReceivePipe collects from reader until its EOF or closePipe.
func (c *collector) ReceivePipe(reader *os.File) {
	c.pipe, c.pipeClosed = reader, make(chan struct{})
	go func() {
		defer close(c.pipeClosed)
		defer reader.Close()
		_, _ = io.Copy(c, reader) // it fails only at the deadline of closePipe
	}()
}

// waitForEOF returns once no process holds the output, at the timeout, or when ctx ends.
func (c *collector) waitForEOF(ctx context.Context, timeout time.Duration) {
	if c.pipe != nil {
		select {
		case <-c.pipeClosed:
		case <-time.After(timeout):
		case <-ctx.Done():
		}
	}
}

// closePipe collects the remaining output. Only a process that could not be killed delays it, by timeout.
func (c *collector) closePipe(timeout time.Duration) {
	if c.pipe != nil {
		_ = c.pipe.SetReadDeadline(time.Now().Add(timeout)) // it fails only if the pipe is closed
		<-c.pipeClosed
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flushOutput()
}

// computeQuota returns the most bytes that each excerpt can keep within a total of limit.
// Outputs under the quota stay whole.
func computeQuota(excerpts []excerpt, limit int) int {
	largestSize := 0
	for _, e := range excerpts {
		largestSize = max(largestSize, e.totalSize)
	}
	return findLargest(min(limit, largestSize), func(quota int) bool {
		size := 0
		for _, e := range excerpts {
			size += min(e.totalSize, quota)
		}
		return size <= limit
	})
}

// findLargest bisects 1..maxValue for the largest value that fits. It returns a value
// that fits, or 0, even if fits is not monotonic.
func findLargest(maxValue int, fits func(value int) bool) int {
	if fits(maxValue) {
		return maxValue
	}
	return sort.Search(maxValue, func(value int) bool { return !fits(value + 1) })
}
