//go:build unix

package bashtool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/segment"
)

// Options configure the tool.
type Options struct {
	// Dir is the working directory, as for [exec.Cmd].
	Dir string
	// Env is the scripts' environment. Nil means this program's, without the variables
	// whose name or value looks like a credential. [os.Environ] passes them all.
	Env []string
	// Timeout is the longest that a script may run, unless its call to a [Session] sets
	// another. It defaults to 2 minutes.
	Timeout time.Duration
	// MaxTimeout is the longest timeout that a call to a [Session] may set. It defaults to
	// 10 minutes, and is at least Timeout. It does not apply to background jobs.
	MaxTimeout time.Duration
	// MaxOutput is the size limit of a result in bytes, as the JSON that the model receives.
	// Under 1 KiB it limits only the output in that JSON. It defaults to 32 KiB.
	MaxOutput int
}

// Args are what the model sends.
type Args struct {
	Script string `json:"script" jsonschema:"The script, as for bash -c."`
}

const scriptDescription = "Run a Bash script in a new shell, with no input. The result has the status and output of each top-level command. "

// New returns a tool called "bash" that keeps no state, and so needs no Close. Processes that
// outlive their script are killed, and the result names them. A [Session] keeps them as jobs.
//
// The error of a canceled call has the partial result in its text.
func New(options Options) executor.Tool {
	description := scriptDescription + fmt.Sprintf("The script is killed after %s. "+
		"Whatever it started is killed when it ends, even under nohup or setsid, so start and use a server in one script.", options.getTimeout())
	return newSequentialTool("bash", description, func(ctx context.Context, args Args) (string, error) {
		return encodeResult(options.Run(ctx, args))
	})
}

func newSequentialTool[In any](name, description string, run func(context.Context, In) (string, error)) executor.Tool {
	tool := executor.NewTool(name, description, run)
	tool.Sequential = true
	return tool
}

func encodeResult(result Result, err error) (string, error) {
	switch {
	case err == nil:
		return encodeJSON(result), nil
	case result.Segments != nil:
		return "", fmt.Errorf("%w; the script was killed, with this partial result: %s", err, encodeJSON(result))
	}
	return "", err
}

func (o Options) getTimeout() time.Duration { return cmp.Or(o.Timeout, 2*time.Minute) }

func (o Options) getMaxTimeout() time.Duration {
	return max(cmp.Or(o.MaxTimeout, 10*time.Minute), o.getTimeout())
}

func (o Options) getMaxOutput() int { return cmp.Or(o.MaxOutput, defaultMaxOutput) }

func (o Options) getMaxEncodedSize() int { return max(o.getMaxOutput(), minEncodedSize) }

const (
	// maxScriptSize is the longest argument that Linux passes to a program.
	maxScriptSize = 128<<10 - 1

	defaultMaxOutput = 32 << 10
	// minEncodedSize is the smallest limit on a result's JSON.
	minEncodedSize = 1 << 10
	// errorPrefixSize is reserved for the text that precedes a partial result.
	errorPrefixSize = 128
)

// validateOptions reports the inputs for which exec would return only an errno.
func (o Options) validateOptions(script string) error {
	switch {
	case o.Timeout < 0:
		return fmt.Errorf("Options.Timeout is %s, expected 0 or more", o.Timeout)
	case o.MaxTimeout < 0:
		return fmt.Errorf("Options.MaxTimeout is %s, expected 0 or more", o.MaxTimeout)
	case o.MaxOutput < 0:
		return fmt.Errorf("Options.MaxOutput is %d, expected 0 or more", o.MaxOutput)
	case len(script) > maxScriptSize:
		return fmt.Errorf("the script has %d bytes, and the limit is %d; split it over several calls", len(script), maxScriptSize)
	case strings.Contains(script, "\x00"):
		return fmt.Errorf("the script has a NUL at byte %d, which Bash does not accept", strings.IndexByte(script, 0))
	}
	if o.Dir != "" {
		if _, err := os.Stat(o.Dir + "/."); err != nil {
			return fmt.Errorf("Options.Dir is %q: %w", o.Dir, errors.Unwrap(err))
		}
	}
	return nil
}

// Run runs a script as the tool of [New] does. A failing script, or a timeout, is a result and
// not an error. If ctx ends before the script does, Run returns the partial result
// and the error of ctx.
func (o Options) Run(ctx context.Context, args Args) (Result, error) {
	return o.runScript(ctx, o.newExecution(context.WithoutCancel(ctx), args.Script), nil)
}

// runScript runs e until its script ends. It passes processes that are still running then
// to addJob, and kills them if that is nil or fails.
func (o Options) runScript(ctx context.Context, e *execution, addJob func(*execution) (id int, err error)) (Result, error) {
	if err := cmp.Or(ctx.Err(), o.validateOptions(e.script)); err != nil {
		return Result{}, err
	}
	scriptCtx, cancel := context.WithTimeout(ctx, o.getTimeout())
	defer cancel()
	e.output.onProgress = func(text string) { executor.ReportProgress(ctx, text) }
	shell, err := segment.StartWith(e.cmd, e.launchBash)
	if err != nil {
		return Result{}, err
	}
	stopAbort := context.AfterFunc(scriptCtx, e.abortTree)
	report, err := shell.Wait(e.output.handleMessage)
	if stopAbort(); err != nil {
		e.releaseTree()
		return Result{}, err
	}
	result := draft{Result: Result{Status: *report.Code, Segments: listSegments(report, e.script)}}
	maxEncodedSize := o.getMaxEncodedSize()
	if scriptCtx.Err() != nil && result.Status == killedStatus {
		if err = ctx.Err(); err != nil {
			maxEncodedSize -= errorPrefixSize
		}
		result.TimedOut = err == nil
	} else if survivors := e.findSurvivors(ctx); len(survivors) > 0 {
		result.Note = "Killed when the script ended: " + formatProcesses(survivors)
		if addJob != nil {
			excerpts := e.output.takeExcerpts()
			if result.Job, err = addJob(e); err == nil {
				result.Note, result.excerpts = fmt.Sprintf("Still running, as job %d: %s", result.Job, formatProcesses(survivors)), excerpts
				return result.truncateOutputs(o.getMaxOutput(), maxEncodedSize), nil
			}
			result.Note, result.excerpts, err = fmt.Sprintf("%s (%v)", result.Note, err), excerpts, nil
		}
	}
	if e.releaseTree(); result.excerpts == nil {
		result.excerpts = e.output.takeExcerpts()
	}
	return result.truncateOutputs(o.getMaxOutput(), maxEncodedSize), err
}

func listSegments(report *segment.Report, script string) (segments []Segment) {
	if report.Untracked != "" || len(report.Results) == 0 {
		return []Segment{{Command: segment.FormatFirstLine(script), Status: report.Code}}
	}
	for _, result := range report.Results {
		segments = append(segments, Segment{Command: segment.FormatFirstLine(result.Source), Skipped: !result.Began, Status: result.Code})
	}
	return segments
}
