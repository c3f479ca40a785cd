//go:build unix

package transport

import "os/exec"

// prepareCommand checks cmd before its start. There is nothing to restore on Unix.
func prepareCommand(cmd *exec.Cmd) (restore func(), err error) {
	if cmd.SysProcAttr == nil || cmd.SysProcAttr.Chroot == "" {
		err = checkWorkingDirectory(cmd.Dir)
	}
	return func() {}, err
}
