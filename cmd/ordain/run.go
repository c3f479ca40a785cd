package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/internal/descendants"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/transport"
)

// The exit statuses of a POSIX shell.
const (
	statusCannotExecute exitStatus = 126
	statusNotFound      exitStatus = 127
	statusSignalBase    exitStatus = 128
)

type runFlags struct {
	restarts    int
	grace       time.Duration
	config      string
	server      string
	trace       string
	debug       bool
	keepDaemons bool
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- [NAME=VALUE...] COMMAND [ARG...]",
		Short: "Run a command over stdio, and leave no process behind",
		Long: `Run starts COMMAND and relays its stdin, stdout and stderr unchanged. It delivers
all input, and lets the command finish. On SIGINT, SIGTERM or SIGHUP, or when
the reader of stdout has closed, it closes the command's stdin, waits 5 seconds,
sends SIGTERM to the command and its descendants, and 2 seconds later SIGKILL. A
second signal kills at once. With --grace, the end of input also begins this
shutdown.

It exits with the command's status: 128 plus the number of a signal that ended
it, or 0 if ordain had to signal it. It exits 127 if the command is missing, and
126 if it cannot be executed.`,
		Example: `  ordain run -- my-agent --acp
  ordain run --restarts 3 --grace 10s -- LOG=debug ./server
  ordain run --config .vscode/mcp.json --server notes

  ordain run --trace run.jsonl -- ./server
  ordain init child --from child --out child
  ordain verify child/child.yaml run.jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.restarts < 0:
				return newUsageError(cmd, fmt.Errorf("--restarts is %d, expected 0 or more", flags.restarts))
			case flags.grace < 0:
				return newUsageError(cmd, fmt.Errorf("--grace is %v, expected 0 or more", flags.grace))
			case cmd.Flags().Changed("grace"):
				flags.grace = max(flags.grace, time.Nanosecond) // a Relay.Grace of zero disables the shutdown
			}
			config, err := loadRunConfig(cmd, args, flags)
			if err != nil {
				return err
			}
			if err := checkOutputFile(cmd, "trace", flags.config, config.Command); err != nil {
				return err
			}
			return relayCommand(cmd, config, flags)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&flags.config, "config", "", "take the command from the launch config in `FILE`, such as an mcp.json")
	cmd.Flags().StringVar(&flags.server, "server", "", "select the server `NAME` from a config that has several")
	cmd.Flags().IntVar(&flags.restarts, "restarts", 0, "restart after a crash, up to `N` times")
	cmd.Flags().DurationVar(&flags.grace, "grace", 0, "send SIGTERM `D` after the end of input, or after a signal")
	cmd.Flags().BoolVar(&flags.keepDaemons, "keep-daemons", false, "do not signal descendants that have left the command's process group")
	cmd.Flags().StringVar(&flags.trace, "trace", "", "write the lifecycle's steps to `FILE`, for ordain verify")
	cmd.Flags().BoolVar(&flags.debug, "debug", false, "print each line to stderr, after its direction")
	registerFlagCompletions(cmd, "server")
	registerFlagCompletions(cmd, "restarts")
	registerFlagCompletions(cmd, "grace")
	return cmd
}

// loadRunConfig returns the command that args or the --config flag describe.
func loadRunConfig(cmd *cobra.Command, args []string, flags runFlags) (config transport.Config, err error) {
	switch hasConfig := cmd.Flags().Changed("config"); {
	case hasConfig && len(args) > 0:
		return config, newUsageError(cmd, fmt.Errorf("--config cannot be combined with the COMMAND %q", args[0]))
	case hasConfig:
		if config, err = transport.LoadConfig(flags.config, flags.server); err != nil {
			return config, fmt.Errorf("%s: %w", cmd.CommandPath(), err)
		}
	case flags.server != "":
		return config, newUsageError(cmd, errors.New("--server requires --config"))
	default:
		if config, err = transport.ConfigFromArgs(args); err != nil {
			return config, newUsageError(cmd, errors.New("missing COMMAND"))
		}
	}
	// A failed lookup of the program is left to the relay, for its own exit status.
	if err := config.Cmd().Err; err != nil && !errors.As(err, new(*exec.Error)) {
		return config, fmt.Errorf("%s: %w", cmd.CommandPath(), err)
	}
	return config, nil
}

func relayCommand(cmd *cobra.Command, config transport.Config, flags runFlags) error {
	descendants.DeclareExclusive()
	options := []transport.Option{transport.WithWatchdog()}
	if flags.keepDaemons {
		options = append(options, transport.WithDaemonsKept())
	}
	if flags.trace != "" {
		file, err := os.Create(flags.trace)
		if err != nil {
			return fmt.Errorf("%s: --trace: %w", cmd.CommandPath(), err)
		}
		defer func() { _ = file.Close() }() // steps are written unbuffered, and a failure is logged
		options = append(options, transport.WithObserver(machine.JSONLines(file)))
	}
	ctx, abort := watchSignals(cmd.Context())
	relay := transport.Relay{
		Supervisor: transport.Supervisor{
			Command:      func(context.Context) *exec.Cmd { return config.Cmd() },
			MaxRestarts:  flags.restarts,
			Backoff:      transport.Backoff(100*time.Millisecond, 5*time.Second),
			SpawnOptions: options,
		},
		Stdin:  cmd.InOrStdin(),
		Stdout: cmd.OutOrStdout(),
		Stderr: cmd.ErrOrStderr(),
		Prefix: cmd.CommandPath() + ": ",
		Debug:  flags.debug,
		Grace:  flags.grace,
		Abort:  abort,
	}
	status, err := getRunStatus(relay.Run(ctx))
	if err != nil {
		cmd.PrintErrf("%s%v\n", relay.Prefix, err)
	}
	return status
}

var signalNames = map[os.Signal]string{os.Interrupt: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP"}

// watchSignals ends the context at the first signal, and closes the channel at the second.
func watchSignals(ctx context.Context) (context.Context, <-chan struct{}) {
	// Caught and not ignored, since the child would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	abort := make(chan struct{})
	go func() {
		cancel(fmt.Errorf("received %s", signalNames[<-signals]))
		<-signals
		close(abort)
	}()
	return ctx, abort
}

// getRunStatus returns the exit status, and the error that remains to be reported.
func getRunStatus(exit transport.Exit, err error) (exitStatus, error) {
	// Neither a signal before the start nor a reader that has closed is a failure.
	if errors.Is(err, context.Canceled) || isBrokenPipe(err) {
		err = nil
	}
	switch signal, signaled := exit.Signal.(syscall.Signal); {
	case transport.IsStartupError(err):
		return getStartFailureStatus(err), err
	case exit.Outcome == child.OutcomeUnreaped:
		exit.Stderr = nil // it has been relayed already
		return statusFailure, errors.Join(&transport.ExitError{Exit: exit}, err)
	case exit.Outcome == child.OutcomeCrashed && signaled:
		return statusSignalBase + exitStatus(signal), err
	case exit.Outcome == child.OutcomeCrashed:
		return exitStatus(exit.Code), err
	case err != nil:
		return statusBadInput, err
	}
	return 0, nil
}

func isBrokenPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData))
}

func getStartFailureStatus(err error) exitStatus {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Op == "chdir" {
		return statusBadInput
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return statusNotFound
	}
	return statusCannotExecute
}
