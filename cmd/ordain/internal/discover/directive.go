package discover

import (
	"bytes"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Directive is a //go:generate line that runs `ordain gen`.
type Directive struct {
	Line    int
	Package string   // of its file
	Args    []string // after gen
}

var (
	directiveWordPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
	ordainCommandPattern = regexp.MustCompile(`(^|/)ordain(@[^/]+|\.exe|/)?$`)
)

// ListDirectives returns the directives that `go generate` would run in a file. It omits any whose
// arguments or working directory depend on more than its text: one with a variable, an alias or -C.
func ListDirectives(path string, source []byte) (directives []Directive) {
	const marker = "//go:generate"
	if !bytes.Contains(source, []byte(marker)) {
		return nil
	}
	context := build.Default
	context.BuildTags = []string{"generate"}
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.PackageClauseOnly)
	if isBuilt, _ := context.MatchFile(filepath.Split(path)); !isBuilt || err != nil {
		return nil
	}
	lineNumber := 0
	for line := range bytes.Lines(source) {
		lineNumber++
		if !bytes.HasPrefix(line, []byte(marker+" ")) && !bytes.HasPrefix(line, []byte(marker+"\t")) {
			continue
		}
		if args := findGenArgs(splitDirective(string(line[len(marker):]))); args != nil {
			directives = append(directives, Directive{lineNumber, strings.TrimSuffix(file.Name.Name, "_test"), args})
		}
	}
	return directives
}

func splitDirective(text string) []string {
	words := directiveWordPattern.FindAllString(text, -1)
	for i, word := range words {
		if unquoted, err := strconv.Unquote(word); err == nil && word[0] == '"' {
			words[i] = unquoted
		}
	}
	return words
}

func findGenArgs(words []string) []string {
	index := slices.IndexFunc(words, ordainCommandPattern.MatchString)
	if index < 0 || index+2 >= len(words) || words[index+1] != "gen" || index > 0 && words[0] != "go" {
		return nil
	}
	changesDirectory := slices.ContainsFunc(words[:index], func(word string) bool { return strings.HasPrefix(word, "-C") })
	if args := words[index+2:]; !changesDirectory && !strings.Contains(strings.Join(args, ""), "$") {
		return args
	}
	return nil
}
