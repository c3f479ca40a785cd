package core

import "testing"

func TestQueueMemoryFollowsItsLength(t *testing.T) {
	const peakLength = 100_000
	var q queue[int]
	for item := range peakLength {
		q.push(item)
	}
	for expected := range peakLength {
		if item, ok := q.pop(); !ok || item != expected {
			t.Fatalf("pop returned %d, %t, expected %d", item, ok, expected)
		}
		if length := len(q.getItems()); cap(q.items) > max(16*length, maxIdleCapacity) {
			t.Fatalf("capacity is %d at length %d", cap(q.items), length)
		}
	}
}

func TestQueueThatNeverEmptiesDoesNotGrow(t *testing.T) {
	var q queue[int]
	q.push(0)
	for item := range 100_000 {
		q.push(item)
		q.pop()
	}
	if cap(q.items) > maxIdleCapacity {
		t.Errorf("capacity is %d at length 1", cap(q.items))
	}
}
