//go:build !linux || ordain_portable

package descendants

// A ParentDeathPipe has no effect: with only POSIX calls, nothing kills a process group if the host is killed.
type ParentDeathPipe struct{}

// NewParentDeathPipe never fails.
func NewParentDeathPipe() (ParentDeathPipe, error) { return ParentDeathPipe{}, nil }

// Attach does nothing.
func (ParentDeathPipe) Attach(int) {}

// Close does nothing.
func (ParentDeathPipe) Close() {}
