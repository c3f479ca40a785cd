package sim

import (
	"sync"
	"sync/atomic"

	"github.com/ordain-go/ordain/machine"
)

const (
	// blockLineCount is the number of lines that a goroutine decodes at a time.
	blockLineCount = 64
	// maxBatchLineCount bounds the memory of a batch of very short lines.
	maxBatchLineCount = 4096
)

// A batchLine is a trace line and, once its block is decoded, the result.
type batchLine struct {
	text   []byte
	number int
	step   machine.Step
	err    error
}

// A lineBatch decodes lines in blocks. A background goroutine works ahead, and the
// goroutine that takes the lines joins in whenever its next block is not ready.
type lineBatch struct {
	lines      []batchLine
	takenCount int

	nextBlock atomic.Int64 // the first that no goroutine has claimed
	// decoded has a channel for each block, which receives one value when the block is ready.
	decoded                              []chan struct{}
	background                           sync.WaitGroup
	foregroundDecoder, backgroundDecoder stepDecoder
}

func (b *lineBatch) isEmpty() bool { return b.takenCount == len(b.lines) }

func (b *lineBatch) isFull() bool { return len(b.lines) == maxBatchLineCount }

// resetLines starts a new batch. All lines must have been taken.
func (b *lineBatch) resetLines() {
	b.background.Wait()
	b.lines, b.takenCount = b.lines[:0], 0
	b.nextBlock.Store(0)
}

// addLine appends a line. text must not change until the line is taken.
func (b *lineBatch) addLine(text []byte, number int) {
	if b.lines = append(b.lines, batchLine{text: text, number: number}); len(b.lines) > len(b.decoded)*blockLineCount {
		b.decoded = append(b.decoded, make(chan struct{}, 1))
	}
}

func (b *lineBatch) startDecoding() {
	if len(b.lines) > blockLineCount {
		b.background.Go(func() {
			for hasMore := true; hasMore; {
				hasMore = b.decodeNextBlock(&b.backgroundDecoder)
			}
		})
	}
}

// decodeNextBlock claims and decodes a block, and reports whether there was one.
func (b *lineBatch) decodeNextBlock(decoder *stepDecoder) bool {
	block := int(b.nextBlock.Add(1)) - 1
	lines := b.lines[min(block*blockLineCount, len(b.lines)):]
	if len(lines) == 0 {
		return false
	}
	for i := range min(blockLineCount, len(lines)) {
		lines[i].err = decoder.decodeLine(lines[i].text, &lines[i].step)
	}
	b.decoded[block] <- struct{}{}
	return true
}

// takeLine returns the next line, decoded. It is valid until reset.
func (b *lineBatch) takeLine() *batchLine {
	if b.takenCount%blockLineCount == 0 {
		decoded := b.decoded[b.takenCount/blockLineCount]
		for hasMore := true; hasMore && len(decoded) == 0; {
			hasMore = b.decodeNextBlock(&b.foregroundDecoder)
		}
		<-decoded
	}
	b.takenCount++
	return &b.lines[b.takenCount-1]
}
