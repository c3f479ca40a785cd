//go:build !linux

package check

func requestHugePages([]uint32) {}

func releaseSlots([]uint32) {}
