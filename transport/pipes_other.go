//go:build !linux

package transport

import "os"

func growPipeBuffer(*os.File) {}
