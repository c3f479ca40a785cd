package machinetest

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
)

// A bubble identifies a synctest bubble by the label in its goroutines' stack headers.
type bubble string

var bubblePattern = regexp.MustCompile(`synctest bubble \d+`)

// runInBubble runs f in virtual time, and reports whether it leaked goroutines. It
// recovers synctest's "deadlock" panic, which would mask a failure that f found.
func runInBubble(t *testing.T, f func(bubble)) (leaked bool) {
	defer func() {
		value := recover()
		if leaked = value != nil; leaked && !strings.HasPrefix(fmt.Sprint(value), "deadlock") {
			panic(value)
		}
	}()
	synctest.Test(t, func(*testing.T) {
		header := make([]byte, 128)
		f(bubble(bubblePattern.Find(header[:runtime.Stack(header, false)])))
	})
	return false
}

// dumpStacks returns the stacks of the bubble's leaked goroutines, which never exit. It
// stops the world, so call it only for the failure that is reported.
func (b bubble) dumpStacks() string {
	var dump bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // writing to a bytes.Buffer cannot fail
	var leaked []string
	for stack := range strings.SplitSeq(dump.String(), "\n\n") {
		if header, _, _ := strings.Cut(stack, "\n"); bubble(bubblePattern.FindString(header)) == b {
			leaked = append(leaked, stack)
		}
	}
	return strings.Join(leaked, "\n\n")
}
