package main

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/cmd/ordain/internal/finding"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var checkFormats = []string{"text", "json", "github", "sarif"}

// A checkPrinter prints the results of check in one format. Its methods fail only if the output does.
type checkPrinter interface {
	printReport(report *check.Report) error
	// printError is for a file that has no report.
	printError(path string, err error) error
	printAmbiguousFile(path string) error
	finishOutput() error
}

// newCheckPrinter returns nil for an unknown format.
func newCheckPrinter(cmd *cobra.Command, format string) checkPrinter {
	switch format {
	case "text":
		return &textPrinter{cmd: cmd}
	case "json":
		return &jsonPrinter{textPrinter{cmd: cmd}}
	case "github", "sarif":
		// GitHub resolves paths against the repository, whatever the step's working directory is.
		root, _ := filepath.Abs(cmp.Or(os.Getenv("GITHUB_WORKSPACE"), ".")) // without one, paths stay as given
		return &findingPrinter{cmd: cmd, root: root, isSARIF: format == "sarif", seen: map[findingKey]bool{}}
	}
	return nil
}

type textPrinter struct {
	cmd        *cobra.Command
	hasPrinted bool
}

func (p *textPrinter) printReport(report *check.Report) error {
	separator := ""
	if p.hasPrinted {
		separator = "\n"
	}
	p.hasPrinted = true
	_, err := fmt.Fprintf(p.cmd.OutOrStdout(), "%s%s\n", separator, report)
	return err
}

func (p *textPrinter) printError(_ string, err error) error {
	p.cmd.PrintErrln(err)
	return nil
}

func (p *textPrinter) printAmbiguousFile(path string) error {
	p.cmd.PrintErrf("%s: %s\n", path, ambiguousFileMessage)
	return nil
}

func (*textPrinter) finishOutput() error { return nil }

// A jsonPrinter also prints errors as text, on standard error.
type jsonPrinter struct{ textPrinter }

// newEncoder returns one that ends each value with a newline. A file name may be invalid UTF-8.
func (p *jsonPrinter) newEncoder() *jsontext.Encoder {
	return jsontext.NewEncoder(p.cmd.OutOrStdout(), jsontext.AllowInvalidUTF8(true))
}

func (p *jsonPrinter) printReport(report *check.Report) error {
	return json.MarshalEncode(p.newEncoder(), report)
}

func (p *jsonPrinter) printError(path string, err error) error {
	type jsonError struct {
		Kind    finding.Kind `json:"kind"`
		Message string       `json:"message"`
		Hint    string       `json:"hint,omitempty"`
		File    string       `json:"file"`
		Line    int          `json:"line,omitzero"`
		Column  int          `json:"column,omitzero"`
	}
	// The empty lists let a script iterate over them in every object.
	object := struct {
		File        string      `json:"file"`
		OK          bool        `json:"ok"`
		Errors      []jsonError `json:"errors"`
		Bounds      []string    `json:"bounds"`
		Properties  []string    `json:"properties"`
		Assumptions []string    `json:"assumptions"`
		Failures    []string    `json:"failures"`
		Warnings    []string    `json:"warnings"`
	}{File: path}
	for _, f := range finding.FromError(path, err) {
		object.Errors = append(object.Errors, jsonError{f.Kind, f.Message, f.Hint, f.Pos.File, f.Pos.Line, f.Pos.Column})
	}
	return cmp.Or(p.textPrinter.printError(path, err), json.MarshalEncode(p.newEncoder(), object))
}

// A findingPrinter prints a spec's text only in escaped form, since GitHub reads workflow commands from both streams.
type findingPrinter struct {
	cmd     *cobra.Command
	root    string
	isSARIF bool
	// seen has the findings so far. An error in a machine is found again through each system that uses it.
	seen     map[findingKey]bool
	findings []finding.Finding // for SARIF, which is one document
}

type findingKey struct {
	pos     spec.Pos
	message string
}

func (p *findingPrinter) printFindings(findings ...finding.Finding) error {
	for _, f := range findings {
		key := findingKey{f.Pos, f.Message}
		if p.seen[key] {
			continue
		}
		if p.seen[key] = true; p.isSARIF {
			p.findings = append(p.findings, f)
		} else if _, err := fmt.Fprintln(p.cmd.OutOrStdout(), f.FormatAnnotation(p.root)); err != nil {
			return err
		}
	}
	return nil
}

func (p *findingPrinter) printReport(report *check.Report) error {
	return p.printFindings(finding.FromReport(report)...)
}

func (p *findingPrinter) printError(path string, err error) error {
	return p.printFindings(finding.FromError(path, err)...)
}

func (p *findingPrinter) printAmbiguousFile(path string) error {
	return p.printFindings(finding.Finding{Kind: finding.Skipped, Level: finding.Note, Pos: spec.Pos{File: path}, Message: ambiguousFileMessage})
}

func (p *findingPrinter) finishOutput() error {
	if !p.isSARIF {
		return nil
	}
	return finding.WriteSARIF(p.cmd.OutOrStdout(), p.findings, p.root, getVersion())
}
