package docs_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedBlock        = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan           = regexp.MustCompile("`[^`\n]*`")
	link               = regexp.MustCompile(`\]\(([^)\s]+)`)
	heading            = regexp.MustCompile(`(?m)^#+ +(.*)`)
	nonAnchorCharacter = regexp.MustCompile(`[^\pL\pN_ -]`) // GitHub removes these from an anchor
)

func TestLinksResolve(t *testing.T) {
	for _, name := range listFiles(t, ".md") {
		for _, target := range findBrokenLinks(repository, name, readFile(t, name)) {
			t.Errorf("%s: the link to %s does not resolve", name, target)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const page = "# The `go` tool, again\n# Twice\n# Twice\n```\n# Code\n[a](fenced.md)\n```\n" +
		"`f[T](x)` [a](https://example.com) [a](../docs) [a](#the-go-tool-again) [a](a.md#twice-1)\n" +
		"[a](absent.md) [`a`](#code) [a](a.md#twice-2)"
	actual := findBrokenLinks(fstest.MapFS{"docs/a.md": {Data: []byte(page)}}, "docs/a.md", page)
	if expected := []string{"absent.md", "#code", "a.md#twice-2"}; !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func findBrokenLinks(root fs.FS, name, page string) (broken []string) {
	prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "")
	for _, match := range link.FindAllStringSubmatch(prose, -1) {
		if target, err := url.Parse(match[1]); err != nil || !target.IsAbs() && !canResolveLink(root, name, target) {
			broken = append(broken, match[1])
		}
	}
	return broken
}

func canResolveLink(root fs.FS, name string, target *url.URL) bool {
	if target.Path != "" {
		name = path.Join(path.Dir(name), target.Path)
	}
	if target.Fragment == "" {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	page, err := fs.ReadFile(root, name)
	return err == nil && slices.Contains(listAnchors(string(page)), target.Fragment)
}

// listAnchors returns the anchors that GitHub generates for page's headings.
func listAnchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		stem := strings.ReplaceAll(nonAnchorCharacter.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		name := stem
		for n := 1; slices.Contains(names, name); n++ {
			name = fmt.Sprintf("%s-%d", stem, n)
		}
		names = append(names, name)
	}
	return names
}
