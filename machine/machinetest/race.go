package machinetest

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
)

const (
	// timeoutPerCheck bounds the search of event pairs in real time, for each of -rapid.checks.
	timeoutPerCheck = 30 * time.Millisecond
	// Two calls to the same code race most often, so other pairs get fewer attempts.
	attemptRatio = 4
	// raceReplayCount is the number of replays that measure how often a race fails.
	raceReplayCount = 100
	// serialReplayCount is the number of replays of each sequential order, for systems that are not deterministic.
	serialReplayCount = 20
)

// A burstCase is a sequential prefix and then two concurrent events.
type burstCase struct {
	config        runConfig
	operations    []operation
	isSameEvent   bool
	parallelCount int // attempts in which the events ran in parallel
}

func (op operation) isBurst() bool { return len(op.events) > 1 }

// listBurstCases pairs the event of each transition on the covering paths with each input that may accompany it.
func (fs *failureSearch) listBurstCases(paths [][]machine.Step) (cases []*burstCase) {
	isListed := map[string]bool{}
	for _, path := range paths {
		fs.runPath(path, func(r *run, op operation) {
			if op.events == nil {
				return
			}
			first, model := op.events[0], r.candidates[0].model.Clone()
			step, _ := first.applyTo(model, op.answers) // the input is valid
			transition := fmt.Sprint(formatStates(r.candidates[0].model.GetActiveStates()), step.Event, step.Actions, step.FormatState())
			if isListed[transition] {
				return
			}
			isListed[transition] = true
			for _, kind := range fs.suite.inputKinds {
				second, isDeliverable := kind.findInput(0, r.isDeliverableInput)
				if second.event == first.event && !second.isLate {
					second = first
				}
				if op.events = []input{first, second}; isDeliverable && r.canDeliver(op) {
					cases = append(cases, &burstCase{config: r.config, operations: append(slices.Clone(r.operations), op), isSameEvent: second.event == first.event})
				}
			}
		}, func(*run) {})
	}
	return cases
}

// findRace repeats the burst cases in rounds, and returns the first failure or nil. An attempt
// counts only if its events ran in parallel, which takes longer on a busy machine.
func (fs *failureSearch) findRace() *Failure {
	if fs.suite.Serialized {
		return nil
	}
	fs.barriers = newBarrierFactory()
	paths, err := fs.suite.findPaths(fs.t)
	if err != nil {
		return nil // the spec is too large to explore, so the random bursts use the barriers
	}
	defer func() { fs.barriers = nil }()
	cases, checkCount := fs.listBurstCases(paths.Cover), getCheckCount()
	deadline := time.Now().Add(time.Duration(checkCount) * timeoutPerCheck)
	if runtime.GOMAXPROCS(0) == 1 {
		deadline = time.Now()
	}
	attemptCount, parallelCount := 0, 0
	for round := 0; len(cases) > 0 && (round == 0 || time.Now().Before(deadline)); round++ {
		for _, c := range cases {
			if !c.isSameEvent && round%attemptRatio != 0 {
				continue
			}
			if time.Now().After(deadline) {
				fs.barriers = nil // finish the round quickly
			}
			if f := fs.filterFailure(fs.replayOperations(c.config, c.operations)); f != nil {
				return f
			}
			if attemptCount++; fs.barriers != nil && fs.barriers.last.wasParallel() {
				c.parallelCount++
				parallelCount++
			}
		}
		cases = slices.DeleteFunc(cases, func(c *burstCase) bool {
			return c.parallelCount >= checkCount || !c.isSameEvent && c.parallelCount*attemptRatio >= checkCount
		})
	}
	fs.t.Logf("pairs of events were delivered %d times, %d of them in parallel", attemptCount, parallelCount)
	if 2*parallelCount < attemptCount {
		fs.t.Log("that is weak evidence against races, which need two idle cores")
	}
	return nil
}

// getCheckCount returns the number of runs that rapid.Check makes.
func getCheckCount() int {
	count, _ := strconv.Atoi(flag.Lookup("rapid.checks").Value.String()) // it is an int flag
	if testing.Short() {
		return count / 5
	}
	return count
}

// classifyRace sets f.Race if the failure needs concurrency: it goes away when the events of
// its last burst are delivered one by one, in any order.
func (fs *failureSearch) classifyRace(f *Failure) {
	index := -1
	for i, op := range f.operations {
		if op.isBurst() {
			index = i
		}
	}
	if index < 0 {
		return
	}
	countFailures := func(operations []operation, replayCount int) (failureCount int) {
		for range replayCount {
			if found := fs.replayOperations(f.config, operations).failure; found != nil && found.isSameKind(f) {
				failureCount++
			}
		}
		return failureCount
	}
	burst, operations := f.operations[index].events, slices.Clone(f.operations)
	for i := range operations {
		operations[i].isSerialized = true
	}
	for _, order := range listPermutations(burst) {
		if operations[index].events = order; countFailures(operations, serialReplayCount) > 0 {
			f.Message += "\n\nthis is no race: it also fails when the events are delivered one by one, as " + strings.Join(formatInputs(order), ", ")
			return
		}
	}
	f.Race = formatInputs(burst)
	f.Message = fmt.Sprintf("the events pass one by one in any order; delivered concurrently, they failed again in %d of %d replays\n\n%s",
		countFailures(f.operations, raceReplayCount), raceReplayCount, f.Message)
}

func formatInputs(inputs []input) (texts []string) {
	for _, in := range inputs {
		texts = append(texts, in.String())
	}
	return texts
}

func listPermutations(inputs []input) (orders [][]input) {
	if len(inputs) == 0 {
		return [][]input{nil}
	}
	for i, last := range inputs {
		for _, order := range listPermutations(slices.Concat(inputs[:i], inputs[i+1:])) {
			orders = append(orders, append(order, last))
		}
	}
	return orders
}
