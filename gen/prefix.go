package gen

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"
)

// A namePrefix puts the name of a machine or a system on its exported package-level names.
// The zero value changes nothing. Unexported names always have the prefix: see allocatePrivateName.
type namePrefix struct {
	prefixText string   // such as "Order"
	mainType   string   // the type that New returns
	fixed      []string // the names that prefixDoc replaces
}

func newMachinePrefix(name string, isEnabled bool) namePrefix {
	if !isEnabled {
		return namePrefix{}
	}
	return namePrefix{toExported(name), "Machine", slices.Concat(fixedDeclarations, coreDeclarations, durableDeclarations)}
}

func newSystemPrefix(name string, isEnabled bool) namePrefix {
	if !isEnabled {
		return namePrefix{}
	}
	return namePrefix{toExported(name), "System", systemDeclarations}
}

// leadingWordPattern matches the words that stay in front of the prefix.
var leadingWordPattern = regexp.MustCompile(`^(New|Nop|Open|With)`)

// prefixName turns State into OrderState, WithID into WithOrderID, and New into NewOrderMachine.
func (p namePrefix) prefixName(name string) string {
	if p.prefixText != "" && name == "New" {
		name += p.mainType
	}
	leadingWord := leadingWordPattern.FindString(name)
	return leadingWord + p.prefixText + name[len(leadingWord):]
}

func (p namePrefix) prefixNames(names []string) []string {
	prefixed := make([]string, len(names))
	for i, name := range names {
		prefixed[i] = p.prefixName(name)
	}
	return prefixed
}

// prefixSpecName returns the exported package-level name that starts with a name from the spec.
func (p namePrefix) prefixSpecName(name string) string {
	if p.prefixText == "" {
		return toExported(name)
	}
	return p.prefixText + toTitle(name)
}

// printName refers to an exported package-level name of the generated API.
func (p namePrefix) printName(name string) *jen.Statement { return jen.Id(p.prefixName(name)) }

var (
	docNamePattern    = regexp.MustCompile(`(\b[Aa]n? \[?|\.)?\b([A-Z]\w*)`)
	vowelSoundPattern = regexp.MustCompile(`^([AEIO]|U[^aeiouA-Z]{2}|[FHLMNRSX][A-Z])`)
)

// prefixDoc applies prefixName to the fixed names in a comment, and adjusts their articles.
// The text must be the generator's own, with nothing from the spec.
func (p namePrefix) prefixDoc(text string) string {
	return docNamePattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := docNamePattern.FindStringSubmatch(match)
		before, name := parts[1], p.prefixName(parts[2])
		if p.prefixText == "" || before == "." || !slices.Contains(p.fixed, parts[2]) {
			return match
		}
		if article, bracket, hasArticle := strings.Cut(before, " "); hasArticle {
			if article = article[:1]; vowelSoundPattern.MatchString(name) {
				article += "n"
			}
			before = article + " " + bracket
		}
		return before + name
	})
}

// deriveSharedPackageName returns the package name that follows from the name of dir, or "" if there is none.
func deriveSharedPackageName(dir string) string {
	dir, err := filepath.Abs(dir)
	if name := derivePackageName(filepath.Base(dir)); err == nil && isImportableName(name) {
		return name
	}
	return ""
}
