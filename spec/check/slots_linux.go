package check

import (
	"syscall"
	"unsafe"
)

// requestHugePages is for a hashed table. Lookups land anywhere in it,
// and with small pages each one misses the TLB as well as the cache.
func requestHugePages(slots []uint32) { adviseKernel(slots, syscall.MADV_HUGEPAGE) }

// releaseSlots returns the memory of a large table to the kernel now, so that the next table does not add to it.
func releaseSlots(slots []uint32) { adviseKernel(slots, syscall.MADV_DONTNEED) }

func adviseKernel(slots []uint32, advice int) {
	if len(slots) >= 1<<20 {
		// Only a hint: a kernel without huge pages refuses it.
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&slots[0])), 4*len(slots)), advice)
	}
}
