//go:build !linux && !darwin && !windows

package transport

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/ordain-go/ordain/internal/descendants"
)

// On other systems the package compiles, so that its importers do, but Spawn fails.

var (
	errUnsupported   = fmt.Errorf("child processes on %s: %w", runtime.GOOS, errors.ErrUnsupported)
	brokenPipeErrors []error
)

type tree struct{ pid int }

func newPipe(bool) (parent, child *os.File, err error)       { return nil, nil, errUnsupported }
func readAvailable(*os.File, *bytes.Buffer) error            { return errUnsupported }
func isReaderClosed(uintptr) bool                            { return false }
func hasWriter(*os.File) bool                                { return false }
func startTree(*exec.Cmd, descendants.Config) (*tree, error) { return nil, errUnsupported }
func getFatalSignal(*os.ProcessState) os.Signal              { return nil }
func (*tree) terminate()                                     {}
func (*tree) kill()                                          {}
func (*tree) hasSurvivors() bool                             { return false }
func (*tree) listDescendants() []Descendant                  { return nil }
func (*tree) release()                                       {}
func (*tree) waitForExit() int                               { return -1 }
