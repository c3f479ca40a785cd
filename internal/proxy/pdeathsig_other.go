//go:build unix && !linux

package proxy

import "os/exec"

func setParentDeathSignal(*exec.Cmd) {}
