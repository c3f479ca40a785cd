package machinetest

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"runtime/debug"
	"slices"
	"testing/synctest"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// A runConfig is the params and timer durations of a run, and the guard answers of its start.
type runConfig struct {
	params    machine.Fields
	durations durationFunc // nil for the suite's durations
	answers   []machine.Answer
}

// An operation delivers events concurrently, or waits. If it does both, it waits first.
type operation struct {
	events []input
	// answers are what the guards return in each step of the operation.
	answers []machine.Answer
	// A wait ends at timer's deadline plus wait or, if timer is nil, after wait. Being
	// relative, it keeps its meaning when shrinking changes earlier operations.
	timer *spec.Event
	wait  time.Duration
	// isSerialized makes each event wait until the system is idle after the one before.
	isSerialized bool
}

// runBuffers is the memory that consecutive runs share. Allocating it anew would double their cost.
type runBuffers struct {
	records      []record
	steps        []machine.Step // those that the system has reported
	operations   []operation
	trace        []traceEntry
	scratchModel *sim.Machine
}

func (b *runBuffers) resetLengths() {
	b.steps, b.operations, b.trace = b.steps[:0], b.operations[:0], b.trace[:0]
}

// A run drives one system, inside a synctest bubble.
type run struct {
	*conformanceConfig
	*runBuffers
	config          runConfig
	barriers        *barrierFactory // nil unless concurrent events start together
	suite           *Suite
	bubble          bubble
	workers         workerPool
	system          System
	recorder        *Recorder
	candidates      []*candidateState
	now             time.Duration
	durations       []time.Duration  // by timer: the last result of Recorder.Duration, or the suite's duration
	reportsSteps    bool             // the system reports complete steps
	instant         instant          // the latest
	stepCount       int              // elements of steps that belong to an instant
	answers         []machine.Answer // of the running operation
	reportedNames   string           // the last result of System.State
	reportedStates  []*spec.State
	spareCandidates []*candidateState
	inlineEvent     string // the event that callInline is delivering
	hasOutput       bool   // the system has reported something other than its first state
	evidence        *evidence
	taskRuns        []*taskRun // those that have not ended, oldest first

	failure *Failure
	// inconclusive is set when the linearization search exceeds its limits.
	inconclusive bool
}

// executeRun creates a system, calls drive, closes the system, and returns the run.
func (fs *failureSearch) executeRun(config runConfig, drive func(*run)) *run {
	s := fs.suite
	fs.buffers.resetLengths()
	r := &run{
		conformanceConfig: fs.conformanceConfig, runBuffers: &fs.buffers, suite: s,
		config: config, barriers: fs.barriers, evidence: fs.evidence, durations: slices.Clone(s.durations),
	}
	r.candidates = []*candidateState{newCandidate(r.conformanceConfig, s.monitor)}
	durations := config.durations
	if durations == nil {
		durations = func(timer *spec.Event, _ int) time.Duration { return s.durations[getTimerIndex(s.Spec, timer)] }
	}
	leaked := runInBubble(fs.t, func(b bubble) {
		growStack()
		r.bubble, r.workers = b, make(workerPool)
		ctx, cancel := context.WithCancel(context.Background())
		r.recorder = &Recorder{
			spec: s.Spec, hidden: s.hidden, ctx: ctx, params: Values{s.Spec.Params, config.params},
			startTime: time.Now(), durations: durations, startCounts: make([]int, len(s.Spec.Timers)),
			closing: make(chan struct{}), guardCallCounts: map[string]int{}, steps: r.steps,
		}
		r.setAnswers(config.answers)
		r.startSystem(s.New, config.params)
		drive(r)
		r.dischargeObligations()
		// Advancing the clock is slow if the system has a ticker, so do it only if a cleanup failure would be used.
		checksCleanup := r.failure == nil && (fs.cleanupFailure == nil || fs.reportCleanupFailures)
		close(r.recorder.closing)
		r.closeSystem(checksCleanup)
		close(r.workers)
		if cancel(); checksCleanup {
			time.Sleep(shutdownGracePeriod)
		}
	})
	if r.inlineEvent != "" { // the bubble deadlocked
		r.failAtCurrentTime(newMismatch(inlineBlockFormat, r.inlineEvent))
	} else if leaked && r.failure == nil {
		r.recordCleanupFailure("goroutines leaked after this trace and Close")
	}
	if r.hasOutput {
		s.hasOutput.Store(true)
	}
	if r.failure != nil {
		r.failure.config, r.failure.operations = config, slices.Clone(r.operations)
	} else {
		s.recordCoverage(r)
	}
	if r.failure == nil || r.failure.isCleanupFailure {
		fs.evidence.recordRun(r)
	}
	return r
}

