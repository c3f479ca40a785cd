package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/verify"
)

func newGraphCommand() *cobra.Command {
	formats := []string{"mermaid", "dot", "svg"}
	var format, trace, instance string
	cmd := &cobra.Command{
		Use:   "graph SPEC",
		Short: "Render a spec as a diagram, optionally with a trace's path",
		Long: `Graph prints a spec's state chart. GitHub and many editors render Mermaid in
Markdown. SVG needs Graphviz's dot on PATH.

With --trace it highlights every state entered, the transitions taken and the
states that are active at the end. If a line differs from the spec, the path
stops before it, and the exit status is 1.

For a system it prints the instances and links, or with --instance one's chart.
With --trace, the Mermaid output is a sequence diagram.`,
		Example: `  ordain graph agent.yaml
  ordain graph agent.yaml --format svg --trace failure.jsonl > failure.svg
  ordain graph commit.yaml --trace failure.jsonl`,
		Args:              requireOperands("SPEC"),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(formats, format) {
				return newUsageError(cmd, fmt.Errorf("--format is %q, expected one of %s", format, strings.Join(formats, ", ")))
			}
			s, system, err := spec.LoadSpecOrSystem(args[0])
			if err != nil {
				return err
			}
			g := &graphRequest{cmd: cmd, format: format, trace: trace, hasTrace: cmd.Flags().Changed("trace")}
			switch hasInstance := cmd.Flags().Changed("instance"); {
			case system == nil && hasInstance:
				return newUsageError(cmd, fmt.Errorf("--instance needs a system file, and %s is a machine's spec", args[0]))
			case system == nil:
				err = g.printMachine(s)
			case hasInstance:
				err = g.printInstance(system, instance)
			default:
				err = g.printSystem(system)
			}
			return cmp.Or(err, g.status)
		},
	}
	cmd.Flags().StringVar(&format, "format", formats[0], "the `FORMAT`: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&trace, "trace", "", "highlight the path of the trace in `FILE`; - is standard input")
	cmd.Flags().StringVar(&instance, "instance", "", "draw the machine of a system's instance or group `NAME`")
	registerFlagCompletions(cmd, "format", formats...)
	return cmd
}

// A graphRequest holds the flags of one run of `ordain graph`.
type graphRequest struct {
	cmd           *cobra.Command
	format, trace string
	hasTrace      bool
	// status is statusFailure once a line of the trace differs from the spec.
	status error
}

// printMachine merges the paths of all the trace's instances.
func (g *graphRequest) printMachine(s *spec.Spec) error {
	var path diagram.Options
	err := g.readTrace(func(name string, trace io.Reader) error {
		_, err := verify.Replay(s, trace, func(f verify.Frame) {
			if g.acceptFrame(name, f) {
				path.AddStep(f.Taken, f.Entered, f.Leaves)
			}
		})
		return err
	})
	if err != nil {
		return err
	}
	return g.printChart(s, path)
}

// printInstance prints the machine of an instance, or of a group with its members' paths merged.
func (g *graphRequest) printInstance(system *spec.System, name string) error {
	var members []*spec.Instance
	if group := system.FindGroup(name); group != nil {
		members = group.Members
	} else if instance := system.FindInstance(name); instance != nil {
		members = []*spec.Instance{instance}
	} else {
		return newUsageError(g.cmd, fmt.Errorf("--instance is %q, expected one of %s", name, formatInstanceNames(system)))
	}
	var path diagram.Options
	err := g.replaySystem(system, func(f verify.SystemFrame) {
		if slices.Contains(members, system.Instances[f.Instance]) && f.State != nil {
			path.AddStep(f.Taken, f.Entered, f.Leaves)
		}
	})
	if err != nil {
		return err
	}
	return g.printChart(members[0].Group.Spec, path)
}

func formatInstanceNames(system *spec.System) string {
	var names []string
	for _, group := range system.Groups {
		if names = append(names, group.Name); group.HasCount {
			names = append(names, fmt.Sprintf("%s[0..%d]", group.Name, len(group.Members)-1))
		}
	}
	return strings.Join(names, ", ")
}

func (g *graphRequest) printSystem(system *spec.System) error {
	run := diagram.NewSequence(system)
	if err := g.replaySystem(system, func(f verify.SystemFrame) { run.AddLine(f.Expected) }); err != nil {
		return err
	}
	switch {
	case g.format == "dot":
		return g.printText(diagram.SystemDOT(system, run))
	case g.format == "svg":
		return g.printSVG(func(ctx context.Context) ([]byte, error) { return diagram.SystemSVG(ctx, system, run) })
	case g.hasTrace:
		return g.printMermaid(diagram.SequenceMermaid(run), "ordain view")
	}
	return g.printMermaid(diagram.SystemMermaid(system), "--format svg")
}

func (g *graphRequest) replaySystem(system *spec.System, visit func(verify.SystemFrame)) error {
	return g.readTrace(func(name string, trace io.Reader) error {
		_, err := verify.ReplaySystem(system, trace, func(f verify.SystemFrame) {
			if g.acceptFrame(name, f.Frame) {
				visit(f)
			}
		})
		return err
	})
}

// readTrace calls read with the trace, if there is one.
func (g *graphRequest) readTrace(read func(name string, trace io.Reader) error) error {
	if !g.hasTrace {
		return nil
	}
	return readTrace(g.cmd, g.trace, read)
}

// acceptFrame returns false for a line that differs from the spec, and prints the first such line's failure.
func (g *graphRequest) acceptFrame(traceName string, f verify.Frame) bool {
	isMismatch := f.Failure != nil && f.Failure.Kind == verify.StepMismatch
	if isMismatch && g.status == nil {
		g.cmd.PrintErrf("%s:%d: %v\nThe path stops before this line.\n", traceName, f.Line, f.Failure)
		g.status = statusFailure
	}
	return !isMismatch
}

func (g *graphRequest) printChart(s *spec.Spec, path diagram.Options) error {
	switch g.format {
	case "dot":
		return g.printText(diagram.DOT(s, path))
	case "svg":
		return g.printSVG(func(ctx context.Context) ([]byte, error) { return diagram.SVG(ctx, s, path) })
	}
	return g.printMermaid(diagram.Mermaid(s, path), "--format svg")
}

func (g *graphRequest) printSVG(render func(context.Context) ([]byte, error)) error {
	ctx, stop := newDotContext(g.cmd)
	out, err := render(ctx)
	stop()
	if err != nil {
		return err
	}
	return g.printText(out)
}

// printMermaid suggests alternative if text is too long for Mermaid.
func (g *graphRequest) printMermaid(text []byte, alternative string) error {
	// JavaScript measures a string in UTF-16.
	if n := len(utf16.Encode([]rune(string(text)))); n > diagram.MermaidMaxText {
		g.cmd.PrintErrf("warning: the diagram has %d characters, and Mermaid renders %d unless its maxTextSize is raised; try %s\n",
			n, diagram.MermaidMaxText, alternative)
	}
	return g.printText(text)
}

func (g *graphRequest) printText(text []byte) error {
	_, err := g.cmd.OutOrStdout().Write(text)
	return err
}

// newDotContext returns a context that SIGINT or SIGTERM cancels, so that dot is killed, not orphaned.
func newDotContext(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}
