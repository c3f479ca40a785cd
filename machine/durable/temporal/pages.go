package temporal

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/internal/request"
)

// A page is an immutable part of an instance's trace or idempotency keys, stored as the input of a
// workflow. That stays open until the instance is purged, so retention does not delete it as it does closed runs.
type pageKind string

const (
	tracePage pageKind = "trace"
	keyPage   pageKind = "keys"
)

// maxTracePageSize is exceeded only by a page that has a single chunk.
const maxTracePageSize = 1 << 20

func runPage(ctx workflow.Context, _ converter.RawValue) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.Await(ctx, func() bool { return false })
}

// writePages moves the trace and the keys to pages, unless they are small enough for the next run's input.
func (r *run) writePages() {
	for {
		count, size := 0, 0
		for _, chunk := range r.Trace {
			chunkSize := getPayloadSize(encodePayload(chunk))
			if count > 0 && size+chunkSize > maxTracePageSize {
				break
			}
			count, size = count+1, size+chunkSize
		}
		if count == len(r.Trace) && size < r.Limits.CarriedSize {
			break
		}
		r.writePage(tracePage, encodePayload(r.Trace[:count]))
		r.Trace = r.Trace[count:]
	}
	if keys := encodePayload(r.Keys); getPayloadSize(keys) >= r.Limits.CarriedSize {
		r.writePage(keyPage, keys)
		r.Keys = nil
	}
}

func (r *run) writePage(kind pageKind, content converter.RawValue) {
	r.awaitWorkflowTaskCapacity()
	ctx := workflow.WithChildOptions(r.ctx, workflow.ChildWorkflowOptions{
		WorkflowID: r.names.formatPageID(r.Incarnation, kind, r.PageCounts[kind]), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	err := workflow.ExecuteChildWorkflow(ctx, pageWorkflowType, content).GetChildWorkflowExecution().Get(ctx, nil)
	if err != nil && !temporal.IsWorkflowExecutionAlreadyStartedError(err) { // it exists after an operator's reset
		panic(err)
	}
	if r.PageCounts == nil {
		r.PageCounts = map[pageKind]int{}
	}
	r.PageCounts[kind]++
}

func readPage[T any](ctx context.Context, b *Backend, pageID string) (content T, err error) {
	started, err := b.readStartEvent(ctx, pageID, "")
	if errors.Is(err, durable.ErrNotFound) {
		return content, fmt.Errorf("the workflow %q, which holds a page of the instance, has been deleted", pageID)
	} else if err != nil {
		return content, err
	}
	return decodeStored[T](b.getWorkflowConverter(pageID), started.GetInput())
}

// keyPages identifies all key pages that an instance has written so far.
type keyPages struct {
	Incarnation string `json:"incarnation"`
	Count       int    `json:"count"`
}

func (in *instance) getKeyPages() keyPages { return keyPages{in.Incarnation, in.PageCounts[keyPage]} }

// A keyIndex has a hash of each digest in a page, sorted. It takes about 16 KiB.
type keyIndex []uint64

const maxCachedKeyIndexes = 4096

var keyIndexSeed = maphash.MakeSeed()

// findKey looks for an idempotency key in pages, newest first. It reads only those that are not indexed, or that have the key.
func (s *store) findKey(ctx context.Context, pages keyPages, digest string) (result request.Result, found bool, err error) {
	for index := pages.Count - 1; index >= 0 && !found; index-- {
		pageID := s.names.formatPageID(pages.Incarnation, keyPage, index)
		if hashes, isCached := s.keyIndexes.Get(pageID); isCached {
			if _, isCandidate := slices.BinarySearch(hashes, maphash.String(keyIndexSeed, digest)); !isCandidate {
				continue
			}
		}
		keys, err := readPage[map[string]request.Result](ctx, s.Backend, pageID)
		if err != nil {
			return result, false, err
		}
		hashes := make(keyIndex, 0, len(keys))
		for stored := range keys {
			hashes = append(hashes, maphash.String(keyIndexSeed, stored))
		}
		slices.Sort(hashes)
		s.keyIndexes.Add(pageID, hashes)
		result, found = keys[digest]
	}
	return result, found, nil
}
