package core

import (
	"bytes"
	"reflect"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
)

// Go has no goroutine identity, and a context would also match the goroutines
// that a hook starts, so a caller's steps are read from its stack.

// dispatchFunction ends the name of the function that is on the stack of every hook.
const dispatchFunction = "machine/core.(*Runtime[...]).executeJob"

// A lockID is the address of an instance's dispatch lock.
type lockID uintptr

func getLockID(word *atomicWord) lockID { return lockID(reflect.ValueOf(word).Pointer()) }

// dispatchPCs caches whether each return address is in dispatchFunction.
var dispatchPCs sync.Map

func isDispatchPC(pc uintptr) bool {
	if isDispatch, found := dispatchPCs.Load(pc); found {
		return isDispatch.(bool)
	}
	isDispatch := strings.HasSuffix(runtime.FuncForPC(pc-1).Name(), dispatchFunction)
	dispatchPCs.Store(pc, isDispatch)
	return isDispatch
}

// countCallerSteps returns how many steps, of any instances, the calling goroutine is inside.
func countCallerSteps() (count int) {
	var batch [64]uintptr
	for skip := 3; ; skip += len(batch) {
		callers := batch[:runtime.Callers(skip, batch[:])]
		for _, pc := range callers {
			if isDispatchPC(pc) {
				count++
			}
		}
		if len(callers) < len(batch) {
			return count
		}
	}
}

// listCallerLocks returns the last argument of each call to dispatchFunction. Only the
// text of a stack trace has arguments, and it omits the middle of a stack of over 100 frames.
func listCallerLocks() (locks []lockID) {
	for line := range bytes.Lines(debug.Stack()) {
		if !bytes.Contains(line, []byte(dispatchFunction+"(")) {
			continue
		}
		// An argument that may be stale ends in "?", and so fails to parse.
		_, argument, _ := bytes.CutLast(bytes.TrimSuffix(line, []byte(")\n")), []byte(" "))
		if address, err := strconv.ParseUint(string(argument), 0, 64); err == nil {
			locks = append(locks, lockID(address))
		}
	}
	return locks
}
