package core

// publish makes the frame's data, and the hook that is about to run, visible to other goroutines.
func (r *Runtime[S, E, F, D]) publish(hook hookID) {
	if !r.frame.Changed {
		r.publishAtom(hook)
		return
	}
	r.mu.Lock()
	r.copyDataLocked()
	r.publishAtom(hook)
	r.mu.Unlock()
}

func (r *Runtime[S, E, F, D]) publishLocked() {
	r.copyDataLocked()
	r.publishAtom(noHook)
}

func (r *Runtime[S, E, F, D]) copyDataLocked() {
	r.Published, r.frame.Changed, r.hasCopiedData = r.frame.Data, false, true
	if len(r.layout.Timers) > 0 && !r.ended {
		r.scheduleClockLocked(r.layout.Timers)
	}
}

func (r *Runtime[S, E, F, D]) encodeAtom() uint64 { return uint64(r.layout.Slots[0]) << flagBits }

func (r *Runtime[S, E, F, D]) publishAtom(hook hookID) {
	// Other goroutines change only the flags, so the difference stays valid.
	if difference := r.encodeAtom() + uint64(hook)<<hookShift - r.word.Load()&^flagMask; difference != 0 {
		r.word.Add(difference)
	}
}

// getPublishedLocked brings slot 0 of Published up to date, and returns its layout.
func (r *Runtime[S, E, F, D]) getPublishedLocked() Layout[S] {
	layout := r.definition.GetLayout(&r.Published)
	layout.Slots[0] = S(r.word.Load() >> flagBits)
	return layout
}

// Load reads a param or var of Published from any goroutine.
func (r *Runtime[S, E, F, D]) Load[T any](value *T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *value
}

// State returns the deepest state that contains every active leaf.
func (r *Runtime[S, E, F, D]) State() S {
	if atom := S(r.word.Load() >> flagBits); !r.definition.Chart.States[atom].Parallel {
		return atom
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.definition.Chart.GetState(r.getPublishedLocked().Slots)
}

// In reports whether state is active.
func (r *Runtime[S, E, F, D]) In(state S) bool {
	chart := r.definition.Chart
	if len(chart.Regions) == 0 {
		return chart.IsActive([]S{r.State()}, int(state))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return chart.IsActive(r.getPublishedLocked().Slots, int(state))
}

// GetActiveStates returns the active leaves in document order.
func (r *Runtime[S, E, F, D]) GetActiveStates() []S {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.definition.Chart.ListLeaves(r.getPublishedLocked().Slots)
}

// Accepts reports whether the event could be accepted now.
func (r *Runtime[S, E, F, D]) Accepts(event E) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.getPublishedLocked()
	return r.isActive() && r.definition.Accepts(&r.Published, event)
}

// Acceptable returns the events that could be accepted now.
func (r *Runtime[S, E, F, D]) Acceptable() []E {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.getPublishedLocked(); !r.isActive() {
		return nil
	}
	return r.definition.listAcceptable(&r.Published)
}
