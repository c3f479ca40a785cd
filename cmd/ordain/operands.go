package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ordain-go/ordain/cmd/ordain/internal/discover"
	"github.com/ordain-go/ordain/spec"
)

// A specOperand is a file to load, or an error in finding one.
type specOperand struct {
	path string
	err  error
}

// A specList is the expansion of a command's operands.
type specList struct {
	operands []specOperand
	// referencedCount counts the omitted specs that another loads, as a member of a system or an earlier version.
	referencedCount int
	ambiguousPaths  []string
}

const ambiguousFileMessage = "skipped, because it has only some of the keys of a spec; if it is one, name it on the command line"

func isPattern(operand string) bool {
	_, ok := discover.ParsePattern(operand)
	return ok
}

// expandOperands replaces each pattern by the specs that it matches and that no other operand has listed.
func expandOperands(ctx context.Context, operands []string) (list specList, err error) {
	listed, referenced := map[string]bool{}, map[string]bool{}
	for _, operand := range operands {
		if !isPattern(operand) {
			listed[resolvePath(operand)] = true
		}
	}
	var isMatch []bool // by index in list.operands
	for _, operand := range operands {
		root, ok := discover.ParsePattern(operand)
		if !ok {
			list.operands, isMatch = append(list.operands, specOperand{path: operand}), append(isMatch, false)
			continue
		}
		var candidates []specOperand
		for path, err := range discover.WalkFiles(root, discover.SpecExtensions...) {
			candidates = append(candidates, specOperand{path, err})
		}
		matchCount := 0
		err := mapInOrder(ctx, candidates, inspectCandidate, func(candidate specOperand, found inspection) error {
			if found.class == discover.Ambiguous && !listed[resolvePath(candidate.path)] {
				list.ambiguousPaths = append(list.ambiguousPaths, candidate.path)
			}
			if found.class < discover.Spec && found.err == nil {
				return nil
			}
			matchCount++
			for _, path := range found.referencedPaths {
				referenced[resolvePath(path)] = true
			}
			if key := resolvePath(candidate.path); !listed[key] {
				listed[key], list.operands, isMatch = true, append(list.operands, specOperand{candidate.path, found.err}), append(isMatch, true)
			}
			return nil
		})
		if err != nil {
			return list, err
		}
		if matchCount == 0 {
			list.operands, isMatch = append(list.operands, specOperand{root, fmt.Errorf("%s matches no spec", operand)}), append(isMatch, false)
		}
	}
	all := list.operands
	list.operands = nil
	for i, operand := range all {
		if isMatch[i] && referenced[resolvePath(operand.path)] {
			list.referencedCount++
		} else {
			list.operands = append(list.operands, operand)
		}
	}
	return list, nil
}

type inspection struct {
	class           discover.Class
	referencedPaths []string
	err             error
}

func inspectCandidate(candidate specOperand) (found inspection) {
	if found.err = candidate.err; found.err == nil {
		found.class, found.err = discover.ClassifyFile(candidate.path)
	}
	if found.class != discover.ReferringSpec {
		return found
	}
	// After an error, which the command reports, the specs that this one names are listed themselves.
	var specs []*spec.Spec
	if s, system, _ := spec.LoadSpecOrSystem(candidate.path); s != nil {
		specs = slices.Clone(s.UpgradesFrom)
	} else if system != nil {
		for _, group := range system.Groups {
			specs = append(specs, group.Spec)
		}
	}
	for _, s := range specs {
		found.referencedPaths = append(found.referencedPaths, s.Pos.File)
	}
	return found
}

// resolvePath returns the absolute path without symbolic links, as far as the path exists.
func resolvePath(path string) string {
	// The operating system resolves a leading .. against the physical working directory.
	if workingDir, err := filepath.Abs("."); err == nil && !filepath.IsAbs(path) {
		path = filepath.Join(resolvePath(workingDir), path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolvePath(parent), filepath.Base(path))
	}
	return path
}
