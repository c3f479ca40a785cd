package segment_test

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/segment"
)

func (h *harness) findEndpoint() string {
	paths, _ := filepath.Glob(h.tempDir + "/*/*/socket")
	if len(paths) != 1 {
		h.Fatalf("the endpoints are %q", paths)
	}
	return paths[0]
}

func TestScriptRunsOnceWithoutARouter(t *testing.T) {
	const script = "for i in 1 2; do echo $i >>log; done | cat; cat log; wait; exit 4"
	assertRanOnce := func(h *harness) {
		h.runShell("exit status 4")
		h.assertOutput("1\n2\n", "")
		h.assertMessages()
	}
	t.Run("absent", func(t *testing.T) {
		h := newHarness(t, true, script)
		h.startRouter()
		h.requireNoError(os.Remove(h.findEndpoint()))
		assertRanOnce(h)
	})
	t.Run("not listening", func(t *testing.T) {
		h := newHarness(t, true, script)
		h.startRouter()
		endpoint := h.findEndpoint()
		h.requireNoError(os.Remove(endpoint))
		h.requireNoError(unix.Mknod(endpoint, unix.S_IFSOCK|0o600, 0))
		assertRanOnce(h)
	})
	t.Run("declining", func(t *testing.T) {
		h, offered := newHarness(t, true, script), ""
		h.handle = func(call *segment.Call) { offered = call.Hello.Thread + call.Hello.Script }
		h.cmd.Env = append(h.cmd.Env, "ORDAIN_THREAD=main:")
		assertRanOnce(h)
		assertEqual(h, "offered", offered, "main:"+script)
	})
	t.Run("slow", func(t *testing.T) {
		h, ended := newHarness(t, true, script), make(chan struct{})
		accept := h.handle
		h.handle = func(call *segment.Call) { <-ended; accept(call) }
		h.startShell()
		err := h.wait()
		close(ended)
		h.wait = func() error { return err }
		assertEqual(h, "process state", h.waitForExit(), "exit status 4")
		h.assertOutput("1\n2\n", "")
		assertEqual(h, "reason", h.report.Untracked, "the router answered too late")
	})
}

func TestScriptContinuesWhenRouterOrHelperDisconnects(t *testing.T) {
	for name, disconnect := range map[string]func(*harness){
		"router": func(h *harness) {
			ctx, cancel := context.WithCancel(h.Context())
			cancel()
			h.requireNoError(h.router.Close(ctx))
		},
		"helper": func(h *harness) { h.requireNoError(h.findHelper().Kill()) },
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, true, "echo a; read; false; echo $? >&2; yes | head -c 300000; exit 4")
			h.startShell()
			h.waitForMessage("begin 1")
			disconnect(h)
			h.resumeScript()
			assertEqual(h, "process state", h.waitForExit(), "exit status 4")
			h.assertOutput("a\n"+strings.Repeat("y\n", 150000), "1\n")
			if h.acceptErr == nil || h.report.Code != nil || string(h.report.Results[0].Output) != "a\n" {
				t.Errorf("Accept returned %+v and %v", h.report, h.acceptErr)
			}
		})
	}
}

// A helper that is not scheduled finds both the reply and an expired timeout when it resumes.
func TestBothSidesAgreeOnWhetherTheReplyWasInTime(t *testing.T) {
	h := newHarness(t, true, "echo a; echo b")
	offered, stopped := make(chan struct{}), make(chan struct{})
	accept := h.handle
	h.handle = func(call *segment.Call) { close(offered); <-stopped; accept(call) }
	const proxyTimeout = 2 * time.Second
	startTime := time.Now()
	h.startShell()
	helper := func() *os.Process {
		defer close(stopped)
		select {
		case <-offered:
		case <-time.After(proxyTimeout):
		}
		helper := h.findHelper()
		if helper == nil || helper.Signal(syscall.SIGSTOP) != nil {
			return nil
		}
		return helper
	}()
	if helper != nil {
		time.Sleep(600 * time.Millisecond) // another process's clock cannot be faked
		_ = helper.Signal(syscall.SIGCONT)
	}
	assertEqual(h, "process state", h.waitForExit(), exitSuccess)
	h.assertOutput("a\nb\n", "")
	if h.acceptErr != nil && time.Since(startTime) > proxyTimeout {
		t.Skip("the machine is so busy that the shell proxy may have timed out")
	}
	h.requireNoError(h.acceptErr)
}

