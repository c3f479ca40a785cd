//go:build unix && !linux

package segment

func splicePipe(*outputPipe) int { return 0 }

func growPipeBuffer(*outputPipe) {}
