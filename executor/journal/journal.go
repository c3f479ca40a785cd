// Package journal stores an agent's checkpoints in an append-only file.
//
// Each line holds only what has changed since the line before, so the cost
// of a save does not grow with the conversation.
package journal

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/ordain-go/ordain/executor"
)

// header is the first line of a journal.
const header = `{"ordain_journal":1}`

// jsonOptions accept any text that a model returns, as a checkpoint's own encoding does.
var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// A Journal is an open file of the checkpoints of one conversation.
type Journal struct {
	file *os.File

	mu         sync.Mutex
	checkpoint executor.Checkpoint // the latest
	fileSize   int64
	validSize  int64 // ends at the last complete entry, before its line break
}

// Open reads the journal at path, or creates one that only the user can read.
// It ignores a last line that a crash has cut short.
func Open(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("journal: %w", err)
	}
	j := &Journal{file: file}
	data, err := io.ReadAll(file)
	if err == nil {
		err = j.readEntries(data)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("journal: %s: %w", path, err), file.Close())
	}
	return j, nil
}

func (j *Journal) readEntries(data []byte) error {
	j.fileSize = int64(len(data))
	offset, lineNumber := 0, 0
	for line := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(line, []byte("\n"))
		var err error
		switch lineNumber++; {
		case lineNumber == 1:
			if first := bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); string(first) != header {
				err = fmt.Errorf("the file is not a journal, expected %s", header)
				complete = complete || !bytes.HasPrefix([]byte(header), first)
			}
		case len(bytes.TrimSpace(text)) > 0:
			err = j.applyEntry(text)
		}
		switch {
		case err == nil:
			j.validSize, offset = int64(offset+len(text)), offset+len(line)
		case complete:
			return fmt.Errorf("line %d: %w", lineNumber, err)
		}
	}
	return nil
}

func (j *Journal) applyEntry(line []byte) error {
	var entry checkpointDelta
	if err := json.Unmarshal(line, &entry, jsonOptions); err != nil {
		return err
	}
	checkpoint, err := entry.applyTo(j.checkpoint)
	if err == nil {
		j.checkpoint = checkpoint
	}
	return err
}

// GetCheckpoint returns the latest checkpoint, and whether there is one.
func (j *Journal) GetCheckpoint() (_ executor.Checkpoint, found bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.checkpoint, j.checkpoint.Version != 0
}

// Save appends checkpoint, and returns when it is on the disk. Use it as [executor.Config.OnCheckpoint].
// It fails if anything else has written to the file since [Open].
func (j *Journal) Save(_ context.Context, checkpoint executor.Checkpoint) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	entry, err := json.Marshal(computeDelta(&j.checkpoint, &checkpoint), jsonOptions)
	if err == nil {
		err = j.appendEntry(entry)
	}
	if err != nil {
		return fmt.Errorf("journal: %w", err)
	}
	j.checkpoint = checkpoint
	return nil
}

// appendEntry first removes what a crash or a failed write has left after the last entry.
func (j *Journal) appendEntry(entry []byte) error {
	info, err := j.file.Stat()
	switch {
	case err != nil:
		return err
	case info.Size() != j.fileSize:
		return fmt.Errorf("%s has %d bytes, expected %d; another writer has changed it", j.file.Name(), info.Size(), j.fileSize)
	case j.fileSize > j.validSize+1:
		if err := j.file.Truncate(j.validSize); err != nil {
			return err
		}
		j.fileSize = j.validSize
	}
	var data []byte
	if j.validSize == 0 {
		data = []byte(header)
	}
	data = fmt.Appendf(data, "\n%s\n", entry)
	writtenCount, err := j.file.WriteAt(data, j.validSize)
	j.fileSize = max(j.fileSize, j.validSize+int64(writtenCount))
	if err == nil {
		err = j.file.Sync()
	}
	if err == nil {
		j.validSize = j.fileSize - 1
	}
	return err
}

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }
