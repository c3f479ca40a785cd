package transport

import (
	"errors"
	"io/fs"
	"os"
)

// checkWorkingDirectory returns the error that chdir would. Once SysProcAttr is
// set, os/exec reports it as if the program were missing.
func checkWorkingDirectory(dir string) error {
	if dir == "" {
		return nil
	}
	// The last element requires dir to be a directory with search permission.
	if _, err := os.Stat(dir + "/."); err != nil {
		return &fs.PathError{Op: "chdir", Path: dir, Err: errors.Unwrap(err)}
	}
	return nil
}
