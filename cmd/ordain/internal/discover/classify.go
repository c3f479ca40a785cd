package discover

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ordain-go/ordain/spec"
)

// SpecExtensions are those of the files that may be specs.
var SpecExtensions = []string{".yaml", ".yml", ".json"}

// A Class says whether a file is meant as a spec. Later classes are more certain.
type Class uint8

// The classes.
const (
	Unrelated Class = iota
	// Ambiguous has some of a spec's keys, among those of another format.
	Ambiguous
	// Spec may have any error, even in its YAML syntax.
	Spec
	// ReferringSpec is a system, or a spec with `upgrades-from`.
	ReferringSpec
)

// specKeys are the top-level keys of a machine or a system.
var specKeys = []string{
	"machine", "doc", "upgrades-from", "enums", "params", "vars", "timers", "events", "actions", "guards", "tasks", "initial", "states", "on", "properties",
	"system", "capacity", "instances", "links",
}

// ClassifyFile reads at most as much of a file as a spec may have.
func ClassifyFile(path string) (Class, error) {
	// A dangling link has no text to check, and opening a named pipe would block.
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return Unrelated, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return Unrelated, err
	}
	defer func() { _ = file.Close() }() // it was only read
	data, err := io.ReadAll(io.LimitReader(file, spec.MaxFileSize))
	return classifyText(data), err
}

var modelinePattern = regexp.MustCompile(`(?m)^#\s*yaml-language-server:\s*\$schema=\S*\bordain\.schema\.json\s*$`)

// classifyText does not parse YAML, so a syntax error cannot hide a spec.
func classifyText(data []byte) (class Class) {
	if bytes.HasPrefix(data, []byte("\xef\xbb\xbf")) || bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders replace invalid input
	}
	if bytes.Contains(data, []byte("ordain.schema.json")) && modelinePattern.Match(data) {
		class = Spec
	}
	for _, document := range splitDocuments(bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))) {
		class = max(class, classifyKeys(scanTopLevelKeys(document)))
	}
	return class
}

func splitDocuments(text []byte) (documents [][]byte) {
	start, offset := 0, 0
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(line, []byte("---")); ok && (len(rest) == 0 || rest[0] <= ' ') {
			documents, start = append(documents, text[start:offset]), offset+len("---")
		}
		offset += len(line)
	}
	return append(documents, text[start:])
}

func classifyKeys(keys keySet) Class {
	var knownCount, misspeltCount, foreignCount int
	if !keys.hasAny("machine", "system", "states", "instances", "initial") {
		return Unrelated
	}
	for key := range keys {
		switch {
		case slices.Contains(specKeys, key):
			knownCount++
		case spec.SuggestName(key, specKeys) != "":
			misspeltCount++
		default:
			foreignCount++
		}
	}
	hasName := spec.IsName(keys["machine"]) || spec.IsName(keys["system"])
	hasBody := keys.hasAll("initial", "states") || keys.hasAll("instances", "links")
	hasHeadAndPart := keys.hasAny("machine") && keys.hasAny("initial", "states") || keys.hasAny("system") && keys.hasAny("instances", "links")
	switch {
	case hasHeadAndPart && hasBody:
	case keys.hasAll("version", "state"), keys.hasAll("file", "ok"): // a snapshot, or the output of `ordain check --json`
		return Unrelated
	case hasHeadAndPart && (foreignCount < knownCount || hasName && foreignCount == knownCount):
	case foreignCount == 0 && (hasBody || hasName && (keys.hasAny("machine") || knownCount+misspeltCount > 1) && misspeltCount <= 2*knownCount):
	case hasHeadAndPart || hasBody || hasName && knownCount > 2 || keys.hasAll("states", "events"):
		return Ambiguous
	default:
		return Unrelated
	}
	if keys.hasAny("system", "upgrades-from") {
		return ReferringSpec
	}
	return Spec
}
