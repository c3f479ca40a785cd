// Package discover finds the specs, and the commands that generate code from them, in a directory tree.
package discover

import (
	"cmp"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// ParsePattern returns the directory of a pattern such as ./..., or false if operand is not a pattern.
func ParsePattern(operand string) (root string, ok bool) {
	dir, name := filepath.Split(operand)
	return filepath.Clean(cmp.Or(dir, ".")), name == "..."
}

// WalkFiles yields the files under root that have one of the extensions, in lexical order, and an error for
// each directory that cannot be read. As the go command does, it skips testdata, vendor, and names that start
// with . or _, and follows no symbolic link to a directory. It also skips node_modules.
func WalkFiles(root string, extensions ...string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		// The separator makes WalkDir follow a root that is a symbolic link.
		start := root + string(filepath.Separator)
		_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error { // every error is yielded
			switch {
			case err == nil && entry.IsDir() && path != start && isExcluded(entry.Name()):
				return fs.SkipDir
			case err == nil && (entry.IsDir() || isExcluded(entry.Name()) || !slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))):
			case !yield(filepath.Clean(path), err):
				return fs.SkipAll
			}
			return nil
		})
	}
}

func isExcluded(name string) bool {
	return name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" || name == "node_modules"
}
