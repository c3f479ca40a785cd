//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/ordain-go/ordain/internal/proxy"
	"github.com/ordain-go/ordain/segment"
)

// explainScript returns what ordain sh would track, for the file at path or else for -c with script.
func explainScript(path, script string) ([]segment.Segment, error) {
	if path != "" {
		return segment.ExplainCommand(exec.Command("bash", "--", path))
	}
	return segment.ExplainCommand(exec.Command("bash", "-c", "--", script))
}

func (flags shFlags) runBash(cmd *cobra.Command, args []string) error {
	bash := exec.Command("bash", args...)
	if bash.Err != nil {
		cmd.PrintErrln(bash.Err)
		return statusNotFound
	}
	if flags.reportPath == "" && !flags.summary {
		return syscall.Exec(bash.Path, bash.Args, os.Environ()) // there is nothing to report
	}
	var reportFile *reportWriter
	var onMessage func(segment.Message)
	if flags.reportPath != "" {
		var err error
		if reportFile, err = openReportWriter(flags.reportPath, flags.appendsReport); err != nil {
			return err
		}
		onMessage = reportFile.writeMessage
	}

	bash.Stdin, bash.Stdout, bash.Stderr = os.Stdin, os.Stdout, os.Stderr
	var shell *segment.Shell
	stopForwarding, err := proxy.Start(bash, func() (err error) {
		shell, err = segment.Start(bash)
		return err
	})
	if err != nil {
		return errors.Join(err, reportFile.close())
	}
	report, err := shell.Wait(onMessage)
	stopForwarding()
	if _, isExitStatus := errors.AsType[*exec.ExitError](err); isExitStatus {
		err = nil
	}
	if flags.summary {
		cmd.PrintErrln(report.Summary())
	}
	if err := errors.Join(err, reportFile.close()); err != nil {
		cmd.PrintErrln("ordain sh:", err)
	}
	if err != nil && bash.ProcessState.Success() {
		return statusFailure // output was lost
	}
	proxy.Exit(bash.ProcessState)
	return nil
}

// A reportWriter writes messages to a file as JSON Lines. When it appends, it buffers them
// until close. Messages do not identify their script, so two reports must not interleave.
type reportWriter struct {
	file     *os.File
	buffered bytes.Buffer
	encoder  *jsontext.Encoder
	err      error
}

func openReportWriter(path string, appends bool) (*reportWriter, error) {
	w := &reportWriter{}
	var err error
	options := jsontext.AllowInvalidUTF8(true) // a script may contain any bytes
	if appends {
		w.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
		w.encoder = jsontext.NewEncoder(&w.buffered, options)
	} else {
		w.file, err = os.Create(path)
		w.encoder = jsontext.NewEncoder(w.file, options)
	}
	return w, err
}

func (w *reportWriter) writeMessage(m segment.Message) {
	w.err = cmp.Or(w.err, json.MarshalEncode(w.encoder, m))
}

// close may be called on nil.
func (w *reportWriter) close() error {
	if w == nil {
		return nil
	}
	if w.buffered.Len() > 0 {
		_ = unix.Flock(int(w.file.Fd()), unix.LOCK_EX) // without it, one write still appends atomically to a local file
		_, err := w.buffered.WriteTo(w.file)
		w.err = cmp.Or(w.err, err)
	}
	return cmp.Or(w.err, w.file.Close())
}
