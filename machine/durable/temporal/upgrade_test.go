package temporal

import (
	"errors"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/durable"
)

func TestRollingDeploy(t *testing.T) {
	t.Parallel()
	backend := newTestBackend(t, client.Options{})
	oldProgram, started, ended, release := newBlockingProgram("v1")
	oldFixture := startFixture(t, backend, oldProgram)
	oldFixture.fireEvents("invoke")
	receiveValue(t, started)

	newProgram := newCounterProgram("v2", "v1")
	newFixture := openFixture(t, backend, newProgram)
	newFixture.startWorker()
	for range 10 {
		newFixture.fireEvents("publish")
	}
	requireErrorIs(t, oldFixture.sendEvent("count", "", ""), durable.ErrVersion)
	close(release)
	requireNoError(t, receiveValue(t, ended))
	newFixture.waitForJobs()
	newFixture.requireEventCount("upgrade", 1)
	newFixture.requireEventCount("publish", 10)
	newFixture.requireEventCount("outcome", 1)
	if oldCount, newCount := len(oldProgram.listCalls()), len(newProgram.listCalls()); oldCount != 1 || newCount != 10 {
		t.Errorf("the old worker ran %d hooks and the new one %d, expected the task and the 10 actions", oldCount, newCount)
	}

	requireNoError(t, oldFixture.Apply(t.Context(), "idle", durable.Input{IsCreate: true}, ""))
	waitUntil(t, "the idle instance is upgraded", func() bool {
		record, err := backend.GetRecord(t.Context(), "counter", "idle")
		requireNoError(t, err)
		return record.Version == "v2"
	})
	waitUntil(t, "the old version is refused", func() bool {
		_, err := backend.OpenStore(t.Context(), oldProgram)
		return errors.Is(err, durable.ErrVersion)
	})
}

func TestEndedInstanceOfUnlistedVersion(t *testing.T) {
	t.Parallel()
	backend := newTestBackend(t, client.Options{})
	oldFixture := openFixture(t, backend, newCounterProgram("v1"))
	stopWorker := oldFixture.startWorker()
	oldFixture.createCounter()
	requireNoError(t, oldFixture.sendEvent("end", "", "key"))
	stopWorker()

	newFixture := openFixture(t, backend, newCounterProgram("v3"))
	requireNoError(t, newFixture.sendEvent("end", "", "key"))
	requireErrorIs(t, newFixture.sendEvent("count", "", ""), machine.Ended)
	requireErrorIs(t, newFixture.Apply(t.Context(), "c", durable.Input{IsCreate: true}, ""), durable.ErrExists)
}
