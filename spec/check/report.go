package check

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ordain-go/ordain/spec"
)

// A Report is the outcome of a search that finished.
type Report struct {
	// One of these is set.
	Spec   *spec.Spec
	System *spec.System
	// From is set in the report of an [Upgrade] from it to Spec, and Changes has their differences.
	From    *spec.Spec
	Changes []spec.Change
	// States counts the stable states of the first search, without any monitor state.
	States      int
	Assumptions []string
	// Failures has each property that fails, then each other kind of failure.
	Failures []Failure
	Warnings []Diagnostic
	// Bounds has the declarations that kept the check from covering every value. It is empty if the scope is AllValues.
	Bounds []Diagnostic
	// Strict may be set by the caller, to have warnings and bounds count against HasPassed.
	Strict bool

	// verdicts has that of each property and, under nil, Bounded if a built-in check is.
	verdicts    map[*spec.Property]Verdict
	loadVerdict Verdict
	upgrades    []*Report
	// usedPositions has, for an upgrade, those of the states and transitions of Spec that its runs use.
	usedPositions map[spec.Pos]bool
}

// A Diagnostic is a message about a position in a spec.
type Diagnostic struct {
	Pos     spec.Pos
	Message string
}

func newDiagnostic(pos spec.Pos, format string, args ...any) Diagnostic {
	return Diagnostic{pos, fmt.Sprintf(format, args...)}
}

func (r Diagnostic) String() string { return r.Pos.FormatFileLine() + ": " + r.Message }

// MarshalText returns "file:line: message".
func (r Diagnostic) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// HasPassed reports whether nothing failed, here or in an upgrade. Unless Strict, there may be warnings and bounds.
func (r *Report) HasPassed() bool {
	return len(r.Failures) == 0 && (!r.Strict || len(r.Warnings)+len(r.Bounds) == 0) && r.countFailedUpgrades() == 0
}

// ListUpgrades returns a report for each of Spec.UpgradesFrom, as strict as r. There are none if Spec itself has failures.
func (r *Report) ListUpgrades() []*Report {
	return mapItems(r.upgrades, func(original *Report) *Report {
		upgrade := *original
		upgrade.Strict = r.Strict
		return &upgrade
	})
}

func (r *Report) countFailedUpgrades() int {
	return len(slices.DeleteFunc(r.ListUpgrades(), (*Report).HasPassed))
}

// A Scope says which values a report's verdicts cover.
type Scope string

// The scopes.
const (
	AllValues     Scope = "all-values"
	BoundedValues Scope = "bounded"
)

// GetScope returns AllValues if every verdict holds for all values of the declared types.
func (r *Report) GetScope() Scope {
	if len(r.Bounds) > 0 {
		return BoundedValues
	}
	return AllValues
}

// FindFailure returns the failure of p, or nil.
func (r *Report) FindFailure(p *spec.Property) *Failure {
	if i := slices.IndexFunc(r.Failures, func(f Failure) bool { return f.Property == p }); i >= 0 {
		return &r.Failures[i]
	}
	return nil
}

// A Verdict is the result for one property.
type Verdict string

// The verdicts.
const (
	// Proved: it holds for every value of the declared types, with no event held back by its `check`.
	Proved Verdict = "proved"
	// Bounded: it holds within [Report.Bounds], and neither a proof nor a counterexample was found beyond them.
	Bounded Verdict = "bounded"
	Failed  Verdict = "failed"
	// Undecided: no run violated it, but the search could not go past a step that
	// leaves a range or loops.
	Undecided Verdict = "undecided"
)

// GetVerdict returns the verdict of a property.
func (r *Report) GetVerdict(p *spec.Property) Verdict { return r.verdicts[p] }

// GetLoadVerdict returns, for an upgrade, the verdict on whether every stored instance loads.
func (r *Report) GetLoadVerdict() Verdict { return r.loadVerdict }

// GetBuiltInVerdict returns the verdict on unhandled facts, dead ends, ranges and loops together.
func (r *Report) GetBuiltInVerdict() Verdict {
	if slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.Property == nil }) {
		return Failed
	}
	return cmp.Or(r.verdicts[nil], Proved)
}

// FormatBound returns the maximum delay of B in `leads to ... within`, at the timers'
// default durations and excluding the running time of hooks. It is "" for
// other properties.
func FormatBound(p *spec.Property) string {
	if p.Within == nil {
		return ""
	}
	var sum time.Duration
	for _, timer := range p.Within {
		if sum += timer.Duration; sum < 0 {
			return "over 292 years"
		}
	}
	return sum.String()
}

// formatBound is "" for an upgrade, after which a timer may still have a deadline from an earlier version.
func (r *Report) formatBound(p *spec.Property) string {
	if r.From != nil {
		return ""
	}
	return FormatBound(p)
}

// describeChecked returns the name, position and properties of whichever of a spec and a system is not nil.
func describeChecked(s *spec.Spec, system *spec.System) (name string, pos spec.Pos, properties []*spec.Property) {
	if system != nil {
		return system.Name, system.Pos, system.ListProperties()
	}
	return s.Name, s.Pos, s.Properties
}

