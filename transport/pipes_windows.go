package transport

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	brokenPipeErrors = []error{windows.ERROR_BROKEN_PIPE, windows.ERROR_NO_DATA}
	peekNamedPipe    = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
)

// newPipe creates a named pipe, since deadlines need overlapped I/O and anonymous pipes lack it.
func newPipe(isChildInput bool) (parent, child *os.File, err error) {
	name := `\\.\pipe\ordain-` + rand.Text()
	path := windows.StringToUTF16Ptr(name)
	var parentAccess, childAccess uint32 = windows.PIPE_ACCESS_INBOUND, windows.GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES
	if isChildInput {
		parentAccess, childAccess = windows.PIPE_ACCESS_OUTBOUND, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES
	}
	server, err := windows.CreateNamedPipe(path, parentAccess|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_TYPE_BYTE|windows.PIPE_REJECT_REMOTE_CLIENTS, 1, maxReadSize, maxReadSize, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	client, err := windows.CreateFile(path, childAccess, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(server)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(server), name), os.NewFile(uintptr(client), name), nil
}

// peekPipe returns the number of unread bytes. It fails once pipe is closed, or is empty and has no writer.
func peekPipe(pipe *os.File) (byteCount uint32, ok bool) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return 0, false
	}
	var result uintptr
	err = conn.Control(func(handle uintptr) {
		result, _, _ = peekNamedPipe.Call(handle, 0, 0, 0, uintptr(unsafe.Pointer(&byteCount)), 0)
	})
	return byteCount, err == nil && result != 0
}

// hasWriter reports whether a process has the write end of pipe open, or has left bytes in it.
func hasWriter(pipe *os.File) bool {
	_, ok := peekPipe(pipe)
	return ok
}

// readAvailable appends the bytes that are in pipe to buffer, without blocking.
func readAvailable(pipe *os.File, buffer *bytes.Buffer) error {
	byteCount, _ := peekPipe(pipe)
	if _, err := io.CopyN(buffer, pipe, int64(byteCount)); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
