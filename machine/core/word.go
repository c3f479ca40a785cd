package core

import "sync/atomic"

// An atomicWord is an [atomic.Uint64] whose methods the compiler can inline. Generic code is
// compiled in the generated package, which has the bodies of this package's functions but not those of sync/atomic's.
type atomicWord struct{ value atomic.Uint64 }

func (w *atomicWord) Load() uint64          { return w.value.Load() }
func (w *atomicWord) Store(value uint64)    { w.value.Store(value) }
func (w *atomicWord) Add(delta uint64)      { w.value.Add(delta) }
func (w *atomicWord) And(mask uint64)       { w.value.And(mask) }
func (w *atomicWord) Or(mask uint64) uint64 { return w.value.Or(mask) }

func (w *atomicWord) CompareAndSwap(old, value uint64) bool {
	return w.value.CompareAndSwap(old, value)
}
