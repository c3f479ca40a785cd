package machine

import "errors"

// The causes with which a link fails a system.
var (
	ErrQueueFull  = errors.New("the queue is full")
	ErrNoReceiver = errors.New("the route selects no member")
	ErrLive       = errors.New("a live instance cannot start")
)
