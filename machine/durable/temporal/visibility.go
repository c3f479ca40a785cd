package temporal

import (
	"context"
	"iter"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"
)

// SearchAttribute is the one search attribute that the backend uses, of type KeywordList.
// The backend registers it if the namespace lacks it and the client has the permission.
const SearchAttribute = "OrdainTags"

// The values of the search attribute. Visibility lags, so each match is checked against its history.
const (
	versionTag     = "version:"
	stateTag       = "state:"
	liveTag        = "live"
	endedTag       = "ended"
	finishedTag    = "finished"
	failureTag     = "failing"
	stepFailureTag = "step-failing"
	// anyStateTag replaces state tags that would exceed the server's 2 KiB for a search attribute.
	anyStateTag      = "any-state"
	maxStateTagsSize = 1536
)

func formatTags(prefix string, values []string) []string {
	tags := make([]string, len(values))
	for i, value := range values {
		tags[i] = prefix + escapeName(value)
	}
	return tags
}

func (in *instance) listTags() []string {
	tags := formatTags(stateTag, in.Data.ActiveStates)
	if len(strings.Join(tags, `","`)) > maxStateTagsSize {
		tags = []string{anyStateTag}
	}
	tags = append(tags, versionTag+escapeName(in.Data.Version))
	addIf := func(condition bool, tag string) {
		if condition {
			tags = append(tags, tag)
		}
	}
	addIf(!in.isFinished(), liveTag)
	addIf(in.isFinished(), finishedTag)
	addIf(in.Data.Ended, endedTag)
	addIf(len(in.listFailures()) > 0, failureTag)
	addIf(in.StepFailure != nil, stepFailureTag)
	return tags
}

// formatList returns a list for a query. Each value must have passed through escapeName.
func formatList(values []string) string { return "('" + strings.Join(values, "', '") + "')" }

// requireTags returns the condition that a workflow has any of tags.
func requireTags(tags ...string) string { return SearchAttribute + " IN " + formatList(tags) }

// excludeTags returns the condition that a workflow has none of tags.
func excludeTags(tags ...string) string { return SearchAttribute + " NOT IN " + formatList(tags) }

const isRunningCondition = "ExecutionStatus = 'Running'"

// formatQuery returns the query for the machine's runs that meet all conditions.
func (n machineNames) formatQuery(conditions ...string) string {
	return "WorkflowType = '" + string(n) + "' AND " + strings.Join(conditions, " AND ")
}

func formatTime(t time.Time) string { return "'" + t.UTC().Format(time.RFC3339Nano) + "'" }

// iterateWorkflowIDs yields the workflows that match a query, and stops after an error.
func (b *Backend) iterateWorkflowIDs(ctx context.Context, query string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		request := &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 100}
		for {
			response, err := b.client.ListWorkflow(ctx, request)
			if err != nil {
				yield("", err)
				return
			}
			for _, run := range response.GetExecutions() {
				if !yield(run.GetExecution().GetWorkflowId(), nil) {
					return
				}
			}
			if request.NextPageToken = response.GetNextPageToken(); len(request.NextPageToken) == 0 {
				return
			}
		}
	}
}
