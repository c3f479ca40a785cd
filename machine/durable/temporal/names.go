package temporal

import (
	"crypto/sha256"
	"fmt"
	"net/url"
)

// These names, and the formats below, are stored in histories.
const (
	pageWorkflowType = "ordain-page"
	jobActivityType  = "ordain-job"
	stepUpdateName   = "ordain-step"
)

// maxWorkflowIDLength is that of the server's columns on PostgreSQL and MySQL.
const maxWorkflowIDLength = 255

// machineNames is the workflow type of a machine's instances, from which its other names derive.
type machineNames string

// escapeName returns text without a slash, a quote or any other character that has a meaning in a name or a query.
func escapeName(text string) string { return url.QueryEscape(text) }

func (b *Backend) getNames(machine string) machineNames {
	return machineNames(escapeName(b.prefix) + "/" + escapeName(machine))
}

// formatWorkflowID escapes id, because the SDK sends a workflow ID in a gRPC header, which must be printable ASCII.
func (n machineNames) formatWorkflowID(id string) string {
	if workflowID := string(n) + "/" + url.PathEscape(id); len(workflowID) <= maxWorkflowIDLength {
		return workflowID
	}
	return fmt.Sprintf("%s#%x", n, sha256.Sum256([]byte(id)))
}

func (n machineNames) formatPageID(incarnation string, kind pageKind, index int) string {
	return fmt.Sprintf("%s:%s:%s:%d", n, incarnation, kind, index)
}

// formatWorkflowQueue returns the task queue of the workflows and actions of one version.
func (n machineNames) formatWorkflowQueue(version string) string {
	return string(n) + "@" + version
}

// formatTaskQueue returns the task queue of the spec's tasks, which have their own concurrency limit.
func (n machineNames) formatTaskQueue(version string) string {
	return n.formatWorkflowQueue(version) + "/tasks"
}

// formatHandoverQueue returns the task queue of placeholder activities, which must not wait for the hooks that they represent.
func (n machineNames) formatHandoverQueue() string { return string(n) + "/handover" }
