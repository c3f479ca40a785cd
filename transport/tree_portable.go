//go:build darwin || (linux && ordain_portable)

package transport

// With only POSIX calls, waiting for a child blocks a thread.
// The tag ordain_portable tests this on Linux.

func waitOnPidfd(int) {}
