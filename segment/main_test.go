//go:build unix

package segment_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ordain-go/ordain/segment"
)

// TestMain also runs the test binary as the hook's helper, and as a host for other tests to kill.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		if err := segment.Helper(os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if len(os.Args) > 1 && os.Args[1] == "host" {
		fmt.Fprintln(os.Stderr, runHost(os.Args[2]))
		os.Exit(1)
	}
	_ = flag.Set("rapid.checks", "20") // each check starts processes; the command line overrides this
	os.Exit(m.Run())
}

// runHost has a router, and tracks script with Run. It catches no signals.
func runHost(script string) error {
	router, err := segment.Listen(segment.HookConfig{Helper: getHelperCommand(), BashEnv: "user"}, func(*segment.Call) {})
	if err != nil {
		return err
	}
	cmd := exec.Command("bash", "-c", script)
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	_, err = segment.Run(cmd, nil)
	time.Sleep(time.Minute) // a signal to the group may end Bash before this process
	return errors.Join(err, router.Close(context.Background()))
}

// getHelperCommand returns the command that runs this binary as the hook's helper.
func getHelperCommand() []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	// The race detector otherwise sleeps for a second at exit.
	return []string{"/usr/bin/env", "GORACE=atexit_sleep_ms=0", self, "hook"}
}