// shutdownGracePeriod is the virtual time that goroutines have to exit after Close.
const shutdownGracePeriod = time.Minute

func (r *run) startSystem(newSystem func(*Recorder) System, params machine.Fields) {
	var system System
	if r.callNonBlocking("Suite.New", func() { system = newSystem(r.recorder) }) {
		r.system = system
		r.checkEvents()
	}
	r.observeSystem([]input{newStartInput(params)})
}

func (r *run) setAnswers(answers []machine.Answer) {
	r.answers = r.suite.restrictAnswers(answers)
	r.recorder.setAnswers(r.answers)
}

func (r *run) isActive() bool { return r.failure == nil && !r.inconclusive }

func (r *run) isFinal() bool { return r.candidates[0].model.HasEnded() }

func (r *run) callWithRecover(name string, f func()) {
	defer func() {
		if value := recover(); value != nil {
			r.recorder.Errorf("%s panicked: %v\n\n%s", name, value, debug.Stack())
		}
	}()
	f()
}

func (r *run) checkEvents() {
	for _, event := range r.spec.Events {
		switch isEvent, isRequest := r.system.Events[event.Name] != nil, r.system.Requests[event.Name] != nil; {
		case isEvent && isRequest:
			r.recorder.Errorf("both System.Events and System.Requests have the event %q", event.Name)
		case isRequest && event.IsFact():
			r.recorder.Errorf("System.Requests has %q, which has `arrives` and so cannot be refused; move it to System.Events", event.Name)
		case !isEvent && !isRequest && !event.Internal && event.Task == nil:
			r.recorder.Errorf("System.Events has no function for the event %q", event.Name)
		}
	}
	r.checkEventNames("System.Events", maps.Keys(r.system.Events))
	r.checkEventNames("System.Requests", maps.Keys(r.system.Requests))
}

func (r *run) checkEventNames(field string, names iter.Seq[string]) {
	var messages []string
	for name := range names {
		switch event := r.spec.FindEvent(name); {
		case event == nil || event.Timer:
			messages = append(messages, fmt.Sprintf("%q, which is not an event of the spec", name))
		case event.Internal:
			messages = append(messages, fmt.Sprintf("%q, which is an internal event", name))
		case event.Task != nil:
			messages = append(messages, fmt.Sprintf("%q, which is the outcome of a task; call Recorder.RunTask in the task", name))
		}
	}
	if messages != nil {
		r.recorder.Errorf("%s has %s", field, slices.Min(messages))
	}
}

// prepareDelivery returns a function that gives in to the system, and may block.
func (r *run) prepareDelivery(in *input) (deliver func()) {
	event := r.spec.FindEvent(in.event)
	if event.Task != nil {
		return r.prepareOutcome(event.Task, *in)
	}
	with := Values{event.Fields, in.fields}
	if request := r.system.Requests[in.event]; request != nil {
		return r.prepareRequest(in, func() error { return request(with) })
	}
	send := r.system.Events[in.event]
	return func() { r.callWithRecover(event.Name, func() { send(with) }) }
}

