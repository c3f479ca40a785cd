package transport

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/ordain-go/ordain/internal/descendants"
)

// os/exec closes the handle of a new process's thread, so the thread cannot be resumed by itself.
var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// A tree is a child and its descendants: a job that is killed when its handle
// closes, as it does when this process dies.
type tree struct {
	pid     int
	process *os.Process

	mu  sync.Mutex
	job windows.Handle // zero once released
}

func startTree(cmd *exec.Cmd, _ descendants.Config) (*tree, error) {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	// Suspended, so that it starts nothing before it is in the job. A new group does not get Ctrl-C.
	attr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	cmd.SysProcAttr = &attr

	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	t := &tree{job: job}
	if err := t.start(cmd); err != nil {
		t.release()
		if t.process != nil {
			_ = t.process.Kill() // it has not run, and err has the cause
			_ = cmd.Wait()
		}
		return nil, err
	}
	return t, nil
}

func (t *tree) start(cmd *exec.Cmd) (err error) {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return os.NewSyscallError("SetInformationJobObject", err)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	t.pid, t.process = cmd.Process.Pid, cmd.Process
	if handleErr := t.process.WithHandle(func(process uintptr) {
		if err = os.NewSyscallError("AssignProcessToJobObject", windows.AssignProcessToJobObject(t.job, windows.Handle(process))); err != nil {
			return
		}
		if status, _, _ := ntResumeProcess.Call(process); status != 0 {
			err = os.NewSyscallError("NtResumeProcess", windows.NTStatus(status))
		}
	}); handleErr != nil {
		return handleErr
	}
	return err
}

// terminate kills, since Windows has no equivalent of SIGTERM.
func (t *tree) terminate() { t.kill() }

func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 1) // if it fails, the machine's reap timeout applies
	}
}

func (*tree) listDescendants() []Descendant { return nil }

// hasSurvivors reports whether a process in the job is running. It is false once the job is released.
func (t *tree) hasSurvivors() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_                        [4]int64
		_, _, activeProcesses, _ uint32
	}
	return t.job != 0 && windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil) == nil && accounting.activeProcesses > 0
}

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		_ = windows.CloseHandle(t.job)
		t.job = 0
	}
}

// waitForExit returns the child's exit code, or -1.
func (t *tree) waitForExit() int {
	code := -1
	_ = t.process.WithHandle(func(process uintptr) {
		var status uint32
		if _, err := windows.WaitForSingleObject(windows.Handle(process), windows.INFINITE); err == nil &&
			windows.GetExitCodeProcess(windows.Handle(process), &status) == nil {
			code = int(status)
		}
	})
	return code
}

func getFatalSignal(*os.ProcessState) os.Signal { return nil }
