package gen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/ordain-go/ordain/spec"
)

// A File is generated source and its output path.
type File struct {
	Path    string
	Package string
	Source  []byte
}

// PlanFiles returns the machine's source file for dir, then its test file if any, and
// writes nothing. It fails if they would not compile with the other Go files in dir.
func PlanFiles(s *spec.Spec, dir string, options Options) ([]File, error) {
	dir = filepath.Clean(dir)
	existing, err := readPackageScope(dir, listReplacedNames(s, dir, options.Tests)...)
	if err != nil {
		return nil, err
	}
	if options.Package, err = existing.choosePackage(options.Package, options.Prefix); err != nil {
		return nil, err
	}
	return planMachineFiles(s, options, existing)
}

const (
	sourceSuffix = "_gen.go"
	testSuffix   = "_gen_test.go"
)

// listReplacedNames returns the name of the machine's source file in dir, then that of its test file if any.
func listReplacedNames(s *spec.Spec, dir string, hasTests bool) []string {
	// A file that cannot be read is reported when the package is read.
	if existing, _ := os.ReadFile(filepath.Join(dir, s.Name+testSuffix)); hasTests || IsGenerated(existing) {
		return []string{s.Name + sourceSuffix, s.Name + testSuffix}
	}
	return []string{s.Name + sourceSuffix}
}

func planMachineFiles(s *spec.Spec, options Options, existing *packageScope) ([]File, error) {
	dir := existing.dir
	fileNames := listReplacedNames(s, dir, options.Tests)
	options.Tests = len(fileNames) > 1
	g, err := newGenerator(s, options, existing)
	if err != nil {
		return nil, err
	}
	source, err := g.renderMachineFile()
	if err != nil {
		return nil, err
	}
	if err := existing.checkConflicts(s, source, options.Prefix); err != nil {
		return nil, err
	}
	files := []File{g.buildFile(dir, fileNames[0], source)}
	if options.Durable {
		if err := g.checkStorable(files[0]); err != nil {
			return nil, err
		}
	}
	if !options.Tests {
		return files, nil
	}
	specPath, err := findRelativePath(dir, s.Pos.File)
	if err != nil {
		return nil, fmt.Errorf("tests in %s could not read the spec: %w", dir, err)
	}
	if source, err = g.renderTestFile(specPath); err != nil {
		return nil, err
	}
	return append(files, g.buildFile(dir, fileNames[1], source)), nil
}

// buildFile adds the origin to a source that was just rendered.
func (g *generator) buildFile(dir, name string, source []byte) File {
	origin := Origin{
		SpecPath: findPortablePath(dir, cmp.Or(g.options.systemPath, g.spec.Pos.File)), Flags: g.options.formatFlags(),
		IsShared:   g.options.isShared,
		specDigest: computeSpecDigest(g.spec), scopeDigest: g.computeScopeDigest(""),
	}
	if g.options.wiringPackage != "" {
		origin.Flags = append(origin.Flags, "--out=..", "--package="+g.options.wiringPackage)
	}
	return File{filepath.Join(dir, name), g.options.Package, origin.insertInto(source)}
}

// choosePackage returns the given name, that of the existing files, or for a shared package that of the
// directory. It returns "" if there is none, and fails if the first two differ.
func (n *packageScope) choosePackage(given string, isShared bool) (string, error) {
	if given != "" && n.pkg != "" && given != n.pkg {
		return "", fmt.Errorf("%s is in package %s, so a file beside it cannot be in package %s", n.pkgFile, n.pkg, given)
	}
	if name := cmp.Or(given, n.pkg); name != "" || !isShared {
		return name, nil
	}
	return deriveSharedPackageName(n.dir), nil
}

// findRelativePath returns the slash-separated path by which a program in dir finds the file.
func findRelativePath(dir, file string) (string, error) {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", file)
	}
	from, err := resolvePhysicalPath(dir)
	if err != nil {
		return "", err
	}
	to, err := resolvePhysicalPath(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(from, filepath.Join(to, filepath.Base(file)))
	return filepath.ToSlash(relative), err
}

// resolvePhysicalPath returns the absolute path, free of links, of a directory that may not
// exist yet. The operating system resolves `..` against that path.
func resolvePhysicalPath(dir string) (string, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		resolved, err = resolvePhysicalPath(parent)
		return filepath.Join(resolved, filepath.Base(dir)), err
	}
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	workingDir, err := os.Getwd()
	if err == nil {
		workingDir, err = filepath.EvalSymlinks(workingDir)
	}
	return filepath.Join(workingDir, resolved), err
}

// normalizeSource removes the BOM and the CRLF line endings that Git and editors add on Windows.
func normalizeSource(source []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(source, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// IsGenerated reports whether source starts with the header of a file that ordain generated.
func IsGenerated(source []byte) bool { return bytes.HasPrefix(normalizeSource(source), []byte(header)) }

// WriteFiles brings the files up to date, each in one atomic step. It writes none if
// any would replace a file that ordain did not generate.
func WriteFiles(files []File) error {
	var stale []File
	for _, f := range files {
		isUpToDate, err := f.IsUpToDate()
		if err != nil {
			return err
		}
		if isUpToDate {
			continue
		}
		// Renaming over a symbolic link would replace the link itself.
		if _, err := os.Readlink(f.Path); err == nil {
			link := f.Path
			if f.Path, err = filepath.EvalSymlinks(link); err != nil {
				return fmt.Errorf("%s is a dangling symbolic link: %w", link, err)
			}
		}
		stale = append(stale, f)
	}
	for _, f := range stale {
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
			return err
		}
		if err := maybe.WriteFile(f.Path, f.Source, 0o666); err != nil {
			return err
		}
	}
	return nil
}
