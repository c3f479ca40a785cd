package core

import "context"

// The flags in Runtime.word.
const (
	locked             uint64 = 1 << iota // a goroutine is dispatching
	pendingWork                           // it must take the mutex and check the queue before it unlocks
	hasWaiters                            // it must report each configuration to Wait
	inactive                              // the instance has not started, is stopping or has ended
	watchedAlways                         // hooks are timed
	watchedUntilUnlock                    // hooks are timed, because something waits for the goroutine that is dispatching

	flagBits = iota
	flagMask = 1<<flagBits - 1
	// hookShift leaves room for any Index.
	hookShift = flagBits + 16
	// dispatchFlags are cleared with the dispatch lock.
	dispatchFlags = locked | pendingWork | watchedUntilUnlock
)

const (
	// maxInlineJobs is how many queued jobs a caller runs after its own. A new goroutine
	// runs the others, so that an unbounded chain of posts cannot keep Fire from returning.
	maxInlineJobs = 64
	// maxIdleReplies bounds the replies that are kept for reuse.
	maxIdleReplies = 16
)

type jobKind uint8

const (
	fireJob jobKind = iota
	postJob
	internalJob // a timeout or a task's outcome
	startJob
	stopJob
	funcJob
)

// A job is a unit of work for the holder of the dispatch lock.
type job[E Index, F any] struct {
	ctx    context.Context
	run    func() error // the work of an internalJob or a funcJob
	reply  *reply       // set when a caller waits for another goroutine to run the job
	kind   jobKind
	event  E
	fields F
}

// A reply carries the result of a queued job to its caller.
type reply struct {
	result chan error
	caller blockedCall
}

func newReply() *reply { return &reply{result: make(chan error, 1)} }

func (j *job[E, F]) sendResult(result error) {
	if j.reply != nil {
		j.reply.caller.unregister()
		j.reply.result <- result
	}
}

func (r *Runtime[S, E, F, D]) isActive() bool { return r.word.Load()&inactive == 0 }

// call runs j after the jobs queued before it and returns its result.
func (r *Runtime[S, E, F, D]) call(j *job[E, F]) error {
	if word := r.word.Load(); word&locked != 0 || !r.word.CompareAndSwap(word, word|locked) {
		return r.callQueued(j)
	}
	holdsLock, err := r.executeJob(j, &r.word)
	switch {
	case !holdsLock:
	case r.frame.Changed:
		r.publishAndUnlock()
	case !r.tryUnlock():
		r.drain(maxInlineJobs)
	}
	return err
}

// tryUnlock publishes slot 0 and releases the dispatch lock, unless there is more to do.
func (r *Runtime[S, E, F, D]) tryUnlock() bool {
	word := r.word.Load()
	return word&(pendingWork|hasWaiters) == 0 && r.word.CompareAndSwap(word, r.encodeAtom()|word&(inactive|watchedAlways))
}

func (r *Runtime[S, E, F, D]) publishAndUnlock() {
	r.mu.Lock()
	r.copyDataLocked()
	if r.tryUnlock() {
		r.mu.Unlock()
		return
	}
	r.publishAtom(noHook)
	r.mu.Unlock()
	r.drain(maxInlineJobs)
}

func (r *Runtime[S, E, F, D]) callQueued(j *job[E, F]) error {
	caller, err := r.beginBlockingCall()
	if err != nil {
		return err
	}
	r.mu.Lock()
	x := r.getExtensionLocked()
	if last := len(x.replies) - 1; last >= 0 {
		j.reply, x.replies = x.replies[last], x.replies[:last]
	} else {
		j.reply = newReply()
	}
	j.reply.caller = caller
	r.queue.push(*j)
	acquired := r.lockOrWatch()
	r.mu.Unlock()
	if acquired {
		r.drain(maxInlineJobs)
	}
	err = <-j.reply.result
	r.mu.Lock()
	if len(x.replies) < maxIdleReplies {
		x.replies = append(x.replies, j.reply)
	}
	r.mu.Unlock()
	return err
}

// lockOrMarkPendingWork reports whether the caller acquired the dispatch lock,
// and so must drain the queue. The caller holds the mutex.
func (r *Runtime[S, E, F, D]) lockOrMarkPendingWork() (acquired bool) {
	return r.word.Or(locked|pendingWork)&locked == 0
}

// lockOrWatch is lockOrMarkPendingWork for a job that a blocked hook would delay.
func (r *Runtime[S, E, F, D]) lockOrWatch() (acquired bool) {
	if acquired = r.lockOrMarkPendingWork(); !acquired {
		r.watchDispatchLocked()
	}
	return acquired
}

// markPendingWork makes the holder of the dispatch lock call takeNextJob, and
// reports whether there is a holder. The caller holds the mutex.
func (r *Runtime[S, E, F, D]) markPendingWork() bool {
	for {
		if word := r.word.Load(); word&locked == 0 || r.word.CompareAndSwap(word, word|pendingWork) {
			return word&locked != 0
		}
	}
}

// prependJobsLocked queues jobs ahead of all others.
func (r *Runtime[S, E, F, D]) prependJobsLocked(jobs []job[E, F]) {
	if len(jobs) == 0 {
		return
	}
	if r.queue.pushFront(jobs); r.lockOrMarkPendingWork() {
		go r.drainAll()
	}
}

func (r *Runtime[S, E, F, D]) releaseEarlyPostsLocked() {
	if x := r.extension; x != nil {
		r.prependJobsLocked(x.earlyPosts)
		x.earlyPosts = nil
	}
}

// drain runs up to limit queued jobs, and then releases the dispatch lock or passes it to a new goroutine.
func (r *Runtime[S, E, F, D]) drain(limit int) {
	for range limit {
		if !r.runNextJob() {
			return
		}
	}
	go r.drainAll()
}

func (r *Runtime[S, E, F, D]) drainAll() {
	for more := true; more; {
		more = r.runNextJob()
	}
}

// runNextJob runs the oldest queued job, and reports whether the caller still holds the dispatch lock.
func (r *Runtime[S, E, F, D]) runNextJob() bool {
	j, ok := r.takeNextJob()
	if !ok {
		return false
	}
	holdsLock, err := r.executeJob(&j, &r.word)
	if holdsLock {
		r.publish(noHook)
		j.sendResult(err)
	}
	return holdsLock
}

func (r *Runtime[S, E, F, D]) takeNextJob() (job[E, F], bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.publishAtom(noHook); r.stopping && !r.ended {
		return job[E, F]{kind: stopJob}, true
	}
	r.wakeWaitersLocked()
	j, ok := r.queue.pop()
	if !ok {
		r.word.And(^dispatchFlags)
	}
	return j, ok
}

// unlockIfIdle releases the dispatch lock of an instance that has ended, unless a job is queued.
func (r *Runtime[S, E, F, D]) unlockIfIdle() (unlocked bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if unlocked = len(r.queue.getItems()) == 0; unlocked {
		r.word.And(^dispatchFlags)
	}
	return unlocked
}
