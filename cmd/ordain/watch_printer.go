//go:build unix

package main

import (
	"log"
	"strings"

	"github.com/ordain-go/ordain/segment"
)

// maxLineWidth is the maximum character count of an output line. A longer line is wrapped.
const maxLineWidth = 1000

// A liveView prints one script's messages, each line prefixed with scriptNumber.
type scriptPrinter struct {
	logger       *log.Logger
	scriptNumber int64
	quiet        bool
	segments     []string
	nextIndex    int            // the first segment that has neither begun nor been skipped
	line         []rune         // output that is not yet printed
	stream       segment.Stream // the source of line
}

func (p *scriptPrinter) printMessage(m segment.Message) {
	switch m.Type {
	case segment.Hello:
		if p.segments = m.Segments; m.Reason == "" {
			p.logger.Printf("[%d] $ %s", p.scriptNumber, segment.FormatFirstLine(m.Script))
		} else {
			p.logger.Printf("[%d] $ %s\n[%[1]d] untracked: %[3]s", p.scriptNumber, segment.FormatFirstLine(m.Script), segment.FormatFirstLine(m.Reason))
		}
	case segment.Begin:
		p.printSkippedSegments(m.Index)
		p.logger.Printf("[%d.%d] > %s", p.scriptNumber, m.Index, segment.FormatFirstLine(p.segments[m.Index]))
	case segment.Output:
		if !p.quiet {
			p.printOutput(m.Stream, m.Data)
		}
	case segment.Lossy:
		p.flushLine()
		p.logger.Printf("[%d] output past %d MiB is not shown", p.scriptNumber, segment.MaxOutput>>20)
	case segment.End:
		p.flushLine()
		p.logger.Printf("[%d.%d] status %d in %s", p.scriptNumber, m.Index, *m.Code, m.Timing)
	case segment.Done:
		p.printSkippedSegments(len(p.segments))
		p.logger.Printf("[%d] exit %d in %s", p.scriptNumber, *m.Code, m.Timing)
	}
}

func (p *scriptPrinter) printSkippedSegments(index int) {
	for ; p.nextIndex < index; p.nextIndex++ {
		p.logger.Printf("[%d.%d] skipped %s", p.scriptNumber, p.nextIndex, segment.FormatFirstLine(p.segments[p.nextIndex]))
	}
	p.nextIndex++
}

func (p *scriptPrinter) printOutput(stream segment.Stream, data string) {
	if stream != p.stream {
		p.flushLine()
	}
	p.stream = stream
	for _, r := range data {
		if r == '\n' {
			p.printLine()
			continue
		}
		if len(p.line) == maxLineWidth {
			p.printLine()
		}
		p.line = append(p.line, r)
	}
}

func (p *scriptPrinter) flushLine() {
	if len(p.line) > 0 {
		p.printLine()
	}
}

func (p *scriptPrinter) printLine() {
	p.logger.Printf("[%d.%d] | %s", p.scriptNumber, p.nextIndex-1, segment.ReplaceControlCharacters(strings.TrimSuffix(string(p.line), "\r")))
	p.line = p.line[:0]
}
