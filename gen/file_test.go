package gen

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

type files = map[string]string

func TestPlanFiles(t *testing.T) {
	const local = "vars: {v: '*Local'}"
	generated := header + "\n\npackage old\n\ntype State int\n"
	for name, test := range map[string]struct {
		keys     string
		siblings files
		options  Options
		pkg      string
		err      string
	}{
		"empty directory":               {pkg: "tiny"},
		"package given":                 {options: Options{Package: "main"}, pkg: "main"},
		"sibling's package":             {siblings: files{"a.go": "package app"}, pkg: "app"},
		"sibling with BOM and CRLF":     {siblings: files{"a.go": "\ufeff// Doc.\r\npackage app\r\n"}, pkg: "app"},
		"sibling with syntax errors":    {siblings: files{"a.go": "package app\nimport (\nfunc {"}, pkg: "app"},
		"external test":                 {siblings: files{"a_test.go": "package app_test\ntype State int"}, pkg: "app"},
		"another platform's file":       {siblings: files{"a_plan9.go": "package app"}, pkg: "app"},
		"its own earlier output":        {siblings: files{"tiny_gen.go": generated}, pkg: "tiny"},
		"method of another type":        {siblings: files{"a.go": "package app\nfunc (T) New() {}\nfunc (*Machine) Extra() {}"}, pkg: "app"},
		"blank identifier":              {siblings: files{"a.go": "package app\nvar _ Hooks = NopHooks{}"}, pkg: "app"},
		"another machine with a prefix": {siblings: files{"old_gen.go": generated}, options: Options{Prefix: true}, pkg: "old"},
		"local type":                    {keys: local, siblings: files{"a.go": "package app\ntype (Local int)"}, pkg: "app"},
		"local type on Windows":         {keys: local, siblings: files{"a.go": "//go:build windows\n\npackage app\ntype Local int"}, pkg: "app"},
		"generated type as local":       {keys: "vars: {v: '[]State'}", pkg: "tiny"},
		"files that Go ignores": {pkg: "tiny", siblings: files{
			"a.go": "//go:build ignore\n\npackage main\nfunc New() {}", "_b.go": "package b", ".c.go": "package c",
			"d.go/e.go": "package e", "f.txt": "package f", "empty.go": "",
		}},

		"unknown engine": {options: Options{Engine: "fast"}, err: `unknown engine "fast"`},
		"bad package":    {options: Options{Package: "a-b"}, err: `"a-b" cannot be the name of a Go package`},
		"other package": {
			siblings: files{"a.go": "package app"}, options: Options{Package: "x"},
			err: "a.go is in package app, so a file beside it cannot be in package x",
		},
		"another machine":          {siblings: files{"old_gen.go": generated}, err: "old_gen.go holds another machine"},
		"function conflict":        {siblings: files{"a.go": "package app\nfunc New() {}"}, err: "a.go:2:6: the generated code declares `New` too"},
		"conflict in a test":       {siblings: files{"a_test.go": "package app\nvar x, StateOnly int"}, err: "a_test.go:2:8: the generated code declares `StateOnly`"},
		"conflict on one platform": {siblings: files{"a_windows.go": "package app\ntype Hooks int"}, err: "a_windows.go:2:6: the generated code declares `Hooks`"},
		"method conflict":          {siblings: files{"a.go": "package app\nfunc (m *Machine) Stop() {}"}, err: "a.go:2:19: the generated code declares `Machine.Stop`"},
		"missing type":             {keys: local, err: "spec.yaml:4:8: no Go file in"},
		"type only in a test":      {keys: local, siblings: files{"a_test.go": "package app\ntype Local int"}, err: "declares the type `Local`"},
		"function as a type":       {keys: local, siblings: files{"a.go": "package app\nfunc Local() {}"}, err: "declares the type `Local`"},
		"constant as a type":       {keys: "vars: {v: StateOnly}", err: "declares the type `StateOnly`"},
		"predeclared name used":    {siblings: files{"a.go": "package app\ntype error int"}, err: "a.go:2:6: this shadows the predeclared `error`"},
		"predeclared name free":    {siblings: files{"a.go": "package app\nfunc min() {}\ntype any = interface{}"}, pkg: "app"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writeFiles(t, dir, test.siblings)
			planned, err := PlanFiles(parseSpec(t, minimalSpec+test.keys), dir, test.options)
			if test.err != "" {
				if err == nil || !strings.Contains(err.Error(), test.err) {
					t.Fatalf("got %v, expected %s", err, test.err)
				}
				return
			}
			requireNoError(t, err)
			f := planned[0]
			if f.Path != filepath.Join(dir, "tiny_gen.go") || f.Package != test.pkg || !strings.Contains(string(f.Source), "\npackage "+test.pkg+"\n") {
				t.Errorf("got %s in package %s, expected package %s", f.Path, f.Package, test.pkg)
			}
			if entries, _ := os.ReadDir(dir); len(entries) != len(test.siblings) {
				t.Errorf("the directory now holds %v", entries)
			}
		})
	}
}

