package transport

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/ordain-go/ordain/transport/internal/batch"
)

// prepareCommand checks cmd before its start, and has cmd.exe run a batch file
// with correctly quoted arguments. Calling restore after the start resets cmd.Path.
func prepareCommand(cmd *exec.Cmd) (restore func(), err error) {
	originalPath := cmd.Path
	restore = func() { cmd.Path = originalPath }
	if err := checkWorkingDirectory(cmd.Dir); err != nil {
		return nil, err
	}
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	script, isBatch := findBatchFile(cmd)
	if !isBatch || attr.CmdLine != "" {
		return restore, nil
	}
	systemDir, err := windows.GetSystemDirectory()
	if err != nil {
		return nil, err
	}
	if attr.CmdLine, err = batch.FormatCommandLine(script, cmd.Args[min(1, len(cmd.Args)):]); err != nil {
		return nil, err
	}
	cmd.Path, cmd.SysProcAttr = filepath.Join(systemDir, "cmd.exe"), &attr
	return restore, nil
}

// findBatchFile returns the absolute path of cmd's program, if that is a batch file.
func findBatchFile(cmd *exec.Cmd) (path string, isBatch bool) {
	path, err := filepath.Abs(resolvePath(cmd.Path, cmd.Dir))
	if err == nil {
		path, err = exec.LookPath(path) // adds the extension
	}
	extension := strings.ToLower(filepath.Ext(path))
	return path, err == nil && cmd.Err == nil && (extension == ".cmd" || extension == ".bat")
}
