package view

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
	"github.com/ordain-go/ordain/spec/verify"
)

// uncheckedVerdict is the verdict if the search did not run or did not finish.
const uncheckedVerdict check.Verdict = "unchecked"

type checkData struct {
	Verdict     check.Verdict `json:"verdict"`
	Summary     string        `json:"summary"`
	Unfinished  string        `json:"unfinished,omitempty"`
	Properties  []finding     `json:"properties,omitempty"`
	Others      []finding     `json:"others,omitempty"`
	Warnings    []string      `json:"warnings,omitempty"`
	Assumptions []string      `json:"assumptions,omitempty"`
}

// A finding is a verdict on a property, or on the checks that apply to every spec.
type finding struct {
	// Key identifies Run in the page's URL.
	Key      string        `json:"key,omitempty"`
	Title    string        `json:"title"`
	Sentence string        `json:"sentence,omitempty"`
	Verdict  check.Verdict `json:"verdict"`
	Notes    []string      `json:"notes,omitempty"`
	Run      *run          `json:"run,omitempty"`
}

func (p *Page) newUncheckedData(summary string) checkData {
	data := checkData{Verdict: uncheckedVerdict, Summary: summary}
	for _, property := range p.listProperties() {
		data.Properties = append(data.Properties, finding{Title: property.Title, Sentence: property.Sentence, Verdict: uncheckedVerdict})
	}
	return data
}

// SetUnfinished records reason as the cause of the search returning no report.
func (p *Page) SetUnfinished(reason error) {
	p.data.Check = p.newUncheckedData("The search did not finish, so nothing is proved")
	p.data.Check.Unfinished = reason.Error()
}

// SetReport sets each property's verdict and each failure's counterexample from report.
func (p *Page) SetReport(report *check.Report) error {
	properties, subject, overflow := p.listProperties(), "The spec", ""
	if p.system != nil {
		subject, overflow = "The system", " queue overflow,"
	}
	data := checkData{
		Verdict: check.Proved, Summary: subject + " holds in " + formatCount(report.States, "reachable state"),
		Assumptions: report.Assumptions,
	}
	for _, bound := range report.Bounds {
		data.Warnings = append(data.Warnings, p.formatWithLine("bounded: "+bound.Message, bound.Pos))
	}
	for _, warning := range report.Warnings {
		data.Warnings = append(data.Warnings, p.formatWithLine(warning.Message, warning.Pos))
	}
	for _, upgrade := range report.ListUpgrades() {
		if !upgrade.HasPassed() {
			data.Warnings = append(data.Warnings, "the upgrade from "+upgrade.From.Pos.File+" fails; `ordain check` shows how")
		}
	}
	if n := len(report.Failures); n > 0 {
		data.Verdict, data.Summary = check.Failed, subject+" has "+formatCount(n, "failure")+" in "+formatCount(report.States, "reachable state")
	} else {
		data.Others = []finding{{Title: "no unhandled fact," + overflow + " dead end, value out of range or infinite loop", Verdict: report.GetBuiltInVerdict()}}
		if report.GetScope() == check.BoundedValues {
			data.Verdict, data.Summary = check.Bounded, data.Summary+", but is not proved for every value"
		}
	}
	for _, property := range properties {
		data.Properties = append(data.Properties, newPropertyFinding(property, report.GetVerdict(property)))
	}
	keyCounts := map[string]int{}
	for _, failure := range report.Failures {
		var f *finding
		if i := slices.Index(properties, failure.Property); i >= 0 {
			f = &data.Properties[i]
			f.Key = "property " + f.Title
		} else {
			data.Others = append(data.Others, finding{Key: string(failure.Kind), Title: string(failure.Kind), Verdict: check.Failed})
			f = &data.Others[len(data.Others)-1]
		}
		if keyCounts[f.Key]++; keyCounts[f.Key] > 1 {
			f.Key = fmt.Sprint(keyCounts[f.Key], " ", f.Key)
		}
		if err := p.setCounterexample(f, failure); err != nil {
			return fmt.Errorf("the counterexample to %q does not replay: %w", f.Title, err)
		}
	}
	p.data.Check = data
	return nil
}

func newPropertyFinding(property *spec.Property, verdict check.Verdict) finding {
	f := finding{Title: property.Title, Sentence: property.Sentence, Verdict: verdict}
	if bound := check.FormatBound(property); bound != "" && verdict == check.Proved {
		f.Notes = []string{"within " + bound + " at the default durations"}
	} else if verdict == check.Undecided {
		f.Notes = []string{"the search stopped at a `range` or `loop` failure"}
	}
	return f
}

func (p *Page) setCounterexample(f *finding, failure check.Failure) error {
	f.Notes = []string{p.formatWithLine(failure.Message, failure.Pos)}
	for _, diagnostic := range failure.Also {
		f.Notes = append(f.Notes, "also "+p.formatWithLine(diagnostic.Message, diagnostic.Pos))
	}
	if len(failure.Trace) == 0 {
		return nil
	}
	// Only this failure is marked, although the trace may also violate other properties.
	f.Run = newRun()
	f.Run.CycleLength = len(failure.Cycle)
	steps, last := slices.Concat(failure.Trace, failure.Cycle), len(failure.Trace)-1
	if p.system != nil && !slices.Contains(p.system.FindInstance(steps[last].ID).Group.Spec.Rules, failure.Rule) {
		failure.Rule = nil // it is not in the diagram of the last line's instance
	}
	f.Run.Failures[last] = newStepFailure(failure.Message, failure.Property, failure.Rule, failure.Call)
	if p.system == nil {
		return verify.ReplaySteps(p.spec, steps, func(frame verify.Frame) { f.Run.addFrame(p.spec, frame) })
	}
	builder := newSystemRunBuilder(p.system, f.Run)
	defer builder.finishRun()
	return verify.ReplaySystemSteps(p.system, steps, builder.addFrame)
}

// formatWithLine also names the file in a system, which has several.
func (p *Page) formatWithLine(message string, pos spec.Pos) string {
	if p.system != nil {
		return fmt.Sprintf("%s (%s:%d)", message, filepath.Base(pos.File), pos.Line)
	}
	return fmt.Sprintf("%s (line %d)", message, pos.Line)
}

func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
