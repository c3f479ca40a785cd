package machinetest

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// moveToCPU migrates the calling thread to the nth CPU that it may use, wrapping around, and
// leaves its affinity as it was. A failure only makes parallel events less likely.
func moveToCPU(nth int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed, target unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	for cpu, remaining := 0, nth%allowed.Count(); remaining >= 0; cpu++ {
		if allowed.IsSet(cpu) {
			target.Zero()
			target.Set(cpu)
			remaining--
		}
	}
	if unix.SchedSetaffinity(0, &target) == nil {
		_ = unix.SchedSetaffinity(0, &allowed)
	}
}