func TestShellThatDiesBeforeItsScriptBeginsGetsNoStatus(t *testing.T) {
	h := newHarness(t, true, "echo a; echo b")
	const exitOnLaunchRequest = `if [[ $5 == stand-in ]]; then read -u "$6"; kill -TERM "$$"; fi; exec "$@"`
	h.config.Helper = append([]string{"bash", "-c", exitOnLaunchRequest, "bash"}, getHelperCommand()...)
	h.runShell("signal: terminated")
	h.assertOutput("", "")
	if h.report != nil && h.report.Code != nil {
		t.Errorf("the report has the status %d, after %q", *h.report.Code, h.formatMessages())
	}
}

func TestShellProxySignalsOnlyItsOwnChild(t *testing.T) {
	unrelated := exec.CommandContext(t.Context(), "cat")
	h := newHarness(t, true, "")
	stdin, err := unrelated.StdinPipe()
	h.requireNoError(err)
	h.requireNoError(unrelated.Start())
	// It gets no launch request, and its helper's pid has been reused by an unrelated process.
	args := append(getHelperCommand(), "stand-in", "0", strconv.Itoa(unrelated.Process.Pid), "", "", "", "/bin/sh", "sh", "-c", ":")
	h.requireNoError(exec.Command(args[0], args[1:]...).Run())
	h.requireNoError(stdin.Close())
	h.requireNoError(unrelated.Wait())
}

func TestStalledRouterDoesNotBlockTheHost(t *testing.T) {
	h, ended := newHarness(t, true, "yes | head -c 1000000; exit 4"), make(chan struct{})
	h.handle = func(call *segment.Call) { h.report, h.acceptErr = call.Accept(func(segment.Message) { <-ended }) }
	reader, writer := h.openPipe()
	h.cmd.ExtraFiles = []*os.File{writer}
	h.startShell()
	writer.Close()
	err := h.wait()
	h.readAll(reader) // the helper, which is still running, must not hold it
	close(ended)
	h.wait = func() error { return err }
	assertEqual(h, "process state", h.waitForExit(), "exit status 4")
	h.requireNoError(h.acceptErr)
	assertEqual(h, "bytes", []int{h.stdout.Len(), len(h.report.Results[0].Output)}, []int{1000000, 1000000})
}

func TestEndpointIsPrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	h := newHarness(t, true, "read; :")
	h.startShell()
	h.waitForMessage("begin 0")
	h.requireNoError(filepath.WalkDir(h.tempDir, func(path string, entry fs.DirEntry, _ error) error {
		info, _ := os.Stat(path)
		parent, _ := os.Stat(filepath.Dir(path))
		isSocketOrPipe := entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe) != 0
		if isSocketOrPipe && parent.Mode().Perm() != 0o700 || !isSocketOrPipe && info.Mode()&0o022 != 0 {
			t.Errorf("%s is %v, in %v", path, info.Mode(), parent.Mode())
		}
		return nil
	}))
	h.resumeScript()
	h.waitForExit()
}

func TestRouterRefusesABadReport(t *testing.T) {
	const hello = `{"t":"hello","v":1,"segments":["a","b"]}` + "\n"
	for sent, expectedReply := range map[string]string{
		"invalid\n":                      `{"ok":false}`,
		`{"t":"hello","v":99}` + "\n":    `{"ok":false}`,
		hello + `{"t":"b","i":7}` + "\n": `{"ok":true}`,
	} {
		h := newHarness(t, true, "")
		h.startRouter()
		conn, err := net.Dial("unix", h.findEndpoint())
		h.requireNoError(err)
		fmt.Fprint(conn, sent)
		assertEqual(h, "reply", h.readAll(conn), expectedReply+"\n")
		h.requireNoError(conn.Close())
		h.requireNoError(h.router.Close(t.Context()))
		if h.report != nil && h.acceptErr == nil {
			t.Errorf("%q was accepted", sent)
		}
	}
}
