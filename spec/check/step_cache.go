package check

import "slices"

const (
	// maxFootprintBits bounds the table of one group, which has an entry for each value of its footprint.
	maxFootprintBits = 16
	// maxGroupBits bounds the footprint of several events, so that their table stays in the processor's cache.
	maxGroupBits = 12
	// cacheWarmup is how many times a worker expands a list of events before it caches their steps.
	cacheWarmup = 512
	// maxCacheBytes bounds the cache of one worker.
	maxCacheBytes = 8 << 20
)

// An eventList is the events of a row, or the global ones.
type eventList struct {
	events []compiledEvent
	index  int // in stepCache.lists
}

// A stepCache stores the steps of events as changes to a key, for each value of their footprint.
// Most events depend on few bits, so in a large search few guards or statements are run at all.
//
// A hit records no finding. The miss that filled the entry recorded the same ones, at an earlier node.
type stepCache struct {
	lists  []cachedList
	deltas []uint64 // for each step, its label and then the XOR of its source and target
	// freeBytes is zero in a worker that must run every step.
	freeBytes int64
	// isEager, for tests, gives each event a table at once.
	isEager  bool
	triggers []eventlessTrigger
}

type cachedList struct {
	expansionCount int
	groups         []eventGroup
}

// An eventGroup is adjacent events that share a table.
type eventGroup struct {
	events []compiledEvent
	fields []bitField   // of their footprint
	table  []cacheEntry // nil if the events are not cached
}

type cacheEntry struct {
	first, end  uint32 // in stepCache.deltas
	stepCount   uint16 // with the steps that change nothing
	isFilled    bool
	canProgress bool
}

const cacheEntryBytes = 12

// expandList takes the steps of some events from w.source, and reports whether any has an effect.
func (w *worker) expandList(list *eventList) (canProgress bool) {
	if len(list.events) == 0 {
		return false
	}
	cached := &w.cache.lists[list.index]
	if cached.groups == nil {
		if cached.expansionCount++; w.cache.freeBytes <= 0 || cached.expansionCount < cacheWarmup && !w.cache.isEager {
			return w.expandEvents(list.events)
		}
		cached.groups = w.groupEvents(list.events)
	}
	for i := range cached.groups {
		group := &cached.groups[i]
		if group.table == nil {
			canProgress = w.expandEvents(group.events) || canProgress
			continue
		}
		index := uint64(0)
		for i := range group.fields {
			field := &group.fields[i]
			index = index*(field.mask+1) | w.source[field.word]>>(field.shift&63)&field.mask
		}
		entry := &group.table[index]
		if entry.isFilled {
			w.appendCachedSteps(entry)
		} else {
			w.fillEntry(entry, group.events)
		}
		canProgress = canProgress || entry.canProgress
	}
	return canProgress
}

func (w *worker) appendCachedSteps(entry *cacheEntry) {
	steps, keys, source := w.steps, w.keys, w.source
	for deltas := w.cache.deltas[entry.first:entry.end]; len(deltas) > 0; deltas = deltas[1+len(source):] {
		steps = append(steps, step{from: w.from, label: labelID(deltas[0])})
		for i, word := range source {
			keys = append(keys, word^deltas[1+i])
		}
	}
	w.steps, w.keys, w.stepCount = steps, keys, w.stepCount+int(entry.stepCount)
}

// fillEntry runs the events, and stores their steps if it can. It always sets entry.canProgress.
func (w *worker) fillEntry(entry *cacheEntry, events []compiledEvent) {
	firstStep, countBefore, cache := len(w.steps), w.stepCount, &w.cache
	w.hasStateFinding = false
	entry.canProgress = w.expandEvents(events)
	stepCount, size := w.stepCount-countBefore, int64(8*(1+w.width)*(len(w.steps)-firstStep))
	// A finding about the state depends on bits outside the footprint.
	if w.hasStateFinding || size > cache.freeBytes || stepCount != int(uint16(stepCount)) {
		return
	}
	entry.first = uint32(len(cache.deltas))
	for i := firstStep; i < len(w.steps); i++ {
		cache.deltas = append(cache.deltas, uint64(w.steps[i].label))
		for j, word := range w.getTargetKey(i) {
			cache.deltas = append(cache.deltas, word^w.source[j])
		}
	}
	entry.end, entry.stepCount, entry.isFilled = uint32(len(cache.deltas)), uint16(stepCount), true
	cache.freeBytes -= size
}

// groupEvents joins only adjacent events, so the order of steps is the same with and without the cache.
func (w *worker) groupEvents(events []compiledEvent) (groups []eventGroup) {
	if w.cache.triggers == nil {
		w.cache.triggers = w.listEventlessTriggers()
	}
	footprints := make([]footprint, len(events))
	for i := range events {
		footprints[i] = w.computeFootprint(&events[i], w.cache.triggers)
	}
	for first, end := 0, 1; first < len(events); first, end = end, end+1 {
		shared := footprints[first]
		for ; end < len(events) && (shared == nil) == (footprints[end] == nil) && !w.cache.isEager; end++ {
			joined := slices.Clone(shared)
			if joined.addAll(footprints[end]); joined.countBits() > max(maxGroupBits, shared.countBits()) {
				break
			}
			shared = joined
		}
		group := eventGroup{events: events[first:end]}
		if size := int64(cacheEntryBytes) << shared.countBits(); shared != nil && size <= w.cache.freeBytes {
			group.fields, group.table = shared.listFields(), make([]cacheEntry, 1<<shared.countBits())
			w.cache.freeBytes -= size
		}
		groups = append(groups, group)
	}
	return groups
}
