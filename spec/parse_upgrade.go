package spec

import (
	"errors"
	"path/filepath"
	"slices"
)

// errUpgradeCycle is returned for a file that is reached again through its own `upgrades-from`.
var errUpgradeCycle = errors.New("`upgrades-from` has a cycle")

// A versionCache has the specs that one load has reached through `upgrades-from`, by
// canonical path. Each file is parsed once, however many later versions list it.
type versionCache map[string]loadResult

type loadResult struct {
	spec *Spec
	err  error
}

func (c versionCache) loadSpec(path string) (*Spec, error) {
	key := canonicalizePath(path)
	if result, isCached := c[key]; isCached {
		return result.spec, result.err
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	s, _, err := parseDocument(path, data, machineDocument, nil, c)
	c[key] = loadResult{s, err}
	return s, err
}

// canonicalizePath returns the absolute path without symbolic links, as far as it can be resolved.
func canonicalizePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (p *parser) readUpgradesFrom(n *node) {
	if n == nil || n.null {
		return
	}
	p.versions[canonicalizePath(p.source.file)] = loadResult{err: errUpgradeCycle}
	for _, item := range n.listItems() {
		if !p.expectKind(item, scalarNode, "a path in `upgrades-from`") {
			continue
		}
		if item.text == "" {
			p.errorf(item.pos, "a path in `upgrades-from` is empty")
			continue
		}
		switch earlier := p.loadRelativeSpec(item, p.versions.loadSpec, "`upgrades-from`", "this spec's"); {
		case earlier == nil:
		case earlier.Name != p.Name && p.Name != "":
			p.errorf(item.pos, "%s is machine %s, not an earlier version of %s", quoteText(item.text), quoteText(earlier.Name), quoteText(p.Name))
		case slices.Contains(p.UpgradesFrom, earlier):
			p.errorf(item.pos, "%s is already listed", quoteText(item.text))
		default:
			p.UpgradesFrom = append(p.UpgradesFrom, earlier)
		}
	}
}
