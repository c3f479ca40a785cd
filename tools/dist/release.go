package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// A release is a module's files, held in memory so that its version and its zip
// are computed from the same content.
type release struct {
	path  string
	date  time.Time
	files fstest.MapFS
}

// readRelease reads the files of dir that belong in a module zip, except the omitted paths.
func readRelease(path, dir string, date time.Time, omitted ...string) (*release, error) {
	checked, err := zip.CheckDir(dir)
	if err != nil && checked.SizeError == nil { // the excess size may be in omitted paths
		return nil, err
	}
	r := &release{path: path, date: date.UTC().Truncate(time.Second), files: fstest.MapFS{}}
	for _, file := range checked.Valid {
		if slices.ContainsFunc(omitted, func(dir string) bool { return isUnderDir(dir, file) }) {
			continue
		}
		name, err := filepath.Rel(dir, file)
		if err != nil {
			return nil, err
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		r.files[filepath.ToSlash(name)] = &fstest.MapFile{Data: data}
	}
	if r.files["go.mod"] == nil {
		return nil, fmt.Errorf("%s has no go.mod", dir)
	}
	return r, nil
}

func isUnderDir(dir, file string) bool {
	relative, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(relative)
}

func (r *release) listFileNames() []string { return slices.Sorted(maps.Keys(r.files)) }

// computeVersion returns a pseudo-version that ends with a digest of the files. Module
// caches and go.sum treat a version as immutable, so different content needs a new one.
func (r *release) computeVersion() module.Version {
	digest := sha256.New()
	for _, name := range r.listFileNames() {
		fmt.Fprintf(digest, "%x %s\n", sha256.Sum256(r.files[name].Data), name)
	}
	return module.Version{Path: r.path, Version: module.PseudoVersion("v0", "", r.date, fmt.Sprintf("%.6x", digest.Sum(nil)))}
}

// updateRequirements makes the release require the given ones wherever it replaces them, and drops those replace directives.
func (r *release) updateRequirements(dependencies []*release) error {
	goMod := r.files["go.mod"]
	parsed, err := modfile.Parse(r.path+"/go.mod", goMod.Data, nil)
	if err != nil {
		return err
	}
	for _, dependency := range dependencies {
		if !slices.ContainsFunc(parsed.Replace, func(replace *modfile.Replace) bool { return replace.Old.Path == dependency.path }) {
			continue
		}
		if err := errors.Join(parsed.AddRequire(dependency.path, dependency.computeVersion().Version), parsed.DropReplace(dependency.path, "")); err != nil {
			return err
		}
	}
	parsed.Cleanup()
	goMod.Data, err = parsed.Format()
	return err
}
