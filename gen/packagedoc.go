package gen

import (
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/spec/check"
)

// declarePackageDoc declares nothing in a shared package, where the machine's type has the description.
func (g *generator) declarePackageDoc() {
	if !g.options.Prefix {
		opening := fmt.Sprintf("Package %s holds the %s machine. Make one with [New].", g.options.Package, g.spec.Name)
		g.file.PackageComment(formatComment(joinParagraphs(opening, g.describeSpec())))
	}
}

// describeSpec returns the spec's doc, and what its check established.
func (g *generator) describeSpec() string {
	status := "The spec was not checked when this was generated."
	if proof := g.options.Proof; proof != nil {
		status = describeProof(proof)
	} else if proof := g.options.systemProof; proof != nil {
		status = fmt.Sprintf("The spec was checked as part of the system %s, whose type System lists the verdicts and assumptions. They do not cover other uses of this machine.",
			proof.GetName())
	} else if g.options.isShared {
		status = "The type of each system that uses this machine says what was checked. That does not cover other uses of this machine."
	}
	return joinParagraphs(g.spec.Doc, status)
}

// describeProof lists the verdicts, bounds and assumptions of a passing check of a spec or a system.
func describeProof(proof *check.Report) string {
	properties := map[check.Verdict][]string{}
	for _, p := range proof.ListProperties() {
		properties[proof.GetVerdict(p)] = append(properties[proof.GetVerdict(p)], fmt.Sprintf("%s: `%s`", p.Title, p.Sentence))
	}
	overflow := ""
	if proof.System != nil {
		overflow = " no queue overflows,"
	}
	builtIn := map[check.Verdict]string{
		proof.GetBuiltInVerdict(): "In every order of events, each fact is handled," + overflow + " no value leaves its range, and there is no dead end or infinite loop.",
	}
	var sections, bounds []string
	addSection := func(heading, lead string, verdict check.Verdict) {
		if body := joinParagraphs(builtIn[verdict], formatBullets(lead, properties[verdict])); body != "" {
			sections = append(sections, heading, body)
		}
	}
	addSection("# Proved", "These properties hold for all values:", check.Proved)
	addSection("# Checked within bounds", "These properties hold within the bounds, and are not proved beyond them:", check.Bounded)
	for _, bound := range proof.Bounds {
		bounds = append(bounds, bound.Message)
	}
	return joinParagraphs(append(sections, formatBullets("The bounds:", bounds), formatBullets("The check assumes:", proof.Assumptions))...)
}

func formatBullets(lead string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	for _, item := range items {
		// A line break in a title would end its bullet, or forge another.
		lead += "\n  - " + strings.Join(strings.Fields(item), " ")
	}
	return lead
}
