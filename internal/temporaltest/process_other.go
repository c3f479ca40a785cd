//go:build !linux

package temporaltest

import "syscall"

func newProcessAttributes() *syscall.SysProcAttr { return nil }
