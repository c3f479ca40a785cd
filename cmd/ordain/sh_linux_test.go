package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

func TestEachSignalReachesTheScriptOnce(t *testing.T) {
	// The traps do not print, since Bash drops a signal that arrives while its trap is still running.
	const script = `trap '((++count))' "$1"; trap 'barrier=1' ALRM; trap exit USR2; count=0 printed=0
echo ready
while ((SECONDS < 60)); do
	if ((printed < count)); then echo $((++printed)); fi
	if ((barrier)); then barrier=0; echo "barrier $count"; fi
done`
	for name, prefix := range map[string]string{
		"sh":              "sh --report /dev/null",
		"watch":           "watch --log /dev/null -- bash",
		"watch around sh": "watch --log /dev/null -- ordain sh --report /dev/null",
		"another group":   "watch --log /dev/null -- setsid bash",
	} {
		for _, s := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT} {
			t.Run(name+"/"+s.String(), func(t *testing.T) {
				if signal.Ignored(s) {
					t.Skip("the script would inherit an ignored signal")
				}
				cmd := exec.Command("ordain", append(strings.Fields(prefix), "-c", script, "bash", fmt.Sprint(int(s)))...)
				cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				stdout, err := cmd.StdoutPipe()
				if err == nil {
					err = cmd.Start()
				}
				if err != nil {
					t.Fatal(err)
				}
				defer func() {
					_ = cmd.Process.Signal(syscall.SIGUSR2)
					_ = cmd.Wait()
				}()
				lines := bufio.NewScanner(stdout)
				assertNextLine := func(expected string) {
					t.Helper()
					if lines.Scan(); lines.Text() != expected {
						t.Fatalf("the script printed %q, expected %q", lines.Text(), expected)
					}
				}
				assertNextLine("ready")
				group, process := -cmd.Process.Pid, cmd.Process.Pid
				for i, target := range []int{group, process, group, group, process} {
					_ = syscall.Kill(target, s)
					assertNextLine(fmt.Sprint(i + 1))
					// Signals are forwarded in order, so any duplicate precedes this one.
					_ = cmd.Process.Signal(syscall.SIGALRM)
					assertNextLine(fmt.Sprint("barrier ", i+1))
				}
			})
		}
	}
}
