package durable_test

import (
	"bytes"
	"encoding/json/v2"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/test/durable/ledger"
)

var (
	soakTime = flag.Duration("soak.time", 5*time.Second, "how long the soak kills processes, on each backend")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of the kills, restarts and requests")
)

// A soak is a set of processes that fire events and run workers on one store.
type soak struct {
	t         *testing.T
	config    soakConfig
	random    *rand.Rand
	processes [3]*exec.Cmd
}

func (s *soak) readLog() (events []soakEvent) {
	content, err := os.ReadFile(s.config.LogPath)
	requireNoError(s.t, err)
	for line := range bytes.Lines(content) {
		// A line is incomplete if it is being written, or if a kill came between two pages of it.
		if start := bytes.LastIndexByte(line, '{'); start >= 0 && bytes.HasSuffix(line, []byte("}\n")) {
			events = append(events, soakEvent{})
			requireNoError(s.t, json.Unmarshal(line[start:], &events[len(events)-1]))
		}
	}
	return events
}

func (s *soak) findLastEntry() (last int) {
	for _, event := range s.readLog() {
		last = max(last, event.Entry)
	}
	return last
}

func (s *soak) killProcess(index int) {
	if process := s.processes[index]; process != nil {
		_ = process.Process.Kill()
		_ = process.Wait()
		if s.processes[index] = nil; process.ProcessState.ExitCode() > 0 {
			s.t.Errorf("a process failed:\n%s", process.Stderr)
		}
	}
}

func (s *soak) killAll() {
	for index := range s.processes {
		s.killProcess(index)
	}
}

func (s *soak) replaceProcess(index int) {
	s.killProcess(index)
	s.config.Seed, s.config.FirstEntry = s.random.Uint64(), max(s.findLastEntry()-10, 0)
	encoded, err := json.Marshal(s.config)
	requireNoError(s.t, err)
	process := exec.Command(os.Args[0])
	process.Env, process.Stderr = append(os.Environ(), soakVariable+"="+string(encoded), "GORACE=halt_on_error=1"), &bytes.Buffer{}
	requireNoError(s.t, process.Start())
	s.processes[index] = process
}

func TestSoak(t *testing.T) {
	for _, kind := range backendKinds {
		t.Run(kind.name, func(t *testing.T) {
			address, restartServer := kind.createRestartableStore(t)
			s := &soak{t: t, config: soakConfig{Kind: kind.name, Address: address, LogPath: filepath.Join(t.TempDir(), "log")}, random: rand.New(rand.NewPCG(*soakSeed, 0))}
			events, err := openSoakLog(s.config.LogPath)
			requireNoError(t, err)
			defer events.file.Close()
			openLedgers := func() (durable.Backend, *ledger.Durable, func()) {
				backend := store{kind, address}.openBackend(t)
				ledgers, err := ledger.NewDurable(t.Context(), backend, events)
				requireNoError(t, err)
				return backend, ledgers, startWorker(t, ledgers, durable.WithLeaseDuration(soakLease))
			}
			backend, ledgers, stopWorker := openLedgers()
			for index := range soakInstanceCount {
				requireNoError(t, ledgers.CreateInstance(t.Context(), formatSoakID(index), ledger.WithAuditDelay(200*time.Millisecond)))
			}
			stopWorker()
			requireNoError(t, backend.Close())

			defer s.killAll()
			killCount, restartCount := s.injectFaults(restartServer)
			s.killAll()

			backend, ledgers, _ = openLedgers()
			for index := range soakInstanceCount {
				requireNoError(t, ledgers.FireClose(t.Context(), formatSoakID(index)))
			}
			for index := range soakInstanceCount {
				waitUntil(t, "every action has run", func() bool {
					record, err := backend.GetRecord(t.Context(), "ledger", formatSoakID(index))
					return err == nil && record.PendingActionCount == 0
				})
			}
			entryCount, repeatCount := s.checkLog(backend)
			t.Logf("%d kills, %d server restarts, %d entries, %d repeated actions", killCount, restartCount, entryCount, repeatCount)
		})
	}
}

// injectFaults kills a process at random intervals, and restarts the server at every twelfth.
func (s *soak) injectFaults(restartServer func()) (killCount, restartCount int) {
	for index := range s.processes {
		s.replaceProcess(index)
	}
	for deadline := time.Now().Add(*soakTime); restartCount == 0 || time.Now().Before(deadline); killCount++ {
		lastEntry := s.findLastEntry()
		waitUntil(s.t, "the processes make progress", func() bool { return s.findLastEntry() > lastEntry })
		time.Sleep(time.Duration(s.random.Int64N(int64(300 * time.Millisecond))))
		if killCount%12 == 5 {
			restartServer()
			restartCount++
		}
		s.replaceProcess(s.random.IntN(len(s.processes)))
	}
	return killCount, restartCount
}

// checkLog compares what the processes saw with the verified history of each instance.
func (s *soak) checkLog(backend durable.Backend) (entryCount, repeatCount int) {
	t := s.t
	numbers := map[int]int{} // by entry
	entryCounts := map[string]int{}
	for index := range soakInstanceCount {
		id := formatSoakID(index)
		for _, step := range parseTrace(t, verifyHistory(t, backend, "ledger/ledger.yaml", id)) {
			if entry, isAppend := step.With.Get("entry"); isAppend {
				if numbers[entry.Int] != 0 {
					t.Errorf("entry %d was applied twice", entry.Int)
				}
				entryCounts[id]++
				numbers[entry.Int] = entryCounts[id]
			}
		}
	}
	publishedCounts, actionIDs, entries := map[string]int{}, map[int]string{}, map[string]int{}
	for _, event := range s.readLog() {
		switch entry, isRepeat := entries[event.ActionID]; {
		case numbers[event.Entry] == 0:
			t.Errorf("entry %d was %s, and is not in the history", event.Entry, event.Kind)
		case event.Kind == "acknowledged":
		case event.Number != numbers[event.Entry]:
			t.Errorf("%+v has the number %d in the history", event, numbers[event.Entry])
		case isRepeat && entry == event.Entry:
			repeatCount++
		case isRepeat || actionIDs[event.Entry] != "":
			t.Errorf("%+v does not have an action ID of its own, or not always the same", event)
		case event.Number != publishedCounts[event.InstanceID]+1:
			t.Errorf("%+v ran after action %d", event, publishedCounts[event.InstanceID])
		default:
			publishedCounts[event.InstanceID], actionIDs[event.Entry], entries[event.ActionID] = event.Number, event.ActionID, event.Entry
		}
	}
	if len(actionIDs) != len(numbers) || len(numbers) == 0 {
		t.Errorf("the actions of %d entries ran, and the histories have %d", len(actionIDs), len(numbers))
	}
	return len(numbers), repeatCount
}
