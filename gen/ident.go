package gen

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ordain-go/ordain/spec"
)

var initialisms = strings.Fields(`ACL API ASCII CPU CSS DB DNS EOF GID GUID HTML HTTP HTTPS ID IO IP JSON OK OS PID
	RAM RPC SMTP SQL SSH TCP TLS TTL TTY UDP UI UID URI URL UTF8 UUID VM XML`)

func splitWords(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '_' })
}

func mapFirstRune(word string, to func(rune) rune) string {
	first, size := utf8.DecodeRuneInString(word)
	return string(to(first)) + word[size:]
}

// toTitle turns "stderr-eof" into "StderrEOF", and "SYN-SENT" into "SynSent".
func toTitle(name string) string {
	var out strings.Builder
	for _, word := range splitWords(name) {
		switch upper := strings.ToUpper(word); {
		case slices.Contains(initialisms, upper):
			out.WriteString(upper)
		case word == upper:
			out.WriteString(mapFirstRune(strings.ToLower(word), unicode.ToUpper))
		default:
			out.WriteString(mapFirstRune(word, unicode.ToUpper))
		}
	}
	return out.String()
}

// toExported is toTitle for a name without a prefix. It adds X if the script has no upper case.
func toExported(name string) string {
	if name = toTitle(name); token.IsExported(name) {
		return name
	}
	return "X" + name
}

// toUnexported turns "stderr-eof" into "stderrEOF".
func toUnexported(name string) string {
	parts := splitWords(name)
	first := mapFirstRune(parts[0], unicode.ToLower)
	if parts[0] == strings.ToUpper(parts[0]) {
		first = strings.ToLower(first)
	}
	if token.IsExported(first) {
		first = "x" + first
	}
	return first + toTitle(strings.Join(parts[1:], "-"))
}

// A scope allocates unexported names, which may take a suffix since no user writes them.
type scope struct {
	taken map[string]int // the last number tried after each name
	outer *scope
	// foundNames, unless it is nil, collects the names that hasName finds here.
	foundNames map[string]bool
}

func newScope(outer *scope, taken ...string) scope {
	s := scope{taken: map[string]int{}, outer: outer}
	for _, name := range taken {
		s.taken[name] = 1
	}
	return s
}

func (s scope) hasName(name string) bool {
	if s.taken[name] == 0 {
		return s.outer != nil && s.outer.hasName(name)
	}
	if s.foundNames != nil {
		s.foundNames[name] = true
	}
	return true
}

// allocateName returns name, with a suffix if Go or this scope already has it.
func (s scope) allocateName(name string) string {
	if token.IsKeyword(name) || types.Universe.Lookup(name) != nil || name == "init" || name == "main" {
		name += "_"
	}
	candidate := name
	for s.hasName(candidate) {
		s.taken[name] = max(s.taken[name], 1) + 1
		candidate = name + strconv.Itoa(s.taken[name])
	}
	s.taken[candidate] = 1
	return candidate
}

// derivePackageName returns the Go package name that follows from a machine's name.
func derivePackageName(machine string) string {
	return strings.ToLower(strings.Join(splitWords(machine), ""))
}

// resolvePackageName checks the name given for the package, or derives one.
func resolvePackageName(s *spec.Spec, given string) (string, error) {
	if given != "" {
		return given, checkPackageName(given)
	}
	name := derivePackageName(s.Name)
	if !isImportableName(name) {
		e := s.Errorf(s.Pos, "`%s` cannot be the name of an importable Go package", name)
		e.SetHintf("rename the machine, or choose a package name with --package")
		return "", spec.ErrorList{e}
	}
	return name, nil
}

func isImportableName(name string) bool {
	return name != "main" && name != "init" && checkPackageName(name) == nil
}

func checkPackageName(name string) error {
	// The go command skips files whose package is called documentation.
	if !token.IsIdentifier(name) || name == "_" || name == "documentation" {
		return fmt.Errorf("%q cannot be the name of a Go package", name)
	}
	return nil
}
