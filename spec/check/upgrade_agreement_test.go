package check_test

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/internal/spectest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

var (
	upgradeCount     = flag.Int("upgrades", 30, "how many random upgrades to compare with the naive checker; the soundness test takes a sixth")
	firstUpgradeSeed = flag.Int("upgrade-seed", 0, "the seed of the first")
)

// parseVersions returns the last two of texts. Each lists the one before it and, if skipsVersions, all before that.
func parseVersions(t tester, texts []string, skipsVersions bool) (from, to *spec.Spec) {
	t.Helper()
	var versions []*spec.Spec
	for i, text := range texts {
		s, err := spec.Parse(fmt.Sprintf("v%d.yaml", i+1), []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if s.UpgradesFrom = slices.Clone(versions); !skipsVersions && i > 0 {
			s.UpgradesFrom = s.UpgradesFrom[i-1:]
		}
		versions = append(versions, s)
	}
	return versions[len(texts)-2], versions[len(texts)-1]
}

func checkUpgrade(t tester, from, to *spec.Spec, options check.Options) *check.Report {
	t.Helper()
	report, err := check.Upgrade(t.Context(), from, to, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// findLongestStem returns the length of a shortest run to a fair cycle that restores every value. The search
// of an upgrade also keeps the values that only an earlier version tests, so its cycles may start that late.
func findLongestStem(t tester, report *check.Report, p *spec.Property) int {
	n, err := exploreUpgradesNaively(report.From, report.Spec, true)
	if err != nil {
		t.Fatal(err)
	}
	length, _ := n.checkProperty(p)
	return length
}

func logCounts(t *testing.T, counts map[string]int) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Log(name, counts[name])
	}
}

func TestUpgradeAgreesWithNaiveChecker(t *testing.T) {
	counts := map[string]int{}
	for seed := *firstUpgradeSeed; seed < *firstUpgradeSeed+*upgradeCount; seed++ {
		texts := spectest.GenerateVersions(removeCheckKeys(spectest.GenerateText().Example(seed)), []int{2, 2, 2, 3, 4}[seed%5]).Example(seed)
		from, to := parseVersions(t, texts, seed%2 == 0)
		n, err := exploreUpgradesNaively(from, to, false)
		if err != nil {
			counts[err.Error()]++
			continue
		}
		description := fmt.Sprintf("seed %d:\n%s", seed, strings.Join(texts, "---\n"))
		report := checkUpgrade(t, from, to, check.Options{Workers: 1})
		n.compareFailures(t, report, description)
		if diff := cmp.Diff(marshalJSON(t, report), marshalJSON(t, checkUpgrade(t, from, to, check.CacheEagerly(check.Options{Workers: 4})))); diff != "" {
			t.Fatalf("reports differ (-1 worker +4 workers with an eager cache):\n%s\n%s", diff, description)
		}
		counts[fmt.Sprint("upgrades with ", len(texts), " versions")]++
		counts["loads: "+string(report.GetLoadVerdict())]++
		for _, p := range report.ListProperties() {
			counts[getFormName(p)+": "+string(report.GetVerdict(p))]++
		}
		for _, f := range report.Failures {
			counts["failure: "+string(f.Kind)]++
			counts[fmt.Sprint("counterexamples with ", len(f.Upgrades), " upgrades")]++
			if trace := f.GetReplayableTrace(); f.Kind != check.Load {
				trace[0].Actions, trace[0].Args, trace[0].Guards = nil, nil, nil // a restored start line runs nothing
				assertReplays(t, to, trace)
			}
		}
	}
	logCounts(t, counts)
}

// drawCounterVersions returns two counter specs that differ in the handlers of a state, and perhaps in a name or a range.
func drawCounterVersions(t *rapid.T) []string {
	g, text := &counterSpecGenerator{T: t}, drawCounterSpec(t)
	before, after, _ := strings.Cut(text, g.drawOne("  a: {on: ", "  b: {on: "))
	handlers, _, _ := strings.Cut(after, "\n")
	earlier := text[:len(text)-len(after)] + "{" + g.drawHandlers() + "}}" + after[len(handlers):]
	switch declaration := "y: {type: 0..9<check>"; g.drawOne("same", "same", "renamed", "narrowed", "widened") {
	case "renamed":
		text = strings.Replace(regexp.MustCompile(`\by\b`).ReplaceAllString(text, "z"), "z: {", "z: {renamed-from: y, ", 1)
	case "narrowed":
		text = strings.Replace(before, declaration, "y: {type: 0..6<check>", 1) + text[len(before):]
	case "widened":
		earlier = strings.Replace(earlier, declaration, "y: {type: 0..6<check>", 1)
	}
	return []string{earlier, text}
}

// As in TestProverIsSound, the exhaustive search of the declared ranges is the reference.
func TestUpgradeProverIsSound(t *testing.T) {
	counts := map[string]int{}
	for seed := *firstUpgradeSeed; seed < *firstUpgradeSeed+*upgradeCount/6; seed++ {
		texts := rapid.Custom(drawCounterVersions).Example(seed)
		// As in practice, the current version passes alone. A false `always` would refuse most instances.
		for _, f := range runCheck(t, parseSpec(t, strings.ReplaceAll(texts[1], checkKey, ""))).Failures {
			if f.Property != nil {
				line := fmt.Sprintf("  %s: %s\n", f.Property.Title, f.Property.Sentence)
				texts[0], texts[1] = strings.Replace(texts[0], line, "", 1), strings.Replace(texts[1], line, "", 1)
			}
		}
		parseWithCheck := func(key string) (from, to *spec.Spec) {
			return parseVersions(t, []string{strings.ReplaceAll(texts[0], checkKey, key), strings.ReplaceAll(texts[1], checkKey, key)}, false)
		}
		listVerdicts := func(r *check.Report) []check.Verdict {
			verdicts := []check.Verdict{r.GetLoadVerdict(), r.GetBuiltInVerdict()}
			for _, p := range r.ListProperties() {
				verdicts = append(verdicts, r.GetVerdict(p))
			}
			return verdicts
		}
		from, to := parseWithCheck("")
		exhaustive := checkUpgrade(t, from, to, check.Options{})
		from, to = parseWithCheck(", check: 0..2")
		narrow := checkUpgrade(t, from, to, check.Options{})
		first, abstract, err := check.UpgradeWithoutWiderSearch(t.Context(), from, to)
		if err != nil {
			t.Fatal(err)
		}
		isUndecided := slices.ContainsFunc(exhaustive.Failures, func(f check.Failure) bool { return f.Kind == check.Load || f.Kind == check.Range })
		for i, expected := range listVerdicts(exhaustive) {
			inFirst, inAbstract, inNarrow := listVerdicts(first)[i], listVerdicts(abstract)[i], listVerdicts(narrow)[i]
			if expected == check.Failed && (inAbstract == check.Proved || inNarrow == check.Proved) || !isUndecided && inNarrow != expected {
				t.Fatalf("seed %d: verdict %d is %s, but %s by the abstraction and %s with check ranges:\n%s\n%s\n%s",
					seed, i, expected, inAbstract, inNarrow, exhaustive, narrow, strings.Join(texts, "---\n"))
			}
			counts["true claims"] += countIf(expected == check.Proved)
			counts["true claims that the abstraction alone proves"] += countIf(expected == check.Proved && inAbstract == check.Proved)
			counts["faults beyond the check ranges"] += countIf(expected == check.Failed && inFirst != check.Failed)
		}
	}
	logCounts(t, counts)
	if counts["true claims that the abstraction alone proves"]*100 < counts["true claims"]*80 || counts["faults beyond the check ranges"] == 0 {
		t.Error("expected the abstraction to prove 80% of the true claims, and some faults to need large values")
	}
}
