package temporal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"

	"github.com/ordain-go/ordain/machine/durable"
)

// The SDK records a side effect's value under these names. It cannot change them without breaking replay.
const (
	sideEffectMarkerName = "SideEffect"
	sideEffectDataKey    = "data"
)

// iterateHistory yields the events of a run. An empty runID stands for the current one.
func (b *Backend) iterateHistory(ctx context.Context, workflowID, runID string) iter.Seq2[*history.HistoryEvent, error] {
	return func(yield func(*history.HistoryEvent, error) bool) {
		events := b.client.GetWorkflowHistory(ctx, workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			if isError[*serviceerror.NotFound](err) {
				err = durable.ErrNotFound
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

// readStartEvent returns the first event of a run.
func (b *Backend) readStartEvent(ctx context.Context, workflowID, runID string) (*history.WorkflowExecutionStartedEventAttributes, error) {
	for event, err := range b.iterateHistory(ctx, workflowID, runID) {
		return event.GetWorkflowExecutionStartedEventAttributes(), err
	}
	return nil, durable.ErrNotFound
}

func (b *Backend) getWorkflowConverter(workflowID string) converter.DataConverter {
	return converter.WithDataConverterSerializationContext(b.dataConverter, converter.WorkflowSerializationContext{
		Namespace: *b.namespace.Load(), WorkflowID: workflowID,
	})
}

func decodeStored[T any](dataConverter converter.DataConverter, payloads *common.Payloads) (value T, err error) {
	var raw converter.RawValue
	if err := dataConverter.FromPayloads(payloads, &raw); err != nil {
		return value, err
	}
	return decodePayload[T](raw)
}

// A storedInstance is an instance as of the last event in its history. A job's Attempt
// is set only if the previous run handed it over and it has not ended.
type storedInstance struct {
	*instance
	runID, firstRunID string
}

var errContinued = errors.New("the run continued as new")

// readInstance needs no worker, and sees every step that has been acknowledged.
func (b *Backend) readInstance(ctx context.Context, workflowID string) (storedInstance, error) {
	for {
		if stored, err := b.readRun(ctx, workflowID); !errors.Is(err, errContinued) {
			return stored, err
		}
	}
}

func (b *Backend) readRun(ctx context.Context, workflowID string) (stored storedInstance, err error) {
	workflowConverter := b.getWorkflowConverter(workflowID)
	var workflowType string
	queueByEventID := map[int64]string{}
	for event, err := range b.iterateHistory(ctx, workflowID, "") {
		if err != nil {
			return stored, err
		}
		switch event.GetEventType() {
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED:
			started := event.GetWorkflowExecutionStartedEventAttributes()
			workflowType, stored.runID, stored.firstRunID = started.GetWorkflowType().GetName(), started.GetOriginalExecutionRunId(), started.GetFirstExecutionRunId()
			var input converter.RawValue
			if err = workflowConverter.FromPayloads(started.GetInput(), &input); err == nil {
				stored.instance, err = decodeInstance(input)
			}
		case enums.EVENT_TYPE_MARKER_RECORDED:
			if marker := event.GetMarkerRecordedEventAttributes(); marker.GetMarkerName() == sideEffectMarkerName {
				var record stepRecord
				if record, err = decodeStored[stepRecord](workflowConverter, marker.GetDetails()[sideEffectDataKey]); err == nil {
					stored.applyStep(&record)
				} else if errors.Is(err, errForeignPayload) {
					continue
				}
			}
		case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
			if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled.GetActivityType().GetName() == jobActivityType {
				queueByEventID[event.GetEventId()] = scheduled.GetTaskQueue().GetName()
			}
		case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
			completed := event.GetActivityTaskCompletedEventAttributes()
			if queue, isJob := queueByEventID[completed.GetScheduledEventId()]; isJob {
				activityConverter := converter.WithDataConverterSerializationContext(b.dataConverter, converter.ActivitySerializationContext{
					Namespace: *b.namespace.Load(), WorkflowID: workflowID, WorkflowType: workflowType, ActivityType: jobActivityType, TaskQueue: queue,
				})
				var result jobResult
				if result, err = decodeStored[jobResult](activityConverter, completed.GetResult()); err == nil {
					stored.applyJobResult(&result)
				}
			}
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW:
			return stored, errContinued
		case enums.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED:
			return stored, durable.ErrNotFound
		}
		if err != nil {
			return stored, fmt.Errorf("workflow %q, event %d: %w", workflowID, event.GetEventId(), err)
		}
	}
	return stored, nil
}

// readByID is readInstance for a caller's machine and id.
func (b *Backend) readByID(ctx context.Context, machine, id string) (storedInstance, error) {
	if err := b.prepareCall(ctx); err != nil {
		return storedInstance{}, err
	}
	return b.readInstance(ctx, b.getNames(machine).formatWorkflowID(id))
}

// GetRecord implements [durable.Backend].
func (b *Backend) GetRecord(ctx context.Context, machine, id string) (durable.Record, error) {
	stored, err := b.readByID(ctx, machine, id)
	if err != nil {
		return durable.Record{}, err
	}
	return stored.buildRecord(machine), nil
}

// WriteTrace implements [durable.Backend].
func (b *Backend) WriteTrace(ctx context.Context, w io.Writer, machine, id, version string) error {
	stored, err := b.readByID(ctx, machine, id)
	if err != nil {
		return err
	}
	if version == "" {
		version = stored.Data.Version
	}
	var versions []string
	for index := 0; index <= stored.PageCounts[tracePage]; index++ {
		chunks := stored.Trace
		if index < stored.PageCounts[tracePage] {
			if chunks, err = readPage[[]traceChunk](ctx, b, b.getNames(machine).formatPageID(stored.Incarnation, tracePage, index)); err != nil {
				return err
			}
		}
		var text []byte
		for _, chunk := range chunks {
			versions = slices.Compact(append(versions, chunk.Version))
			if chunk.Version == version {
				for _, line := range chunk.Lines {
					text = append(append(text, line...), '\n')
				}
			}
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	if !slices.Contains(versions, version) {
		return fmt.Errorf("the instance has no steps of version %.80q; its versions are %s", version, strings.Join(versions, ", "))
	}
	return nil
}