// maxExpirations truncates a wait, which bounds the cost of a short periodic timer.
const maxExpirations = 100

func (r *run) applyOperation(op operation) {
	r.operations = append(r.operations, op)
	r.setAnswers(op.answers)
	if op.events != nil {
		r.deliverEvents(op)
		return
	}
	for end, expirations := r.now+r.computeWait(op), 0; r.now < end && expirations < maxExpirations && r.isActive(); expirations++ {
		until := end
		for _, c := range r.candidates {
			until = min(until, c.findNextDeadline().latest)
		}
		time.Sleep(until - r.now)
		r.now = until
		r.observeSystem(nil)
	}
}

func (r *run) deliverEvents(op operation) {
	if op.isUnpolled() {
		wait := r.computeWait(op)
		time.Sleep(wait)
		r.now += wait
	}
	inputs := op.events
	if r.system.Requests != nil {
		inputs = slices.Clone(inputs) // prepareDelivery sets their refusals
	}
	var barrier *startBarrier
	if op.isBurst() && !op.isSerialized && r.barriers != nil {
		barrier = r.barriers.newBarrier(len(inputs))
	}
	for i := range inputs {
		switch deliver := r.prepareDelivery(&inputs[i]); {
		case !op.isBurst() && r.suite.Serialized:
			r.callInline(inputs[i].event, deliver)
		case !op.isBurst():
			r.workers.submitCall(deliver)
		case op.isSerialized:
			r.workers.submitCall(deliver)
			synctest.Wait()
		default: // a shared worker would serialize the events, and mask a race
			go func(barrier *startBarrier) {
				growStack()
				barrier.waitForOthers()
				deliver()
			}(barrier)
		}
	}
	r.observeSystem(inputs)
}

// callInline delivers an event without the two goroutine switches of a worker.
func (r *run) callInline(event string, deliver func()) {
	r.inlineEvent = event
	if deliver(); time.Since(r.recorder.startTime) > r.now {
		r.recorder.Errorf(inlineBlockFormat, event)
		r.now = time.Since(r.recorder.startTime)
	}
	r.inlineEvent = ""
}

const inlineBlockFormat = "the function for the event %q blocked, but Suite.Serialized is set"

// computeWait returns how long op would wait, starting now.
func (r *run) computeWait(op operation) time.Duration {
	if op.timer == nil {
		return op.wait
	}
	i := getTimerIndex(r.spec, op.timer)
	for _, c := range r.candidates {
		switch {
		case !c.model.IsArmed(op.timer):
		case op.wait < 0:
			return c.deadlines[i].earliest - r.now + op.wait
		default:
			return c.deadlines[i].latest - r.now + op.wait
		}
	}
	return r.durations[i] + r.tolerance + op.wait // the system may run a timer that is not armed in the model
}

// observeSystem waits until the system's goroutines block, and linearizes each instant up to r.now.
func (r *run) observeSystem(inputs []input) {
	synctest.Wait()
	r.querySystem()
	var adapterError string
	r.records, r.steps, adapterError = r.recorder.drainRecords(r.records)
	r.reportsSteps = len(r.steps) > 0
	for rest, at := r.records, time.Duration(-1); at < r.now && r.isActive(); {
		if at = r.now; len(rest) > 0 {
			at = rest[0].at
		}
		now := &r.instant
		*now = instant{at: at, previous: now.at, answers: r.answers, durations: r.durations, tasks: make([]systemTask, len(r.spec.Tasks))}
		if at == r.now {
			now.inputs, now.states = inputs, r.reportedStates
		}
		if r.reportsSteps {
			now.steps = r.steps[r.stepCount:r.stepCount]
		}
		for ; len(rest) > 0 && rest[0].at == at; rest = rest[1:] {
			r.applyRecord(now, rest[0])
		}
		for _, unfinished := range r.taskRuns {
			if task := &now.tasks[unfinished.task.Index]; !unfinished.isCancelled {
				task.active = append(task.active, unfinished)
			}
		}
		r.linearizeInstant(now)
	}
	if adapterError != "" {
		r.failure = nil // the adapter's error is closer to the root cause
		r.failAtCurrentTime(newMismatch("%s", adapterError))
	}
}

