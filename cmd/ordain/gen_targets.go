package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ordain-go/ordain/cmd/ordain/internal/discover"
	"github.com/ordain-go/ordain/gen"
)

// A genTarget is one spec to generate into one directory, or an error in finding one.
type genTarget struct {
	specOperand
	genFlags
	// isMatch is set if a pattern found the target.
	isMatch bool
	// declaredAt is the directive or the generated file that the flags come from, or "".
	declaredAt string
	// recordPath is that generated file's resolved path.
	recordPath string
}

func (t *genTarget) getOutputDir() string { return cmp.Or(t.outputDir, filepath.Dir(t.path)) }

// A generatedFile is one that a pattern covers.
type generatedFile struct {
	path string
	// isExternal is set if its origin has no spec path.
	isExternal bool
}

// A targetFinder lists the targets of a command line. Its paths are relative to the physical working directory.
type targetFinder struct {
	cmd        *cobra.Command
	flags      genFlags
	workingDir string

	targets        []*genTarget
	generatedFiles []generatedFile
	seen           map[[2]string]bool // by resolved spec path and output directory
}

func findTargets(cmd *cobra.Command, flags genFlags, operands []string) (*targetFinder, error) {
	f := &targetFinder{cmd: cmd, flags: flags, workingDir: resolvePath("."), seen: map[[2]string]bool{}}
	for _, operand := range operands {
		if root, ok := discover.ParsePattern(operand); !ok {
			f.addTarget(f.newTarget(specOperand{path: operand}))
		} else if err := f.addPattern(operand, resolvePath(root)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// newTarget returns a target with the flags of the command line.
func (f *targetFinder) newTarget(operand specOperand) *genTarget {
	t := &genTarget{specOperand: operand, genFlags: f.flags}
	t.options.Package, t.options.LimitFlags = cmp.Or(t.options.Package, getGoGeneratePackage(t.getOutputDir())), t.limits.formatFlags()
	return t
}

func (f *targetFinder) addTarget(t *genTarget) {
	if key := [2]string{resolvePath(t.path), resolvePath(t.getOutputDir())}; !f.seen[key] {
		f.seen[key], f.targets = true, append(f.targets, t)
	}
}

// addPattern adds what is already generated from or into root. If there is nothing, or --out
// says where to write, it adds each spec under root with the flags of the command line.
func (f *targetFinder) addPattern(pattern, root string) error {
	list, err := expandOperands(f.cmd.Context(), []string{pattern})
	if err != nil {
		return err
	}
	for _, path := range list.ambiguousPaths {
		f.cmd.PrintErrf("%s: %s\n", path, ambiguousFileMessage)
	}
	var declared []*genTarget
	fileCount := len(f.generatedFiles)
	if f.flags.outputDir == "" {
		declared = f.listDeclaredTargets(root)
	}
	if declared == nil && len(f.generatedFiles) == fileCount {
		for _, operand := range list.operands {
			t := f.newTarget(operand)
			t.isMatch = true
			f.addTarget(t)
		}
		return nil
	}
	if f.flags.options.Package != "" {
		return newUsageError(f.cmd, fmt.Errorf("--package cannot apply to the generated code under %s; name a spec, or pass --out", pattern))
	}
	declaredPaths := map[string]bool{}
	for _, t := range declared {
		declaredPaths[resolvePath(t.path)] = true
		f.addTarget(t)
	}
	for _, operand := range list.operands {
		if operand.err == nil && !declaredPaths[resolvePath(operand.path)] {
			f.cmd.PrintErrf("%s: skipped, because it has no generated code or go:generate directive; to generate it, name it once\n", operand.path)
		}
	}
	return nil
}

// listDeclaredTargets returns the targets of directives, and then those that generated files record, if
// the declaring file, the spec or the output is under root. It searches the whole module for them.
func (f *targetFinder) listDeclaredTargets(root string) []*genTarget {
	searchRoots := []string{root}
	if moduleRoot, _ := gen.FindModuleRoot(root); moduleRoot != "" && moduleRoot != root {
		searchRoots = append(searchRoots, moduleRoot)
	} else if moduleRoot == "" && f.workingDir != root && isWithin(f.workingDir, root) {
		searchRoots = append(searchRoots, f.workingDir)
	}
	var fromDirectives, fromRecords []*genTarget
	for _, searchRoot := range searchRoots {
		for path, err := range discover.WalkFiles(searchRoot, ".go") {
			isCovered := isWithin(root, path)
			if isCovered && searchRoot != root {
				continue
			}
			var source []byte
			if info, _ := os.Stat(path); err == nil && info != nil && info.Mode().IsRegular() {
				source, err = os.ReadFile(path)
			}
			addIfCovered := func(list *[]*genTarget, targets ...*genTarget) {
				for _, t := range targets {
					if isCovered || t.err == nil && (isWithin(root, resolvePath(t.path)) || isWithin(root, resolvePath(t.getOutputDir()))) {
						*list = append(*list, t)
					}
				}
			}
			path = f.shortenPath(path)
			if err != nil {
				addIfCovered(&fromDirectives, &genTarget{specOperand: specOperand{path, err}})
			} else if !gen.IsGenerated(source) {
				addIfCovered(&fromDirectives, f.listDirectiveTargets(path, source)...)
				continue
			}
			origin, hasOrigin := gen.ParseOrigin(source)
			if isCovered && err == nil {
				f.generatedFiles = append(f.generatedFiles, generatedFile{path, hasOrigin && origin.SpecPath == ""})
			}
			if origin.SpecPath != "" && !origin.IsShared {
				addIfCovered(&fromRecords, f.buildRecordedTarget(path, origin))
			}
		}
	}
	return slices.Concat(fromDirectives, fromRecords)
}

func (f *targetFinder) buildRecordedTarget(path string, origin gen.Origin) *genTarget {
	dir := filepath.Dir(path)
	flags, _, err := f.parseDeclaredFlags(origin.Flags)
	flags.outputDir, flags.options.Package = f.joinPath(dir, flags.outputDir), cmp.Or(flags.options.Package, origin.Package)
	return &genTarget{specOperand{f.joinPath(dir, origin.SpecPath), err}, flags, true, path, resolvePath(path)}
}

func (f *targetFinder) listDirectiveTargets(path string, source []byte) (targets []*genTarget) {
	dir := filepath.Dir(path)
	for _, directive := range discover.ListDirectives(path, source) {
		declaredAt := fmt.Sprint(path, ":", directive.Line)
		flags, operands, err := f.parseDeclaredFlags(directive.Args)
		if err != nil {
			targets = append(targets, &genTarget{specOperand: specOperand{declaredAt, err}, declaredAt: declaredAt})
			continue
		}
		if flags.outputDir != "" {
			flags.outputDir = f.joinPath(dir, flags.outputDir)
		}
		// The files that a directive with a pattern has generated record their own flags.
		for _, operand := range slices.DeleteFunc(operands, isPattern) {
			t := &genTarget{specOperand: specOperand{path: f.joinPath(dir, operand)}, genFlags: flags, isMatch: true, declaredAt: declaredAt}
			if resolvePath(t.getOutputDir()) == resolvePath(dir) {
				t.options.Package = cmp.Or(t.options.Package, directive.Package)
			}
			targets = append(targets, t)
		}
	}
	return targets
}

// parseDeclaredFlags parses the arguments of an earlier gen command, and applies the flags of this one over them.
func (f *targetFinder) parseDeclaredFlags(args []string) (_ genFlags, operands []string, err error) {
	cmd := &cobra.Command{}
	flags, set := addGenFlags(cmd), cmd.Flags()
	set.SetOutput(io.Discard)
	if err = set.Parse(args); err == nil && !flags.checkOnly {
		operands = set.Args()
	}
	flags.options.LimitFlags = flags.limits.formatFlags()
	f.cmd.Flags().Visit(func(flag *pflag.Flag) { err = cmp.Or(err, set.Set(flag.Name, flag.Value.String())) })
	return *flags, operands, err
}

func (f *targetFinder) joinPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.workingDir, dir)
	}
	return f.shortenPath(filepath.Join(dir, filepath.FromSlash(path)))
}

func (f *targetFinder) shortenPath(absolute string) string {
	if relative, err := filepath.Rel(f.workingDir, absolute); err == nil {
		return relative
	}
	return absolute
}

func isWithin(root, path string) bool {
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}
