package gen

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An Origin is the record, in the first lines of a file from [PlanFiles] or [PlanSystemFiles], of
// how it was generated. It has no version of ordain, so the file changes only if its code does.
type Origin struct {
	// SpecPath is the spec or system that was generated, relative to the file's directory and
	// with slashes. It is "" if that path would differ between checkouts.
	SpecPath string
	// IsShared is set for a machine that the systems of a --prefix package share. SpecPath is
	// then the machine's own, and the wiring files record the systems that generate it.
	IsShared bool
	// Flags are those of `ordain gen`, without --tests, which the test file's existence shows. They
	// have --out and --package only for a system's machine in a subdirectory of the wiring.
	Flags []string
	// Package is the name in the package clause.
	Package string

	specDigest  string
	scopeDigest string // "" unless the surrounding package or module affected the code
	checksum    string // of the rest of the file
}

// Supersedes reports whether this file takes precedence over other at the same path: a machine
// that is generated alone with --prefix also serves the systems in its package.
func (o Origin) Supersedes(other Origin) bool {
	return other.IsShared && !o.IsShared && o.SpecPath == other.SpecPath && slices.Contains(o.Flags, "--prefix")
}

// formatFlags returns the flags of `ordain gen` that give these options. Engine must be resolved.
func (o Options) formatFlags() []string {
	flags := []string{"--engine=" + string(o.Engine)}
	for _, flag := range []struct {
		text  string
		isSet bool
	}{
		{"--core", o.Core},
		{"--durable", o.Durable},
		{"--prefix", o.Prefix},
		{"--no-check", o.Proof == nil && o.systemProof == nil && !o.isShared},
	} {
		if flag.isSet {
			flags = append(flags, flag.text)
		}
	}
	return append(flags, o.LimitFlags...)
}

// findPortablePath returns the value of [Origin.SpecPath] for a file in dir.
func findPortablePath(dir, specPath string) string {
	relative, err := findRelativePath(dir, specPath)
	if err != nil {
		return "" // such as a pipe
	}
	// An absolute path out of the module, such as into the module cache, depends on the host.
	if root, _ := FindModuleRoot(dir); filepath.IsAbs(specPath) && root != "" {
		if inModule, err := findRelativePath(root, specPath); err != nil || !filepath.IsLocal(inModule) {
			return ""
		}
	}
	return relative
}

// FindModuleRoot returns the physical path of the nearest directory with a go.mod, at or above dir, or "".
func FindModuleRoot(dir string) (string, error) {
	root, err := resolvePhysicalPath(dir)
	for ; err == nil; root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			return root, nil
		} else if filepath.Dir(root) == root {
			break
		}
	}
	return "", err
}

func computeShortDigest(values ...any) string {
	hash := sha256.New()
	for _, value := range values {
		_, _ = fmt.Fprintf(hash, "%#v\n", value) // a hash cannot fail
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}

var plainPathPattern = regexp.MustCompile(`^[\pL\pN_./-]+$`)

// insertInto returns source with the record under its first line.
func (o Origin) insertInto(source []byte) []byte {
	record, label := header+"\n", "// Spec: "
	if o.IsShared {
		label = "// Shared spec: "
	}
	if plainPathPattern.MatchString(o.SpecPath) {
		record += label + o.SpecPath + "\n"
	} else if o.SpecPath != "" {
		// Vet reports any comment above the package clause that resembles a build constraint.
		record += label + strings.ReplaceAll(strconv.Quote(o.SpecPath), "build", `\x62uild`) + "\n"
	}
	record += "// Flags: " + strings.Join(o.Flags, " ") + "\n"
	body := bytes.TrimPrefix(source, []byte(header+"\n"))
	digests := "// Digests: spec=" + o.specDigest
	if o.scopeDigest != "" {
		digests += " scope=" + o.scopeDigest
	}
	digests += " file=" + computeChecksum(slices.Concat([]byte(record), body)) + "\n"
	return slices.Concat([]byte(record+digests), body)
}

func computeChecksum(source []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(source)) }

var originPattern = regexp.MustCompile(`\A.*\n(?:// (Spec|Shared spec): (.+)\n)?// Flags: (.*)\n(// Digests: spec=(\w+)(?: scope=(\w+))? file=(\w+)\n)?`)

// ParseOrigin returns the record in a generated file, or false if it has none.
func ParseOrigin(source []byte) (Origin, bool) {
	source = normalizeSource(source)
	match := originPattern.FindSubmatch(source)
	if match == nil || !IsGenerated(source) {
		return Origin{}, false
	}
	origin := Origin{
		SpecPath: string(match[2]), IsShared: string(match[1]) == "Shared spec", Flags: strings.Fields(string(match[3])),
		specDigest: string(match[5]), scopeDigest: string(match[6]), checksum: string(match[7]),
	}
	if unquoted, err := strconv.Unquote(origin.SpecPath); err == nil {
		origin.SpecPath = unquoted
	}
	if file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.PackageClauseOnly); err == nil {
		origin.Package = file.Name.Name
	}
	return origin, true
}

// removeDigests returns a normalized source that has a record, without the line that its checksum omits.
func removeDigests(source []byte) []byte {
	return bytes.Replace(source, originPattern.FindSubmatch(source)[4], nil, 1)
}
