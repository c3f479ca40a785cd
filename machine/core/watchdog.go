package core

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"
	"weak"

	"github.com/ordain-go/ordain/machine"
)

// defaultSlowHookThreshold is how long a hook runs before it is logged.
const defaultSlowHookThreshold = time.Second

// A watchdog logs a hook that runs too long. Its timer is not cancelled when a hook
// returns, so an instance sets at most one for each threshold, however many hooks it calls.
type watchdog struct {
	stopwatch
	threshold time.Duration // zero or less disables the log
	onExpiry  func()

	// hookStart is the clock at the start of the running hook. It is written before the hook is published.
	hookStart atomic.Int64
	isArmed   atomic.Bool
	// loggedStart is the hookStart of the last hook that was logged, or -1.
	loggedStart atomic.Int64
}

func (w *watchdog) setHookStart(now time.Duration) { w.hookStart.Store(int64(now)) }

func (w *watchdog) arm(delay time.Duration) {
	if !w.isArmed.Load() {
		w.startTimer(delay)
	}
}

func (w *watchdog) startTimer(delay time.Duration) {
	if w.threshold > 0 && !w.isArmed.Swap(true) {
		time.AfterFunc(delay, w.onExpiry)
	}
}

// SetSlowHookThreshold has every hook timed, and logged once it has run for threshold. Zero or less disables the log.
func (r *Runtime[S, E, F, D]) SetSlowHookThreshold(threshold time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasSlowHookThreshold = true
	if r.getWatchdogLocked().threshold = threshold; threshold > 0 {
		r.word.Or(watchedAlways)
	}
}

func (r *Runtime[S, E, F, D]) getWatchdogLocked() *watchdog {
	if w := r.watchdog.Load(); w != nil {
		return w
	}
	target := weak.Make(r) // a pending timer must not keep the instance alive
	w := &watchdog{stopwatch: stopwatch{time.Now()}, threshold: defaultSlowHookThreshold, onExpiry: func() {
		if r := target.Value(); r != nil {
			r.checkRunningHook()
		}
	}}
	w.loggedStart.Store(-1)
	r.watchdog.Store(w)
	return w
}

// watchDispatchLocked starts to time the hooks of the goroutine that holds the dispatch lock.
// An instance that nothing observes or waits for therefore never reads the clock for a hook.
func (r *Runtime[S, E, F, D]) watchDispatchLocked() {
	if r.word.Load()&(watchedAlways|watchedUntilUnlock) == 0 {
		w := r.getWatchdogLocked()
		w.setHookStart(w.readClock())
		r.word.Or(watchedUntilUnlock)
		w.arm(w.threshold)
	}
}

// getRunningHook returns nil unless a timed hook is running. start is its watchdog.hookStart.
func (r *Runtime[S, E, F, D]) getRunningHook() (running *machine.RunningHook, start time.Duration) {
	word := r.word.Load()
	hook := hookID(word >> hookShift)
	if hook == noHook || word&(watchedAlways|watchedUntilUnlock) == 0 {
		return nil, 0
	}
	w := r.watchdog.Load()
	// The clock is read first. If another hook begins in between, the time is then too short, and never too long.
	now := w.readClock()
	start = time.Duration(w.hookStart.Load())
	running = &machine.RunningHook{Since: w.getTime(start), IsSlow: w.threshold > 0 && now-start >= w.threshold}
	running.Kind, running.Name = r.definition.describeHook(hook)
	return running, start
}

// checkRunningHook runs on the timer's goroutine.
func (r *Runtime[S, E, F, D]) checkRunningHook() {
	w := r.watchdog.Load()
	w.isArmed.Store(false) // before the hook is read, so that one side or the other arms the timer for a new hook
	switch hook, start := r.getRunningHook(); {
	case hook == nil:
	case !hook.IsSlow:
		w.arm(w.threshold - (w.readClock() - start))
	case w.loggedStart.Swap(int64(start)) != int64(start):
		r.logSlowHook(hook, w.readClock()-start)
	}
}

func (r *Runtime[S, E, F, D]) logSlowHook(hook *machine.RunningHook, elapsed time.Duration) {
	defer func() { _ = recover() }() // as in a step, a logger's panic must not end the program
	attrs := []slog.Attr{slog.String("kind", string(hook.Kind))}
	if hook.Name != "" {
		attrs = append(attrs, slog.String("hook", hook.Name))
	}
	r.logAttrs(context.Background(), slog.LevelWarn, "slow hook: the machine is blocked until it returns", append(attrs,
		slog.Duration("elapsed", elapsed.Round(time.Millisecond)), slog.String("state", r.definition.Chart.States[r.State()].Name))...)
}
