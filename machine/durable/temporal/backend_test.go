package temporal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

// newInterceptingOptions returns the options of a client whose calls of method fail if getError returns an error.
func newInterceptingOptions(method string, getError func() error) (options client.Options) {
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(
		func(ctx context.Context, path string, request, reply any, connection *grpc.ClientConn, invoke grpc.UnaryInvoker, callOptions ...grpc.CallOption) error {
			if strings.HasSuffix(path, "/"+method) {
				if err := getError(); err != nil {
					return err
				}
			}
			return invoke(ctx, path, request, reply, connection, callOptions...)
		})}
	return options
}

func TestFireWithoutWorkerTimesOut(t *testing.T) {
	t.Parallel()
	f := openFixture(t, newTestBackend(t, client.Options{}), newCounterProgram("v1"))
	f.createCounter()
	f.requestTimeout = 500 * time.Millisecond
	err := f.sendEvent("count", "", "key")
	requireErrorIs(t, err, ErrTimeout)
	requireErrorIs(t, err, durable.ErrOutcomeUnknown)
	if !strings.Contains(err.Error(), "RunWorker") {
		t.Errorf("the error is %q, expected it to name RunWorker", err)
	}
	f.requestTimeout = testTimeout
	f.startWorker()
	requireNoError(t, f.sendEvent("count", "", "key"))
	f.requireEventCount("count", 1)
}

// It is not parallel, because the race detector makes its large payloads slow.
func TestSizeLimits(t *testing.T) {
	program, _, _, release := newBlockingProgram("v1")
	backend := newTestBackend(t, client.Options{})
	backend.runLimits = defaultRunLimits
	f := startFixture(t, backend, program)
	requireErrorIs(t, f.sendEvent("count", strings.Repeat("x", 3<<20), ""), ErrTooLarge)

	// Concurrent events of the largest size fill both the snapshot and the backlog.
	text := strings.Repeat("<", maxInputSize-2)
	var group errgroup.Group
	var refusedCount atomic.Int64
	for _, event := range slices.Repeat([]string{"append", "publish"}, 7) {
		group.Go(func() error {
			err := f.sendEvent(event, text, "")
			if errors.Is(err, ErrTooLarge) {
				refusedCount.Add(1)
				return nil
			}
			return err
		})
	}
	requireNoError(t, group.Wait())
	f.forceContinuation()
	f.requireEventCount("append", 3)
	f.requireEventCount("publish", 5)
	if count := refusedCount.Load(); count != 6 {
		t.Errorf("%d events were refused, expected 6", count)
	}
	close(release)
	f.waitForJobs()
	requireNoError(t, f.sendEvent("publish", text, ""))
	f.replayRuns()
}

func TestNamesStayData(t *testing.T) {
	t.Parallel()
	backend := newTestBackend(t, client.Options{})
	backend.prefix += `' OR "%_\`
	longID := strings.Repeat("é", durable.MaxIDLength/2)
	idsByMachine := map[string][]string{"a": {"' OR '1'='1", "b/c", longID[2:] + "x", longID}, "a/b": {"c"}, "x') OR ('": {"c"}}
	for name, ids := range idsByMachine {
		program := newCounterProgram("v1")
		program.info.Machine = name
		f := openFixture(t, backend, program)
		for _, id := range ids {
			requireNoError(t, f.Apply(t.Context(), id, durable.Input{IsCreate: true}, ""))
		}
	}
	for name, ids := range idsByMachine {
		waitUntil(t, "each instance is listed", func() bool {
			return slices.Equal(slices.Sorted(slices.Values(listIDs(t, backend, durable.Query{Machine: name, States: []string{"open"}}))), ids)
		})
	}
	if ids := listIDs(t, backend, durable.Query{Machine: "a", States: []string{"x', 'live"}}); len(ids) > 0 {
		t.Errorf("the IDs are %q, expected none", ids)
	}
	machines, err := backend.ListMachines(t.Context())
	requireNoError(t, err)
	if expected := []string{"a", "a/b", "x') OR ('"}; !slices.Equal(machines, expected) {
		t.Errorf("the machines are %q, expected %q", machines, expected)
	}
}

func TestStateTagsFitInSearchAttribute(t *testing.T) {
	var stored instance
	for i := range 200 {
		stored.Data.ActiveStates = append(stored.Data.ActiveStates, fmt.Sprint("region-", i))
	}
	if tags := stored.listTags(); !slices.Contains(tags, anyStateTag) || getPayloadSize(encodePayload(tags)) > 2048 {
		t.Errorf("the tags are %v, expected %s instead of the states", tags, anyStateTag)
	}
}

func createNamespace(t *testing.T) string {
	t.Helper()
	namespace := rand.Text()
	_, err := dialServer(t, client.Options{}).WorkflowService().RegisterNamespace(t.Context(), &workflowservice.RegisterNamespaceRequest{
		Namespace: namespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	requireNoError(t, err)
	return namespace
}

func TestSearchAttributeRegistration(t *testing.T) {
	t.Parallel()
	namespace := createNamespace(t)
	options := newInterceptingOptions("AddSearchAttributes", func() error { return serviceerror.NewPermissionDenied("denied", "") })
	options.Namespace = namespace
	_, err := newTestBackend(t, options).OpenStore(t.Context(), newCounterProgram("v1"))
	if expected := "search-attribute create --namespace " + namespace + " --name OrdainTags --type KeywordList"; err == nil || !strings.Contains(err.Error(), expected) {
		t.Fatalf("the error is %v, expected it to contain %q", err, expected)
	}

	connection := dialServer(t, client.Options{Namespace: namespace})
	var group errgroup.Group
	for range 16 {
		group.Go(func() error { return NewBackend(connection).prepareCall(t.Context()) })
	}
	requireNoError(t, group.Wait())
	description, err := connection.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
	requireNoError(t, err)
	if aliases := description.GetConfig().GetCustomSearchAttributeAliases(); len(aliases) != 1 {
		t.Errorf("the namespace's search attributes are %v, expected one", aliases)
	}
}

func TestOtherNamespaceAndCodec(t *testing.T) {
	t.Parallel()
	namespace := createNamespace(t)
	dataConverter := converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true}))
	backend := newTestBackend(t, client.Options{Namespace: namespace, DataConverter: dataConverter}, WithDataConverter(dataConverter))
	f := startFixture(t, backend, newCounterProgram("v1"))
	f.fireEvents("publish")
	requireErrorIs(t, f.sendEvent("refuse", "", ""), machine.Ended)
	f.forceContinuation()
	f.waitForJobs()
	f.requireEventCount("publish", 1)
	_, err := NewBackend(backend.client, WithPrefix(backend.prefix)).GetRecord(t.Context(), "counter", "c")
	requireErrorIs(t, err, errForeignPayload)
}

func TestCancellationRequestIsIgnored(t *testing.T) {
	t.Parallel()
	f := startFixture(t, newTestBackend(t, client.Options{}), newCounterProgram("v1"))
	requireNoError(t, f.client.CancelWorkflow(t.Context(), f.names.formatWorkflowID("c"), ""))
	f.fireEvents("publish")
	f.waitForJobs()
	f.forceContinuation()
	f.requireEventCount("publish", 1)
}
