package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/gen/view"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

func newViewCommand() *cobra.Command {
	var outputPath, registryURL string
	var port uint16
	var limits *searchLimits
	cmd := &cobra.Command{
		Use:   "view SPEC [TRACE]",
		Short: "Write a web page that steps through counterexamples and traces",
		Long: `View checks a spec, and writes one HTML file that loads nothing from a network.
It has the diagram, each property's verdict, and a timeline of each
counterexample and of TRACE; - is standard input. It needs Graphviz's dot.
For a system, the timeline is a sequence diagram.

It prints the file's name, and exits 0 even if the page shows a failure.

With --attach, it serves a page on 127.0.0.1 that follows the live instances of
a program, which serves an inspect.Registry at URL. It prints the page's URL,
and runs until it is interrupted.`,
		Example: `  ordain view agent.yaml
  ordain view agent.yaml trace.jsonl --out crash.html
  open "$(ordain view agent.yaml)"
  ordain view agent.yaml --attach localhost:6060/debug/ordain/`,
		Args: func(cmd *cobra.Command, args []string) error {
			if err := checkAttachUsage(cmd, args); err != nil {
				return newUsageError(cmd, err)
			}
			if len(args) < 2 {
				return requireOperands("SPEC")(cmd, args)
			}
			return requireOperands("SPEC", "TRACE")(cmd, args)
		},
		ValidArgsFunction: completeSpecThenFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, system, err := spec.LoadSpecOrSystem(args[0])
			if err != nil {
				return err
			}
			subject := newViewSubject(cmd, limits, s, system)
			if cmd.Flags().Changed("attach") {
				return serveLivePage(cmd, subject, registryURL, port)
			}
			path := cmp.Or(outputPath, subject.name+".html")
			if err := requireReplaceable(path); err != nil {
				return err
			}
			html, err := buildPage(cmd, subject, args[1:])
			if err != nil {
				return err
			}
			return writePage(cmd.OutOrStdout(), path, html)
		},
	}
	cmd.Flags().StringVar(&outputPath, "out", "", "write to `FILE`, or - for standard output (default: the machine's name and .html)")
	cmd.Flags().StringVar(&registryURL, "attach", "", "follow the instances of the program that serves an inspect.Registry at `URL`")
	cmd.Flags().Uint16Var(&port, "port", 0, "with --attach, serve the page on port `N` (default: any free port)")
	limits = addSearchFlags(cmd)
	return cmd
}

// A viewSubject is the machine or the system that a page shows.
type viewSubject struct {
	name     string
	newPage  func(context.Context) (*view.Page, error)
	runCheck func() (*check.Report, error)
}

// newViewSubject takes whichever of s and system is not nil.
func newViewSubject(cmd *cobra.Command, limits *searchLimits, s *spec.Spec, system *spec.System) viewSubject {
	if system != nil {
		return viewSubject{
			name:     system.Name,
			newPage:  func(ctx context.Context) (*view.Page, error) { return view.NewSystem(ctx, system) },
			runCheck: func() (*check.Report, error) { return limits.checkSystem(cmd, system) },
		}
	}
	return viewSubject{
		name:     s.Name,
		newPage:  func(ctx context.Context) (*view.Page, error) { return view.New(ctx, s) },
		runCheck: func() (*check.Report, error) { return limits.checkSpec(cmd, s) },
	}
}

func buildPage(cmd *cobra.Command, subject viewSubject, traces []string) ([]byte, error) {
	ctx, stop := newDotContext(cmd)
	page, err := subject.newPage(ctx)
	stop()
	if err != nil {
		return nil, err
	}
	if len(traces) > 0 {
		if err := readTrace(cmd, traces[0], page.SetTrace); err != nil {
			return nil, err
		}
	}
	report, err := subject.runCheck()
	if _, ok := errors.AsType[*check.LimitError](err); ok {
		cmd.PrintErrln(err)
		page.SetUnfinished(err)
	} else if err != nil {
		return nil, err
	} else if err := page.SetReport(report); err != nil {
		return nil, err
	}
	return page.RenderHTML()
}

// requireReplaceable returns an error if path is a non-empty file other than a generated
// page. It checks the content, so it also protects an input named by another path.
func requireReplaceable(path string) error {
	info, err := os.Stat(path)
	if path == "-" || err != nil {
		return nil // the write reports an invalid path
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a directory; pass a file path to --out", path)
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	prefix, err := io.ReadAll(io.LimitReader(file, int64(len(view.FilePrefix))))
	if err == nil && string(prefix) != view.FilePrefix {
		err = fmt.Errorf("%s was not written by ordain view, so it is not overwritten; choose another file with --out", path)
	}
	return errors.Join(err, file.Close())
}

func writePage(stdout io.Writer, path string, html []byte) error {
	if path == "-" {
		_, err := stdout.Write(html)
		return err
	}
	if err := os.WriteFile(path, html, 0o666); err != nil {
		return err
	}
	_, err := fmt.Fprintln(stdout, path)
	return err
}
