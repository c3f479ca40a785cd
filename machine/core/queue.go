package core

import "slices"

// maxIdleCapacity is the most items for which an almost empty queue keeps memory.
const maxIdleCapacity = 64

// A queue is a first-in, first-out list whose memory follows its length.
type queue[T any] struct {
	items []T
	head  int
}

func (q *queue[T]) getItems() []T { return q.items[q.head:] }

func (q *queue[T]) push(item T) { q.items = append(q.items, item) }

func (q *queue[T]) pushFront(items []T) { q.items = slices.Insert(q.items, q.head, items...) }

func (q *queue[T]) pop() (item T, ok bool) {
	if q.head == len(q.items) {
		return item, false
	}
	item, q.items[q.head] = q.items[q.head], item
	if q.head++; 2*q.head < len(q.items) {
		return item, true
	}
	if rest := q.getItems(); cap(q.items) > max(8*len(rest), maxIdleCapacity) {
		q.items = append([]T(nil), rest...)
	} else {
		q.items = slices.Delete(q.items, 0, q.head)
	}
	q.head = 0
	return item, true
}
