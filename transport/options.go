package transport

import (
	"context"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/ordain-go/ordain/internal/descendants"
	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
)

// An Option configures [Spawn].
type Option func(*settings)

type settings struct {
	machineOptions []child.Option
	logger         *slog.Logger
	stderr         io.Writer
	debug          func(line string, direction Direction)
	redact         func(line string) string
	probe          func(context.Context, *Process) error
	observed       bool
	generation     int
	killSession    bool
	keepDaemons    bool
	watchdog       bool
	outputPipe     *os.File
}

// WithStderr copies the child's stderr to w as it is written. Without it, only the
// last lines in [Exit] are kept.
//
// A slow w slows the child. If w blocks for a second with 4 MiB queued, further
// output is dropped until it resumes, and a warning gives the byte count.
func WithStderr(w io.Writer) Option { return func(s *settings) { s.stderr = w } }

// WithKillGrace sets how long Close waits, after closing the child's stdin,
// before it sends SIGTERM. The default is 5 seconds.
func WithKillGrace(d time.Duration) Option { return withMachineOptions(child.WithCloseGrace(d)) }

// WithTermGrace sets how long Close waits between SIGTERM and SIGKILL. The
// default is 2 seconds.
func WithTermGrace(d time.Duration) Option { return withMachineOptions(child.WithTermGrace(d)) }

// WithDrainTimeout sets how long descendants that hold stdout or stderr may keep
// running after the child exits, and how long stderr may stay open once they are
// killed. The default is 1 second.
func WithDrainTimeout(d time.Duration) Option {
	return withMachineOptions(child.WithFlushTimeout(d), child.WithDrainTimeout(d))
}

// WithOutputPipe treats another pipe as output, so that descendants which hold it
// get the drain timeout too. writer is its write end, which the child inherits through
// ExtraFiles and the caller closes after Spawn. Except on Linux, every descendant
// is assumed to hold it.
func WithOutputPipe(writer *os.File) Option { return func(s *settings) { s.outputPipe = writer } }

// WithDaemonsKept leaves descendants running that have left the child's process
// group, as a daemon does with setsid. Without it, on Linux, they end with the child.
func WithDaemonsKept() Option { return func(s *settings) { s.keepDaemons = true } }

// WithSessionKill narrows [WithDaemonsKept] to descendants that have also left the
// child's session. Others, such as a shell's jobs under set -m, end with the child.
// It works only on Linux.
func WithSessionKill() Option { return func(s *settings) { s.killSession = true } }

// WithWatchdog has every descendant killed if this program dies, even from SIGKILL.
// Without it, only the child's process group is. It works only on Linux, and not
// with [WithDaemonsKept].
//
// The watchdog is a second process of this executable, which lives as long as the
// child. It runs the init functions that precede this package's, and not main.
func WithWatchdog() Option { return func(s *settings) { s.watchdog = true } }

func (s *settings) buildTreeConfig() descendants.Config {
	config := descendants.Config{Scope: descendants.ScopeAll, Watchdog: s.watchdog}
	if s.keepDaemons {
		config.Scope = descendants.ScopeGroup
		if s.killSession {
			config.Scope = descendants.ScopeSession
		}
	}
	return config
}

func withMachineOptions(options ...child.Option) Option {
	return func(s *settings) { s.machineOptions = append(s.machineOptions, options...) }
}

// WithReady has Spawn run probe, such as a protocol's handshake, before it
// returns. If the probe fails, or the child exits or the timeout expires first,
// Spawn kills the child and returns a startup error with its code and stderr.
// The probe's context has ended by the time that Spawn returns.
func WithReady(timeout time.Duration, probe func(ctx context.Context, p *Process) error) Option {
	return func(s *settings) {
		s.probe = probe
		s.machineOptions = append(s.machineOptions, child.WithProbed(probe != nil), child.WithReadyTimeout(timeout))
	}
}

// A Direction is one of the child's three streams.
type Direction string

// The streams that a line can belong to.
const (
	Stdin  Direction = "stdin"
	Stdout Direction = "stdout"
	Stderr Direction = "stderr"
)

// WithDebug calls debug with each line that is written to the child, read from
// it or logged by it, without its line break. Calls for different directions may
// overlap. Stderr lines are truncated at 8 KiB, and others at [DefaultMaxLine].
func WithDebug(debug func(line string, direction Direction)) Option {
	return func(s *settings) { s.debug = debug }
}

// WithRedact passes each of the stderr lines in [Exit] and in errors
// through redact, after control sequences are stripped.
func WithRedact(redact func(line string) string) Option {
	return func(s *settings) { s.redact = redact }
}

// WithLogger sets the logger for warnings. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return func(s *settings) { s.logger = logger } }

// WithObserver reports each step of the process's machine, with a unique
// instance ID. A trace of them passes `ordain verify` against machine/child/child.yaml.
func WithObserver(observer machine.Observer) Option {
	return func(s *settings) {
		s.observed, s.machineOptions = true, append(s.machineOptions, child.WithObserver(observer))
	}
}
