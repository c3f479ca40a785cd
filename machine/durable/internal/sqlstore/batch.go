package sqlstore

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/request"
)

// maxBatchSize limits the instances of one transaction, and so how long it holds their locks.
const maxBatchSize = 256

// errLocked reports an instance that another transaction holds.
var errLocked = fmt.Errorf("%w: the instance is locked", ErrConflict)

// A batch is the work of one transaction on a set of locked instances.
type batch struct {
	session Session
	entries []*entry
	// now is read once the instances are locked, so that no step has an earlier time than the one before it.
	now time.Time
}

// An entry is an instance within a batch.
type entry struct {
	instanceRow
	stored   instanceRow
	isLocked bool                      // by another transaction
	results  map[string]request.Result // by request key

	// These tell workers what has been committed.
	earliestJob    [len(jobKinds)]timestamp
	cancelledTasks []machine.TaskID
}

// scanEntry adds a row of selectInstances to the batch.
func (b *batch) scanEntry(row Row) error {
	e := &entry{}
	b.entries = append(b.entries, e)
	return e.scan(row)
}

func (e *entry) scan(row Row) error {
	err := row.Scan(e.stored.listDestinations()...)
	e.instanceRow = e.stored
	return err
}

// finishLoading runs the queries that lock the entries.
func (b *batch) finishLoading() error {
	err := b.session.Flush()
	b.now = getNow()
	return err
}

// runOperations locks the instances with the given clause, and runs each operation, which stores its result.
func (b *batch) runOperations(operations []*operation, lock string, skipsLocked bool) error {
	byKey := make(map[instanceKey]*entry, len(operations))
	selectLocked := selectInstance + lock
	for _, op := range operations {
		e := byKey[op.key]
		if e == nil {
			e = &entry{instanceRow: instanceRow{instanceKey: op.key}}
			byKey[op.key], b.entries = e, append(b.entries, e)
			b.session.Query(e.scan, selectLocked, e.machine, e.id)
		}
		if op.requestKey != "" {
			b.loadResult(e, op.requestKey)
		}
	}
	if err := b.finishLoading(); err != nil {
		return err
	}
	for _, e := range b.entries {
		if skipsLocked && !e.exists() {
			b.session.Query(scanInto(&e.isLocked), `SELECT TRUE FROM ordain_instances WHERE machine = $1 AND id = $2`, e.machine, e.id)
		}
	}
	if err := b.session.Flush(); err != nil {
		return err
	}
	for _, op := range operations {
		if e := byKey[op.key]; e.isLocked {
			op.err = errLocked
		} else {
			op.err = op.run(b, e)
		}
	}
	b.writeEntries()
	return nil
}

func (b *batch) loadResult(e *entry, requestKey string) {
	if e.results == nil {
		e.results = map[string]request.Result{}
	}
	b.session.Query(func(row Row) error {
		var encoded []byte
		var result request.Result
		err := row.Scan(&encoded)
		if err == nil {
			err = json.Unmarshal(encoded, &result)
		}
		e.results[requestKey] = result
		return err
	}, `SELECT result FROM ordain_requests WHERE machine = $1 AND id = $2 AND request_key = $3`, e.machine, e.id, requestKey)
}

func (b *batch) writeEntries() {
	for _, e := range b.entries {
		if e.isEnded && e.finishedAt == 0 && e.completedCount == e.actionCount {
			e.finishedAt = toTimestamp(b.now)
		}
		if e.exists() && e.instanceRow != e.stored {
			e.write(b.session, &e.stored)
		}
	}
}

// applyRequest runs a caller's CreateInstance or Fire.
func (b *batch) applyRequest(ctx context.Context, program durable.Program, e *entry, input durable.Input, requestKey string) error {
	if result, isRepeated := e.results[requestKey]; isRepeated {
		return result.Replay(input)
	}
	switch {
	case input.IsCreate && e.exists():
		return durable.ErrExists
	case !input.IsCreate && !e.exists():
		return durable.ErrNotFound
	}
	refusal, err := b.runStep(ctx, program, e, input)
	if err != nil {
		return err
	}
	if requestKey != "" && e.exists() {
		e.results[requestKey] = request.NewResult(input, refusal)
		encoded, _ := json.Marshal(e.results[requestKey]) // it has only ASCII names and numbers
		b.session.Exec(`INSERT INTO ordain_requests (machine, id, request_key, result) VALUES ($1, $2, $3, $4)`, e.machine, e.id, requestKey, string(encoded))
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

// runStep adds what an input changes to the transaction. After an error it has added nothing.
func (b *batch) runStep(ctx context.Context, program durable.Program, e *entry, input durable.Input) (*machine.RefusedError, error) {
	change, err := program.Step(ctx, e.id, e.getData(), input, b.now)
	if err != nil {
		return nil, err
	}
	if len(change.Lines) > 0 {
		if e.updatedAt = toTimestamp(b.now); input.IsCreate {
			e.token, e.createdAt = rand.Text(), e.updatedAt
		}
		b.appendHistory(e, &change)
		e.setData(&change.Data)
	}
	e.dueAt, e.failure, e.attemptCount = e.deadline, "", 0
	for _, taskID := range change.CancelledTasks {
		b.deleteTask(e, taskID)
	}
	e.cancelledTasks = append(e.cancelledTasks, change.CancelledTasks...)
	for _, job := range change.Jobs {
		b.insertJob(e, job)
	}
	return change.Refusal, nil
}

// maxErrorLength limits the stored text of a failure, in bytes.
const maxErrorLength = 4096

// formatFailure returns non-empty text that any database can store.
func formatFailure(err error) string {
	text := err.Error()
	if text == "" {
		text = fmt.Sprintf("%T", err)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxErrorLength)], "\x00", ""), "\uFFFD")
}
