//go:build !linux

package machinetest

// moveToCPU leaves the placement of threads to the kernel.
func moveToCPU(int) {}
