package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// searchLimits holds a command's --max-states and --max-memory flags.
type searchLimits struct {
	maxStates, maxMiB limitFlag
	isUnreduced       bool
	gate              *searchGate // nil unless other searches run in parallel
}

// A limitFlag is a positive integer.
type limitFlag int32

func (l *limitFlag) String() string { return strconv.Itoa(int(*l)) }
func (*limitFlag) Type() string     { return "int" }

func (l *limitFlag) Set(text string) error {
	// On overflow ParseInt returns the maximum, which is effectively unlimited.
	n, _ := strconv.ParseInt(text, 10, 32)
	if n <= 0 {
		return errors.New("expected a positive integer, with no unit")
	}
	*l = limitFlag(n)
	return nil
}

func addSearchFlags(cmd *cobra.Command) *searchLimits {
	limits := &searchLimits{maxStates: check.DefaultMaxStates, maxMiB: check.DefaultMaxMemory >> 20}
	cmd.Flags().Var(&limits.maxStates, "max-states", "stop the search after `N` states")
	cmd.Flags().Var(&limits.maxMiB, "max-memory", "stop the search at this memory use, in `MiB`")
	return limits
}

// formatFlags returns the limits that are not the defaults.
func (l *searchLimits) formatFlags() (flags []string) {
	if l.maxStates != check.DefaultMaxStates {
		flags = append(flags, "--max-states="+l.maxStates.String())
	}
	if l.maxMiB != check.DefaultMaxMemory>>20 {
		flags = append(flags, "--max-memory="+l.maxMiB.String())
	}
	return flags
}

var errInterrupted = errors.New("interrupted, so nothing is proved")

// checkSpecOrSystem checks whichever of s and system is set, alongside the other searches of gate.
func (l *searchLimits) checkSpecOrSystem(cmd *cobra.Command, gate *searchGate, s *spec.Spec, system *spec.System) (*check.Report, error) {
	gated := *l
	if gated.gate = gate; system != nil {
		return gated.checkSystem(cmd, system)
	}
	return gated.checkSpec(cmd, s)
}

const specLimitAdvice = "Narrow a param or field with a `check` range, bound a counter with `check` on its event, split the machine"

func (l *searchLimits) checkSpec(cmd *cobra.Command, s *spec.Spec) (*check.Report, error) {
	return l.runCheck(cmd, s.Name, s.Pos, specLimitAdvice, func(ctx context.Context, options check.Options) (*check.Report, error) {
		return check.Spec(ctx, s, options)
	})
}

func (l *searchLimits) checkSystem(cmd *cobra.Command, system *spec.System) (*check.Report, error) {
	const advice = "Shrink the first of these with a lower `count` or `capacity`, a fixed param or a `check` range"
	return l.runCheck(cmd, system.Name, system.Pos, advice, func(ctx context.Context, options check.Options) (*check.Report, error) {
		options.Unreduced = l.isUnreduced
		return check.System(ctx, system, options)
	})
}

// runCheck calls search with the limits, a progress line and Ctrl-C. advice is for a search that reaches a limit.
func (l *searchLimits) runCheck(
	cmd *cobra.Command, name string, pos spec.Pos, advice string, search func(context.Context, check.Options) (*check.Report, error),
) (*check.Report, error) {
	options := check.Options{MaxStates: int(l.maxStates), MaxMemory: int64(l.maxMiB) << 20}
	var line progressLine
	if isTerminal(os.Stderr) {
		line = progressLine{out: os.Stderr, machine: name, nextUpdate: time.Now().Add(progressInterval)}
	}
	ctx, release := cmd.Context(), line.clearLine
	if options.Progress = line.updateCount; l.gate != nil {
		ctx = l.gate.ctx
		options.Progress, release = l.gate.admitSearch(line)
	}
	defer release()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	report, err := search(ctx, options)
	if limit, ok := errors.AsType[*check.LimitError](err); ok {
		flag := "--max-states"
		if limit.MaxMemory != 0 {
			flag = "--max-memory"
		}
		return nil, fmt.Errorf("%w\n%s, or raise %s", err, advice, flag)
	} else if errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("%s: %w", pos.File, errInterrupted)
	}
	return report, err
}

const progressInterval = 250 * time.Millisecond

// A progressLine rewrites one line of the terminal, at most once per progressInterval. The zero value prints nothing.
type progressLine struct {
	out        io.Writer
	machine    string
	nextUpdate time.Time
	width      int
}

func (p *progressLine) updateCount(states int) {
	if now := time.Now(); p.out != nil && now.After(p.nextUpdate) {
		p.nextUpdate = now.Add(progressInterval)
		p.width, _ = fmt.Fprintf(p.out, "\rchecking %s: %d states", p.machine, states)
	}
}

func (p *progressLine) clearLine() {
	if p.width > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%*s\r", p.width+len("^C"), "")
		p.width = 0
	}
}
