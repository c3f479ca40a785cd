package temporal

import (
	"context"
	"encoding/base64"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"golang.org/x/sync/errgroup"

	"github.com/ordain-go/ordain/machine/durable"
)

// ListMachines implements [durable.Backend]. It makes one query for each machine.
func (b *Backend) ListMachines(ctx context.Context) (machines []string, err error) {
	if err := b.prepareCall(ctx); err != nil {
		return nil, err
	}
	prefix := string(b.getNames(""))
	for workflowTypes := []string{pageWorkflowType}; ; {
		response, err := b.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
			PageSize: 1, Query: fmt.Sprintf("%s AND WorkflowType STARTS_WITH '%s' AND WorkflowType NOT IN %s AND %s",
				isRunningCondition, prefix, formatList(workflowTypes), requireTags(liveTag, finishedTag)),
		})
		if err != nil {
			return nil, err
		}
		if len(response.GetExecutions()) == 0 {
			slices.Sort(machines)
			return machines, nil
		}
		workflowType := response.GetExecutions()[0].GetType().GetName()
		workflowTypes = append(workflowTypes, workflowType)
		if escaped, hasPrefix := strings.CutPrefix(workflowType, prefix); hasPrefix { // SQLite's STARTS_WITH ignores case
			machine, err := url.QueryUnescape(escaped)
			if err != nil {
				return nil, fmt.Errorf("workflow type %q: %w", workflowType, err)
			}
			machines = append(machines, machine)
		}
	}
}

// readConcurrency limits the histories that one call reads at once.
const readConcurrency = 16

// A cursor is a position in the server's order: open runs, newest first, and then closed ones.
type cursor struct {
	// NewestStart is the start time of the first run on the first page.
	NewestStart time.Time `json:"start"`
	Token       []byte    `json:"token"`
}

func parseCursor(text string) (position cursor, err error) {
	encoded, err := base64.RawURLEncoding.DecodeString(text)
	if err == nil && text != "" {
		err = json.Unmarshal(encoded, &position)
	}
	if err != nil {
		return position, fmt.Errorf("the cursor %.80q is not the NextCursor of a listing: %w", text, err)
	}
	return position, nil
}

// formatCondition selects the runs that were open at the first page. An instance that has continued as new
// since has its open run before the cursor, and would otherwise be omitted.
func (c *cursor) formatCondition() string {
	if c.Token == nil {
		return isRunningCondition
	}
	return fmt.Sprintf("StartTime <= %[1]s AND (%[2]s OR (ExecutionStatus = 'ContinuedAsNew' AND CloseTime > %[1]s))", formatTime(c.NewestStart), isRunningCondition)
}

// ListRecords implements [durable.Backend]. An instance that continues as new between two pages may be on both.
func (b *Backend) ListRecords(ctx context.Context, query durable.Query) (listing durable.Listing, err error) {
	if err := b.prepareCall(ctx); err != nil {
		return listing, err
	}
	position, err := parseCursor(query.Cursor)
	if err != nil {
		return listing, err
	}
	conditions := []string{position.formatCondition()}
	if len(query.States) > 0 {
		conditions = append(conditions, requireTags(append(formatTags(stateTag, query.States), anyStateTag)...))
	}
	if query.IsFailing {
		conditions = append(conditions, requireTags(failureTag))
	}
	response, err := b.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		Query: b.getNames(query.Machine).formatQuery(conditions...), PageSize: int32(query.GetSize()), NextPageToken: position.Token,
	})
	if err != nil {
		return listing, err
	}
	var workflowIDs []string
	for _, run := range response.GetExecutions() {
		if position.NewestStart.IsZero() {
			position.NewestStart = run.GetStartTime().AsTime()
		}
		if id := run.GetExecution().GetWorkflowId(); !slices.Contains(workflowIDs, id) { // a run that just continued is still listed
			workflowIDs = append(workflowIDs, id)
		}
	}
	records := make([]durable.Record, len(workflowIDs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readConcurrency)
	for i, workflowID := range workflowIDs {
		group.Go(func() error {
			stored, err := b.readInstance(ctx, workflowID)
			if err == nil {
				records[i] = stored.buildRecord(query.Machine)
			} else if !errors.Is(err, durable.ErrNotFound) {
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return listing, err
	}
	listing.Records = slices.DeleteFunc(records, func(record durable.Record) bool { return record.ID == "" || !query.Matches(&record) })
	if position.Token = response.GetNextPageToken(); len(position.Token) > 0 {
		listing.NextCursor = base64.RawURLEncoding.EncodeToString(encodePayload(position).Payload().GetData())
	}
	return listing, nil
}
