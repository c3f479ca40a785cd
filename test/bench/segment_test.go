//go:build linux

package bench

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/ordain-go/ordain/segment"
)

// pipeOutput makes cmd write its output to pipes, as a host would.
func pipeOutput(cmd *exec.Cmd) *exec.Cmd {
	cmd.Stdout, cmd.Stderr = io.Discard, io.Discard
	return cmd
}

// listTrackingImplementations returns each way to track script. Each fails if script is not tracked.
func listTrackingImplementations(b *testing.B, ordain, script string) []implementation {
	reports := make(chan *segment.Report, 1)
	router, err := segment.Listen(segment.HookConfig{Helper: []string{ordain, "hook"}}, func(call *segment.Call) {
		report, _ := call.Accept(nil)
		reports <- report
	})
	requireNoError(b, err)
	b.Cleanup(func() { requireNoError(b, router.Close(context.Background())) })
	requireTracked := func(report *segment.Report, err error) {
		if requireNoError(b, err); report.Untracked != "" || report.Code == nil {
			b.Fatalf("the script was not tracked to completion: %s", report.Untracked)
		}
	}
	return []implementation{
		{"run", func() { requireTracked(segment.Run(pipeOutput(exec.Command("bash", "-c", script)), nil)) }},
		{"sh", func() {
			requireNoError(b, pipeOutput(exec.Command(ordain, "sh", "--report", os.DevNull, "-c", script)).Run())
		}},
		{"hooked", func() {
			cmd := pipeOutput(exec.Command("bash", "-c", script))
			cmd.Env = append(os.Environ(), router.Env()...)
			requireNoError(b, cmd.Run())
			requireTracked(<-reports, nil)
		}},
	}
}

func BenchmarkTrackSixSegments(b *testing.B) {
	const script = "cd / && echo one; x=$PWD; test -d $x || echo none; echo done"
	ordain := buildOrdain(b)
	medians := measureMedians(b, append([]implementation{
		{"bash", func() { requireNoError(b, pipeOutput(exec.Command("bash", "-c", script)).Run()) }},
		{"start-up", func() { requireNoError(b, pipeOutput(exec.Command(ordain, "--version")).Run()) }},
	}, listTrackingImplementations(b, ordain, script)...)...)
	bash, startUp := medians[0], medians[1]
	b.ReportMetric((medians[2]-bash)/1e6, "run-adds-ms")
	b.ReportMetric((medians[3]-bash-startUp)/1e6, "sh-adds-ms")
	b.ReportMetric((medians[4]-bash-startUp)/1e6, "hooked-adds-ms")
	b.ReportMetric(1, "target-ms")
}

func BenchmarkTrack100MB(b *testing.B) {
	const script = "true; cat big"
	ordain := buildOrdain(b)
	b.Chdir(b.TempDir())
	requireNoError(b, exec.Command("bash", "-c", "yes 'a line of a long build log' | head -c 100000000 >big").Run())
	implementations := append([]implementation{
		{"cat", func() { requireNoError(b, pipeOutput(exec.Command("bash", "-c", `bash -c "$0" | cat`, script)).Run()) }},
	}, listTrackingImplementations(b, ordain, script)...)
	// Run's own destination is a pipe too, so that it has the same two hops.
	implementations[1].op = func() {
		reader, writer, err := os.Pipe()
		requireNoError(b, err)
		go func() { _, _ = io.Copy(io.Discard, reader); reader.Close() }()
		cmd := exec.Command("bash", "-c", script)
		cmd.Stdout = writer
		_, err = segment.Run(cmd, nil)
		writer.Close()
		requireNoError(b, err)
	}
	medians := measureMedians(b, implementations...)
	for i, impl := range implementations[1:] {
		b.ReportMetric(medians[0]/medians[i+1], impl.name+"-x-cat")
	}
	b.ReportMetric(1, "x-target")
}
