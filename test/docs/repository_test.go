// These tests check that the docs and the source tree are consistent.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// repository is the checkout, with its nested modules.
var repository = os.DirFS("../..")

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	requireNoError(t, err)
	return string(text)
}

// listFiles returns the files with the given extension, outside bin and hidden directories.
func listFiles(t *testing.T, extension string) (names []string) {
	t.Helper()
	requireNoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (name == "bin" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) == extension:
			names = append(names, name)
		}
		return nil
	}))
	if names == nil {
		t.Fatalf("the repository has no %s file", extension)
	}
	return names
}
