//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/internal/proxy"
	"github.com/ordain-go/ordain/segment"
)

// reportGracePeriod is how long reports may continue after the program has exited.
const reportGracePeriod = time.Second

func runHelper(args []string) error { return segment.Helper(args) }

func (flags watchFlags) runProgram(cmd *cobra.Command, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	logger := log.New(cmd.ErrOrStderr(), "", 0)
	if flags.logPath != "" {
		if err := checkOutputFile(cmd, "log", args[0]); err != nil {
			return err
		}
		file, err := os.Create(flags.logPath)
		if err != nil {
			return err
		}
		defer file.Close()
		logger.SetOutput(file)
	}
	var scriptCount atomic.Int64
	config := segment.HookConfig{Helper: []string{self, "hook"}, Wrappers: flags.wrappers, SingleCommands: true}
	router, err := segment.Listen(config, func(call *segment.Call) {
		printer := scriptPrinter{logger: logger, scriptNumber: scriptCount.Add(1), quiet: flags.quiet}
		if _, err := call.Accept(printer.printMessage); err != nil {
			printer.flushLine()
			logger.Printf("[%d] no longer tracked", printer.scriptNumber)
		}
	})
	if err != nil {
		return err
	}
	program := exec.Command(args[0], args[1:]...)
	program.Stdin, program.Stdout, program.Stderr, program.Env = os.Stdin, os.Stdout, os.Stderr, append(os.Environ(), router.Env()...)
	stopForwarding, err := proxy.Start(program, program.Start)
	if err == nil {
		_ = program.Wait() // this process exits with its status
		stopForwarding()
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), reportGracePeriod)
	defer cancel()
	if err := router.Close(ctx); err != nil {
		cmd.PrintErrln("ordain watch:", err)
	}
	if err != nil {
		cmd.PrintErrln("ordain watch:", err)
		return getStartFailureStatus(err)
	}
	if scriptCount.Load() == 0 {
		logger.Print("ordain watch: saw no script: ", flags.explainNoScripts())
	}
	proxy.Exit(program.ProcessState)
	return nil
}

// explainNoScripts returns the most specific reason that it can find why the hook reported nothing.
func (flags watchFlags) explainNoScripts() string {
	if runtime.GOOS != "linux" {
		return "the hook requires Linux"
	}
	probe := exec.Command("bash", "--norc", "-c", `echo "$BASH_VERSINFO $SHELLOPTS"`)
	probe.Env = append(os.Environ(), "BASH_ENV=")
	output, err := probe.Output()
	if err != nil {
		return fmt.Sprint("cannot run bash: ", err)
	}
	versionText, options, _ := strings.Cut(string(output), " ")
	if version, _ := strconv.Atoi(versionText); version < 5 {
		return fmt.Sprintf("the bash in PATH has version %s, expected 5 or later", versionText)
	}
	if strings.Contains(options, "posix") {
		return "POSIXLY_CORRECT or SHELLOPTS puts Bash in POSIX mode, in which it does not read BASH_ENV"
	}
	reason := "the program ran no `bash -c` that inherited BASH_ENV. Script files, interactive shells and `sh -c` are not seen; " +
		"make, Node's exec and Python's shell=True run sh unless they are given bash"
	if len(flags.wrappers) > 0 {
		reason += ". Scripts that match --wrapper are not shown"
	}
	return reason
}
