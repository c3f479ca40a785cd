//go:build unix

package segment

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// cleanupScript removes the directory $1 when its input ends. It renames the directory
// first, so that a script which is still running cannot create a file in it.
const cleanupScript = `trap '' HUP INT QUIT TERM; read -r _; command -p mv "$1" "$1.removed"; command -p rm -rf "$1" "$1.removed"`

// A tempDir is a private directory that is removed even if this process is killed.
// A library must not catch its host's signals, so a cleanup process in another
// session waits for a pipe from this one to close.
type tempDir struct {
	path    string
	cleanup *exec.Cmd
}

func createTempDir() (*tempDir, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	if strings.Contains(parent, "\n") {
		return nil, fmt.Errorf("the temporary directory %q has a line break in its name", parent)
	}
	// The name has a fixed length, since it counts toward maxArgumentSize.
	d := &tempDir{path: filepath.Join(parent, "ordain-"+rand.Text()[:10])}
	d.cleanup = exec.Command("/bin/sh", "-c", cleanupScript, "sh", d.path)
	d.cleanup.Dir, d.cleanup.Env, d.cleanup.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	if _, err := d.cleanup.StdinPipe(); err != nil { // d.cleanup holds the write end until Wait
		return nil, err
	}
	if err := d.cleanup.Start(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(d.path, 0o700); err != nil {
		d.stopCleanup()
		return nil, err
	}
	return d, nil
}

func (d *tempDir) removeAll() error {
	defer d.stopCleanup()
	return os.RemoveAll(d.path)
}

// stopCleanup may be called more than once.
func (d *tempDir) stopCleanup() {
	_ = d.cleanup.Process.Kill()
	_ = d.cleanup.Wait()
}
