//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"testing"
)

func TestRunWarnsOfStderrBeyondItsBuffer(t *testing.T) {
	t.Parallel()
	const writtenSize, bufferSize = 80 << 20, 64 << 20
	r := startRun(t, fmt.Sprintf("head -c %d /dev/zero >&2; echo written; cat", writtenSize))
	r.assertLine("written") // nothing has read stderr yet

	_, err := io.CopyN(io.Discard, r.stderr, bufferSize)
	r.requireNoError(err)
	r.requireNoError(r.stdin.Close())
	rest, err := io.ReadAll(r.stderr)
	r.requireNoError(err)
	r.assertStatus(0)

	deliveredSize, droppedSize := bufferSize+bytes.Count(rest, []byte{0}), 0
	for _, warning := range regexp.MustCompile(`(?m)^ordain run: .*output was dropped" bytes=(\d+)`).FindAllSubmatch(rest, -1) {
		size, err := strconv.Atoi(string(warning[1]))
		r.requireNoError(err)
		droppedSize += size
	}
	if droppedSize == 0 || deliveredSize+droppedSize != writtenSize {
		t.Errorf("%d bytes were delivered and %d reported as dropped, expected %d in all; the diagnostics are %q",
			deliveredSize, droppedSize, writtenSize, bytes.ReplaceAll(rest, []byte{0}, nil))
	}
}