func planMinimalFile(t *testing.T, dir string) File {
	t.Helper()
	return planSpecText(t, dir, "tiny.yaml", minimalSpec, Options{})
}

func TestIsUpToDateAndWriteFiles(t *testing.T) {
	source := string(planMinimalFile(t, t.TempDir()).Source)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, test := range map[string]struct {
		existing              string
		isUpToDate, isForeign bool
	}{
		"same":           {existing: source, isUpToDate: true},
		"CRLF":           {existing: crlf(source), isUpToDate: true},
		"BOM and CRLF":   {existing: "\ufeff" + crlf(source), isUpToDate: true},
		"edited":         {existing: source + "// More.\n"},
		"edited CRLF":    {existing: crlf(source + "// More.\n")},
		"empty":          {existing: ""},
		"handwritten":    {existing: "package tiny\n", isForeign: true},
		"another tool's": {existing: "// Code generated by stringer. DO NOT EDIT.\n\npackage tiny\n", isForeign: true},
		"header quoted":  {existing: "package tiny\n\n" + header + "\n", isForeign: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir, oldModTime := t.TempDir(), time.Unix(1e9, 0)
			writeFiles(t, dir, files{"tiny_gen.go": test.existing})
			f := planMinimalFile(t, dir)
			requireNoError(t, os.Chtimes(f.Path, oldModTime, oldModTime))
			if isUpToDate, err := f.IsUpToDate(); isUpToDate != test.isUpToDate || (err != nil) != test.isForeign {
				t.Errorf("IsUpToDate returned %v, %v", isUpToDate, err)
			}
			if err := WriteFiles([]File{f}); (err != nil) != test.isForeign {
				t.Errorf("WriteFiles returned %v", err)
			}
			expected, isUnchanged := source, test.isUpToDate || test.isForeign
			if isUnchanged {
				expected = test.existing
			}
			info, err := os.Stat(f.Path)
			requireNoError(t, err)
			if actual := readFile(t, f.Path); actual != expected || info.ModTime().Equal(oldModTime) != isUnchanged {
				t.Errorf("the file, changed at %v, holds:\n%.200s", info.ModTime(), actual)
			}
			if entries, _ := os.ReadDir(dir); len(entries) != 1 {
				t.Errorf("the directory holds %v", entries)
			}
		})
	}
}

func TestWriteFilesCreatesTheDirectory(t *testing.T) {
	f := planMinimalFile(t, filepath.Join(t.TempDir(), "a", "b"))
	if isUpToDate, err := f.IsUpToDate(); isUpToDate || err != nil {
		t.Errorf("IsUpToDate returned %v, %v for a missing file", isUpToDate, err)
	}
	requireNoError(t, WriteFiles([]File{f}))
	if readFile(t, f.Path) != string(f.Source) {
		t.Error("the file differs from its plan")
	}
}

func TestWriteFilesWritesNothingAfterAConflict(t *testing.T) {
	first, second := planMinimalFile(t, t.TempDir()), planMinimalFile(t, t.TempDir())
	writeFiles(t, "", files{second.Path: "package mine\n"})
	if err := WriteFiles([]File{first, second}); err == nil || !strings.Contains(err.Error(), second.Path+" was not generated by ordain") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(first.Path); err == nil {
		t.Error("the first file was written")
	}
}

func TestWriteFilesPreservesLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links and permissions differ on Windows")
	}
	f, target := planMinimalFile(t, t.TempDir()), filepath.Join(t.TempDir(), "target.go")
	requireNoError(t, os.Symlink(target, f.Path))
	if err := WriteFiles([]File{f}); err == nil {
		t.Error("a dangling link was replaced")
	}
	requireNoError(t, os.WriteFile(target, []byte(header+"\n"), 0o600))
	requireNoError(t, WriteFiles([]File{f}))
	if _, err := os.Readlink(f.Path); err != nil || readFile(t, target) != string(f.Source) {
		t.Errorf("the write did not go through the link: %v", err)
	}
	info, err := os.Stat(target)
	requireNoError(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is now %v", info.Mode())
	}
}
