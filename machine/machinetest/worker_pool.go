package machinetest

import "runtime"

// A workerPool runs calls that may block. It reuses idle goroutines, because growing a new
// stack costs more than a step. Closing the channel terminates the workers.
type workerPool chan func()

func (pool workerPool) submitCall(call func()) {
	select {
	case pool <- call:
	default:
		go func() {
			growStack()
			call()
			for next := range pool {
				next()
			}
		}()
	}
}

// growStack grows a new goroutine's stack once, while it has few frames to copy.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	runtime.KeepAlive(&frame)
}
