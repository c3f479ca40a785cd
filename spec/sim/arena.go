package sim

import "slices"

// maxBlockLength is the number of items that an arena allocates at a time, unless a list needs more.
const maxBlockLength = 32

// A listArena places many short lists in each allocation. It never reuses memory.
type listArena[T any] struct {
	list []T // the one being built; its spare capacity is free
	// blockLength starts small, because many arenas serve only a step or two.
	blockLength int
}

func (a *listArena[T]) ensureCapacity(count int) {
	if cap(a.list)-len(a.list) < count {
		a.blockLength = max(count, min(2*a.blockLength, maxBlockLength))
		a.list = slices.Grow(a.list, a.blockLength)
	}
}

// allocateList returns an empty list with the given capacity. No list may be being built.
func (a *listArena[T]) allocateList(capacity int) []T {
	a.ensureCapacity(capacity)
	a.list = a.list[:capacity]
	return a.takeList()[:0]
}

// appendTo appends item to list, which it first allocates with the given capacity if it is nil.
func (a *listArena[T]) appendTo(list []T, capacity int, item T) []T {
	if list == nil {
		list = a.allocateList(capacity)
	}
	return append(list, item)
}

// appendItem appends item to the list being built.
func (a *listArena[T]) appendItem(item T) {
	a.ensureCapacity(1)
	a.list = append(a.list, item)
}

// takeList returns the items appended since the last call. The result is not nil.
func (a *listArena[T]) takeList() []T {
	if len(a.list) == 0 {
		return []T{}
	}
	list := slices.Clip(a.list)
	a.list = a.list[len(list):]
	return list
}