func (r *run) applyRecord(now *instant, e record) {
	r.hasOutput = r.hasOutput || e.timer == nil
	switch {
	case e.isStep:
		now.steps = now.steps[:len(now.steps)+1]
		r.stepCount++
	case e.timer != nil:
		r.durations[getTimerIndex(r.spec, e.timer)] = e.duration
	case e.started != nil:
		r.taskRuns = append(r.taskRuns, e.started)
		now.tasks[e.started.task.Index].started = append(now.tasks[e.started.task.Index].started, e.started)
	case e.cancelled != nil:
		e.cancelled.isCancelled = true
	case e.refusal != nil:
		r.applyRefusal(now, e.refusal)
	case e.discarded != nil:
		now.tasks[e.discarded.Index].discardCount++
	default:
		now.calls = append(now.calls, e.call)
	}
}

func (r *run) linearizeInstant(now *instant) {
	switch search := findLinearizations(r.candidates, r.spareCandidates, now); {
	case search.exceedsLimit():
		r.inconclusive = true
	case len(search.candidates) == 0:
		r.trace = append(r.trace, traceEntry{*now, search.summary})
		r.recordFailure(search.mismatch)
	default:
		r.candidates, r.spareCandidates = search.candidates, r.candidates
		r.evidence.recordStates(now.states)
		if search.stepCount > 0 || len(now.calls) > 0 {
			r.trace = append(r.trace, traceEntry{*now, r.candidates[0].summarizeInstant()})
		}
	}
}

func (r *run) recordFailure(m *mismatch) {
	if r.failure == nil {
		r.failure = newFailure(r.spec, m, buildTrace(r.trace))
	}
}

// failAtCurrentTime is recordFailure for a mismatch found after the last trace entry. It
// appends any elapsed wait.
func (r *run) failAtCurrentTime(m *mismatch) {
	if r.isActive() && r.now > r.trace[len(r.trace)-1].at {
		r.traceIdleWait()
	}
	r.recordFailure(m)
}

// traceIdleWait appends a wait, in which nothing happened, that ends now.
func (r *run) traceIdleWait() {
	summary := r.candidates[0].summarizeInstant()
	summary.guards = nil
	r.trace = append(r.trace, traceEntry{instant{at: r.now}, summary})
}

func (r *run) recordCleanupFailure(message string) {
	r.failAtCurrentTime(newMismatch("%s", message))
	r.failure.isCleanupFailure, r.failure.bubble = true, r.bubble
}

// computeIdleTimeout returns how long to wait for a pending action when the model has no armed timer.
func (r *run) computeIdleTimeout() time.Duration {
	return slices.Max(append(slices.Clip(r.durations), time.Minute)) + r.tolerance
}

// closeSystem fails the run unless Close returns before a timeout. It calls Close in
// another goroutine, because a blocked Close would deadlock the bubble and mask the failure's
// trace.
func (r *run) closeSystem(checksCleanup bool) {
	if r.system.Close == nil {
		return
	}
	closed := make(chan struct{})
	r.workers.submitCall(func() {
		defer close(closed)
		r.callWithRecover("Close", r.system.Close)
	})
	timeout := r.computeIdleTimeout()
	if checksCleanup {
		timeout *= 10
	}
	select {
	case <-closed:
		if _, _, adapterError := r.recorder.drainRecords(nil); adapterError != "" {
			r.failAtCurrentTime(newMismatch("%s", adapterError))
		}
	case <-time.After(timeout):
		if r.failure == nil {
			r.recordCleanupFailure("Close does not return after this trace")
		}
	}
}
