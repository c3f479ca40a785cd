package durable_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/ledger"
)

// soakVariable makes the test binary a soak process, and holds its soakConfig.
const soakVariable = "ORDAIN_SOAK_PROCESS"

const (
	soakInstanceCount = 6
	soakCallerCount   = 3
	soakLease         = time.Second
)

type soakConfig struct {
	Kind, Address, LogPath string
	Seed                   uint64
	// The process sends the entries from FirstEntry on. Those of the processes overlap, so requests race and repeat.
	FirstEntry int
}

// A soakEvent is a line of the log that the processes share.
type soakEvent struct {
	Kind, InstanceID, ActionID string
	Number, Entry              int
}

// A soakLog is opened for appending, so that each line is whole and the lines are in order of time.
type soakLog struct{ file *os.File }

func openSoakLog(path string) (soakLog, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return soakLog{file}, err
}

func (l soakLog) write(event soakEvent) error {
	line, err := json.Marshal(event)
	if err == nil {
		_, err = l.file.Write(append(line, '\n'))
	}
	return err
}

func (l soakLog) Publish(ctx context.Context, number, entry int) error {
	if rand.N(20) == 0 {
		return errors.New("injected failure")
	}
	return l.write(soakEvent{"published", durable.GetInstanceID(ctx), durable.GetActionID(ctx), number, entry})
}

func (soakLog) Audit(context.Context) error {
	time.Sleep(rand.N(20 * time.Millisecond))
	return nil
}

func formatSoakID(entry int) string { return fmt.Sprint("ledger-", entry%soakInstanceCount) }

// runSoakProcess fires events and runs a worker, until it is killed or a minute has passed.
func runSoakProcess() {
	log.SetOutput(os.Stderr)
	time.AfterFunc(time.Minute, func() { os.Exit(0) })
	var config soakConfig
	if err := json.Unmarshal([]byte(os.Getenv(soakVariable)), &config); err != nil {
		log.Fatal(err)
	}
	events, err := openSoakLog(config.LogPath)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	var ledgers *ledger.Durable
	retryUntilSuccess(func() error {
		backend, err := findBackendKind(config.Kind).open(ctx, config.Address)
		if err == nil {
			ledgers, err = ledger.NewDurable(ctx, backend, events)
		}
		return err
	})
	for caller := range soakCallerCount {
		go sendEntries(ledgers, events, config.FirstEntry, rand.New(rand.NewPCG(config.Seed, uint64(caller))))
	}
	log.Fatal(ledgers.RunWorker(ctx, durable.WithLeaseDuration(soakLease), durable.WithPollInterval(20*time.Millisecond), durable.WithRetryDelays(time.Millisecond, 50*time.Millisecond)))
}

func findBackendKind(name string) backendKind {
	for _, kind := range backendKinds {
		if kind.name == name {
			return kind
		}
	}
	panic("no backend " + name)
}

func sendEntries(ledgers *ledger.Durable, events soakLog, firstEntry int, random *rand.Rand) {
	for entry := firstEntry; ; entry += random.IntN(3) {
		retryUntilSuccess(func() error {
			// Some calls time out in the middle of their commit.
			timeout := 5 * time.Second
			if random.IntN(10) == 0 {
				timeout = time.Duration(random.Int64N(int64(time.Millisecond)))
			}
			ctx, cancel := context.WithTimeout(durable.WithIdempotencyKey(context.Background(), fmt.Sprint(entry)), timeout)
			defer cancel()
			return ledgers.FireAppend(ctx, formatSoakID(entry), entry)
		})
		if err := events.write(soakEvent{Kind: "acknowledged", InstanceID: formatSoakID(entry), Entry: entry}); err != nil {
			log.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
	}
}

func retryUntilSuccess(try func() error) {
	for try() != nil {
		time.Sleep(10 * time.Millisecond)
	}
}
