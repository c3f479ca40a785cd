package gen

import (
	"errors"
	"fmt"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// SystemOptions configure the generator for a system. The zero value is ready to use.
type SystemOptions struct {
	// Package names the wiring's Go package. The default is that of the other files in
	// the directory, or else comes from the system's name.
	Package string
	// ImportPath is that of the output directory. The default comes from the enclosing go.mod.
	ImportPath string
	// Engine and Core apply to every machine, as in [Options].
	Engine Engine
	Core   bool
	// Prefix generates the wiring and its machines into one package, each with its name on every package-level name.
	Prefix bool
	// Proof is a passing check of the system, for the doc comments of the wiring and its machines to cite.
	Proof *check.Report
	// LimitFlags are recorded, as in [Options].
	LimitFlags []string
}

// PlanSystemFiles returns the wiring's source file for dir, then the files of each machine
// for a subdirectory with the machine's package name, or with Prefix for dir. It writes nothing.
// With Prefix, it omits a machine that was generated alone into dir from the current spec.
func PlanSystemFiles(system *spec.System, dir string, options SystemOptions) ([]File, error) {
	if proof := options.Proof; proof != nil && (proof.System != system || !proof.HasPassed()) {
		return nil, errors.New("the proof is not a passing check of this system")
	}
	dir = filepath.Clean(dir)
	replacedNames := []string{system.Name + sourceSuffix}
	if options.Prefix {
		for _, group := range system.Groups {
			if strings.EqualFold(group.Spec.Name, system.Name) {
				e := system.Errorf(group.Pos, "the system and the machine of `%s` are both named `%s`, so they cannot share a package", group.Name, system.Name)
				e.SetHintf("rename one of them, or omit --prefix")
				return nil, spec.ErrorList{e}
			}
			replacedNames = append(replacedNames, listReplacedNames(group.Spec, dir, false)...)
		}
	}
	existing, err := readPackageScope(dir, replacedNames...)
	if err != nil {
		return nil, err
	}
	if options.Package, err = existing.choosePackage(options.Package, options.Prefix); err != nil {
		return nil, err
	}
	identity := system.GetIdentity()
	if options.Package, err = resolvePackageName(identity, options.Package); err != nil {
		return nil, err
	}
	if options.ImportPath == "" && !options.Prefix {
		if options.ImportPath, err = findImportPath(dir); err != nil {
			return nil, err
		}
	}
	machineFiles, err := planMemberFiles(system, options.getMemberOptions(system), existing)
	if err != nil {
		return nil, err
	}
	w, err := newWiringGenerator(system, options, existing)
	if err != nil {
		return nil, err
	}
	source, err := w.renderWiringFile()
	if err != nil {
		return nil, err
	}
	if err := existing.checkConflicts(identity, source, options.Prefix); err != nil {
		return nil, err
	}
	origin := Origin{
		SpecPath: findPortablePath(dir, system.Pos.File), Flags: options.getRecordedOptions(system).formatFlags(),
		specDigest: computeSystemDigest(system), scopeDigest: w.computeScopeDigest(options.ImportPath),
	}
	return append([]File{{filepath.Join(dir, replacedNames[0]), options.Package, origin.insertInto(source)}}, machineFiles...), nil
}

func (o SystemOptions) getMemberOptions(system *spec.System) Options {
	if o.Prefix {
		return Options{Package: o.Package, Engine: o.Engine, Core: o.Core, Prefix: true, isShared: true}
	}
	return o.getRecordedOptions(system)
}

// getRecordedOptions returns the options of a file whose [Origin] names the system.
func (o SystemOptions) getRecordedOptions(system *spec.System) Options {
	return Options{
		Engine: resolveEngine(o.Engine, o.Core), Core: o.Core, Prefix: o.Prefix, LimitFlags: o.LimitFlags,
		systemProof: o.Proof, systemPath: system.Pos.File, wiringPackage: o.Package,
	}
}

// isSuperseded reports whether the file on disk supersedes f, and was generated from the current spec.
func (f File) isSuperseded() bool {
	existing, _ := f.readExisting() // writing or comparing f returns the error
	recorded, _ := ParseOrigin(existing)
	planned, _ := ParseOrigin(f.Source)
	return recorded.Supersedes(planned) && recorded.specDigest == planned.specDigest
}

var importableNamePattern = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// planMemberFiles generates each machine once, however many groups use it. With Prefix,
// it adds their declarations to wiringScope.
func planMemberFiles(system *spec.System, options Options, wiringScope *packageScope) (files []File, err error) {
	firstGroups := map[string]*spec.Group{}
	for _, group := range system.Groups {
		name := derivePackageName(group.Spec.Name)
		if first := firstGroups[name]; first != nil {
			if first.Spec.ComputeDigest() == group.Spec.ComputeDigest() {
				continue
			}
			e := system.Errorf(group.Pos, "`%s` and `%s` on line %d have different specs that both become the Go package `%s`", group.Name, first.Name, first.Pos.Line, name)
			e.SetHintf("rename one of the machines")
			return nil, spec.ErrorList{e}
		}
		firstGroups[name] = group
		if options.Prefix {
			memberFiles, err := planMachineFiles(group.Spec, options, wiringScope)
			if err != nil {
				return nil, err
			}
			for _, file := range memberFiles {
				wiringScope.addSource(file.Path, file.Source)
			}
			if !memberFiles[0].isSuperseded() {
				files = append(files, memberFiles...)
			}
			continue
		}
		if !importableNamePattern.MatchString(name) || token.IsKeyword(name) || name == "main" || name == "init" || name == "vendor" || name == "documentation" {
			e := group.Spec.Errorf(group.Spec.Pos, "`%s` cannot be the directory and name of an importable Go package", name)
			e.SetHintf("rename the machine")
			return nil, spec.ErrorList{e}
		}
		memberFiles, err := PlanFiles(group.Spec, filepath.Join(wiringScope.dir, name), options)
		if err != nil {
			return nil, err
		}
		files = append(files, memberFiles...)
	}
	return files, nil
}

var moduleDirectivePattern = regexp.MustCompile(`(?m)^\s*module[\s(]+"?([^\s"]+?)"?\s*(//.*)?$`)

// findImportPath returns the import path of a directory that may not exist yet.
func findImportPath(dir string) (string, error) {
	root, err := FindModuleRoot(dir)
	if err != nil {
		return "", err
	} else if root == "" {
		return "", fmt.Errorf("%s is not in a Go module, so the wiring cannot import its machines; run `go mod init`", dir)
	}
	modFile := filepath.Join(root, "go.mod")
	data, err := os.ReadFile(modFile)
	if err != nil {
		return "", err
	}
	match := moduleDirectivePattern.FindSubmatch(normalizeSource(data))
	if match == nil {
		return "", fmt.Errorf("%s has no module directive", modFile)
	}
	physicalDir, err := resolvePhysicalPath(dir)
	return path.Join(string(match[1]), filepath.ToSlash(strings.TrimPrefix(physicalDir, root))), err
}
