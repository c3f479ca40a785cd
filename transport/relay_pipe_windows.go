package transport

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func isReaderClosed(handle uintptr) bool {
	// FILE_PIPE_LOCAL_INFORMATION is ten ULONGs, of which the ninth is NamedPipeState.
	const filePipeLocalInformation, stateIndex, disconnectedState, closingState = 24, 8, 1, 4
	var info [10]uint32
	err := windows.NtQueryInformationFile(windows.Handle(handle), new(windows.IO_STATUS_BLOCK),
		(*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), filePipeLocalInformation)
	return err == nil && (info[stateIndex] == closingState || info[stateIndex] == disconnectedState)
}
