// Package finding turns the errors, failures and warnings of a check into
// GitHub workflow annotations and SARIF.
package finding

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// A Level is a severity, as SARIF names it.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// A Kind is a [check.Kind], or one of the constants.
type Kind string

// The kinds that are not failures.
const (
	InvalidSpec  Kind = "invalid-spec"
	FileError    Kind = "file-error"
	LimitReached Kind = "limit"
	CheckWarning Kind = "warning"
	Bounded      Kind = "bounded"
	Skipped      Kind = "skipped"
)

var descriptions = map[Kind]string{
	Kind(check.PropertyFailure): "A property is false",
	Kind(check.Load):            "An upgrade refuses a stored instance",
	Kind(check.Unhandled):       "A fact can arrive where no transition takes it",
	Kind(check.Overflow):        "A queue can exceed its capacity",
	Kind(check.DeadEnd):         "The machine can be stuck in a state that is not final",
	Kind(check.Range):           "A value can leave its range",
	Kind(check.Loop):            "A step can repeat forever",

	InvalidSpec:  "The spec has an error",
	FileError:    "A file cannot be read",
	LimitReached: "The search reached a limit",
	CheckWarning: "The check has a warning",
	Bounded:      "A verdict does not cover every value",
	Skipped:      "A file that resembles a spec was not checked",
}

func (k Kind) getDescription() string {
	if description, ok := descriptions[k]; ok {
		return description
	}
	return "The check fails"
}

// A Finding is one message about a position.
type Finding struct {
	Kind  Kind
	Level Level
	// Pos has no line or column if the finding is about a whole file.
	Pos     spec.Pos
	Message string
	Hint    string
	// Details is an excerpt or a counterexample, on several lines.
	Details string
	Related []check.Diagnostic
}

// FromError returns the findings for an error that kept the file at path from being checked.
func FromError(path string, err error) (findings []Finding) {
	if list, ok := errors.AsType[spec.ErrorList](err); ok {
		for _, e := range list {
			findings = append(findings, Finding{Kind: InvalidSpec, Level: Error, Pos: e.Pos, Message: e.Message, Hint: e.Hint, Details: e.Excerpt})
		}
		return findings
	}
	f := Finding{Kind: FileError, Level: Error, Pos: spec.Pos{File: path}, Message: err.Error()}
	if limit, ok := errors.AsType[*check.LimitError](err); ok {
		if f.Kind = LimitReached; limit.System != nil {
			f.Pos = limit.System.Pos
		} else {
			f.Pos = limit.Spec.Pos
		}
	}
	return []Finding{f}
}

// FromReport returns a finding for each failure, warning and bound. In a strict report all are errors.
func FromReport(report *check.Report) (findings []Finding) {
	for _, failure := range report.Failures {
		f := Finding{Kind: Kind(failure.Kind), Level: Error, Pos: failure.Pos, Message: failure.Message, Details: failure.String()}
		if failure.Property != nil {
			f.Message = fmt.Sprintf("property %q fails: %s", failure.Property.Title, failure.Message)
		}
		if report.From != nil {
			f.Message = "upgrade from " + report.From.Pos.File + ": " + f.Message
		}
		// A system's failure may be in a machine that other systems use too.
		f.Message = report.GetName() + ": " + f.Message
		if failure.Rule != nil {
			f.Related = []check.Diagnostic{{Pos: failure.Rule.Pos, Message: fmt.Sprintf("transition `%s`", failure.Rule)}}
		}
		f.Related = append(f.Related, failure.Also...)
		findings = append(findings, f)
	}
	addDiagnostics := func(kind Kind, level Level, diagnostics []check.Diagnostic) {
		if report.Strict {
			level = Error
		}
		for _, d := range diagnostics {
			findings = append(findings, Finding{Kind: kind, Level: level, Pos: d.Pos, Message: d.Message})
		}
	}
	addDiagnostics(CheckWarning, Warning, report.Warnings)
	addDiagnostics(Bounded, Note, report.Bounds)
	for _, upgrade := range report.ListUpgrades() {
		findings = append(findings, FromReport(upgrade)...)
	}
	return findings
}

// formatText puts the conclusion first, since consumers truncate long messages.
func (f Finding) formatText() string {
	text := f.Message
	if f.Hint != "" {
		text += "; " + f.Hint
	}
	if f.Details != "" {
		text += "\n\n" + f.Details
	}
	return text
}

// replaceControls replaces the characters that a terminal or a log viewer would interpret.
func replaceControls(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\r' || r == '\t' || unicode.IsGraphic(r) || unicode.Is(unicode.Join_Control, r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// relativizePath returns file with slashes: relative to root if it is inside it, or else absolute.
func relativizePath(root, file string) (path string, isRelative bool) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return filepath.ToSlash(file), true // there is no working directory
	}
	if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(absolute), false
}
