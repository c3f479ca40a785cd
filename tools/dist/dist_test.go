package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"
)

func TestVersionDependsOnlyOnContent(t *testing.T) {
	tree := t.TempDir()
	files := fstest.MapFS{
		"go.mod":     {Data: []byte("module " + rootPath)},
		"a.go":       {Data: []byte("package a")},
		"bin/ordain": {},
		".git":       {Data: []byte("gitdir: elsewhere")},
	}
	for _, dir := range nestedDirs {
		files[dir+"/go.mod"] = &fstest.MapFile{Data: []byte("module " + rootPath + "/" + dir + "\nreplace " + rootPath + " => ../..")}
	}
	requireNoError(t, os.CopyFS(tree, files))
	publishTree := func() []*release {
		releases, err := publishCheckout(tree, filepath.Join(tree, "proxy"), time.Unix(1e9, 0))
		requireNoError(t, err)
		return releases
	}
	first, second := publishTree(), publishTree()
	if actual, expected := second[0].listFileNames(), []string{"a.go", "go.mod"}; !slices.Equal(actual, expected) {
		t.Errorf("the root module has the files %q, expected %q", actual, expected)
	}
	requireNoError(t, os.WriteFile(filepath.Join(tree, "a.go"), []byte("package b"), 0o666))
	for i, edited := range publishTree() {
		if first[i].computeVersion() != second[i].computeVersion() {
			t.Errorf("the same files have the versions %v and %v", first[i].computeVersion(), second[i].computeVersion())
		}
		if first[i].computeVersion() == edited.computeVersion() {
			t.Errorf("the version %v is unchanged after an edit", edited.computeVersion())
		}
	}
}
