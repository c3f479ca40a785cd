package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
)

const (
	// registrationTimeout allows for servers that cache a namespace's attributes for a minute.
	registrationTimeout = 2 * time.Minute
	// registrationLockName is the ID, type and task queue of a workflow that no worker runs.
	registrationLockName     = "ordain-search-attribute-lock"
	registrationLockDuration = 20 * time.Second
)

// registerSearchAttribute returns once queries can use the attribute. It returns the client's namespace.
func (b *Backend) registerSearchAttribute(ctx context.Context) (namespace string, err error) {
	ctx, cancel := context.WithTimeout(ctx, registrationTimeout)
	defer cancel()
	probe := &workflowservice.ListWorkflowExecutionsRequest{PageSize: 1, Query: requireTags(anyStateTag)}
	for {
		_, probeErr := b.client.ListWorkflow(ctx, probe) // sets probe.Namespace, which a client does not otherwise expose
		if !isError[*serviceerror.InvalidArgument](probeErr) {
			return probe.Namespace, probeErr
		}
		if err = b.addSearchAttribute(ctx, probe.Namespace); err == nil && sleep(ctx, 200*time.Millisecond) != nil {
			err = errors.Join(probeErr, ctx.Err())
		}
		if err != nil {
			return "", fmt.Errorf("registering the search attribute %s failed; an administrator can run `temporal operator search-attribute create --namespace %s --name %[1]s --type KeywordList`: %[3]w",
				SearchAttribute, probe.Namespace, err)
		}
	}
}

// addSearchAttribute does nothing while another call holds the lock. With SQL visibility, concurrent
// additions each give the name a column of its own, and queries then miss the workflows in the others.
func (b *Backend) addSearchAttribute(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, registrationLockDuration/2)
	defer cancel()
	lock, err := b.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: registrationLockName, TaskQueue: registrationLockName, WorkflowExecutionTimeout: registrationLockDuration, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, registrationLockName)
	if err == nil {
		_, err = b.client.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{
			Namespace: namespace, SearchAttributes: map[string]enums.IndexedValueType{SearchAttribute: enums.INDEXED_VALUE_TYPE_KEYWORD_LIST},
		})
	}
	switch {
	case err == nil || temporal.IsWorkflowExecutionAlreadyStartedError(err) || isError[*serviceerror.AlreadyExists](err) || isTransient(err):
		return nil
	case lock != nil:
		return errors.Join(err, b.client.TerminateWorkflow(ctx, lock.GetID(), lock.GetRunID(), "the registration failed"))
	}
	return err
}