// GetName returns the name of the machine or the system.
func (r *Report) GetName() string {
	name, _, _ := describeChecked(r.Spec, r.System)
	return name
}

// ListProperties returns the properties that were checked. Those of a system include its machines' own,
// and those of an upgrade omit each `reachable`.
func (r *Report) ListProperties() []*spec.Property {
	if r.From != nil {
		return listUpgradeProperties(r.Spec)
	}
	_, _, properties := describeChecked(r.Spec, r.System)
	return properties
}

// String returns the report as `ordain check` prints it.
func (r *Report) String() string {
	var b strings.Builder
	name, pos, _ := describeChecked(r.Spec, r.System)
	if r.From != nil {
		name = "upgrade from " + r.From.Pos.File
	}
	properties := r.ListProperties()
	outcome := "ok"
	if len(r.Failures) > 0 {
		outcome = formatCount(len(r.Failures), "failure", "failures")
	} else if count := r.countFailedUpgrades(); count > 0 {
		outcome = formatCount(count, "failed upgrade", "failed upgrades")
	} else if len(r.Bounds) > 0 {
		outcome = "bounded"
	} else if !r.HasPassed() {
		outcome = formatCount(len(r.Warnings), "warning", "warnings")
	}
	fmt.Fprintf(&b, "%s: %s: %s; %s, %s\n", pos.File, name, outcome,
		formatCount(len(properties), "property", "properties"), formatCount(r.States, "state", "states"))
	if r.From != nil {
		fmt.Fprintf(&b, "  %-9s every stored instance loads\n", r.loadVerdict)
	}
	for _, p := range properties {
		verdict, note := r.GetVerdict(p), ""
		if bound := r.formatBound(p); bound != "" && (verdict == Proved || verdict == Bounded) {
			note = " (within " + bound + " at the default durations)"
		}
		fmt.Fprintf(&b, "  %-9s %s%s\n", verdict, p.Title, note)
	}
	if len(r.Failures) == 0 {
		overflow := ""
		if r.System != nil {
			overflow = " queue overflow,"
		}
		fmt.Fprintf(&b, "  %-9s no unhandled fact,%s dead end, value out of range or infinite loop\n", r.GetBuiltInVerdict(), overflow)
		for _, assumption := range r.Assumptions {
			fmt.Fprintf(&b, "  assuming  %s\n", assumption)
		}
	}
	for _, bound := range r.Bounds {
		fmt.Fprintf(&b, "%s: bounded: %s\n", bound.Pos.FormatFileLine(), bound.Message)
	}
	for _, w := range r.Warnings {
		fmt.Fprintf(&b, "%s: warning: %s\n", w.Pos.FormatFileLine(), w.Message)
	}
	for _, f := range r.Failures {
		fmt.Fprintf(&b, "\n%s\n", f)
	}
	for _, upgrade := range r.ListUpgrades() {
		upgrade.Assumptions = nil // they are those above
		fmt.Fprintf(&b, "\n%s\n", upgrade)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func formatCount(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", n, plural)
}

// MarshalJSON returns the report as `ordain check --json` prints it.
func (r *Report) MarshalJSON() ([]byte, error) {
	type property struct {
		Title    string  `json:"title"`
		Sentence string  `json:"sentence"`
		Verdict  Verdict `json:"verdict"`
		Bound    string  `json:"bound,omitempty"`
	}
	name, pos, _ := describeChecked(r.Spec, r.System)
	properties := []property{}
	for _, p := range r.ListProperties() {
		properties = append(properties, property{p.Title, p.Sentence, r.GetVerdict(p), r.formatBound(p)})
	}
	return json.Marshal(struct {
		Machine     string       `json:"machine"`
		File        string       `json:"file"`
		Upgrade     *upgradeJSON `json:",embed"`
		OK          bool         `json:"ok"`
		Scope       Scope        `json:"scope"`
		Bounds      []Diagnostic `json:"bounds"`
		States      int          `json:"states"`
		Properties  []property   `json:"properties"`
		Assumptions []string     `json:"assumptions"`
		Failures    []Failure    `json:"failures"`
		Warnings    []Diagnostic `json:"warnings"`
		Upgrades    []*Report    `json:"upgrades,omitempty"`
	}{name, pos.File, r.buildUpgradeJSON(), r.HasPassed(), r.GetScope(), r.Bounds, r.States, properties, r.Assumptions, r.Failures, r.Warnings, r.ListUpgrades()})
}

// upgradeJSON has the keys that only the report of an upgrade has.
type upgradeJSON struct {
	From        string        `json:"from"`
	FromVersion string        `json:"from-version"`
	Version     string        `json:"version"`
	Changes     []spec.Change `json:"changes"`
	Loads       Verdict       `json:"loads"`
}

func (r *Report) buildUpgradeJSON() *upgradeJSON {
	if r.From == nil {
		return nil
	}
	return &upgradeJSON{r.From.Pos.File, r.From.ComputeVersion(), r.Spec.ComputeVersion(), r.Changes, r.loadVerdict}
}
