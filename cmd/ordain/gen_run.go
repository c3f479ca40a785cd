package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ordain-go/ordain/gen"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/check"
)

// A genRun proves and plans its targets in parallel, and writes or compares their files in order.
type genRun struct {
	cmd       *cobra.Command
	checkOnly bool

	outputs     map[string]plannedOutput // by resolved path
	writtenDirs map[string]bool          // resolved
	// hasUnplannedTarget is set if outputs is incomplete.
	hasUnplannedTarget bool
}

type plannedOutput struct {
	specPath string
	checksum [sha256.Size]byte
	origin   gen.Origin
}

// A genPlan is a target's files, or the reason why it has none.
type genPlan struct {
	planFiles func() ([]gen.File, error) // nil unless the spec has loaded and passed
	files     []gen.File
	// failedProof is set together with err.
	failedProof *check.Report
	err         error
}

func (r *genRun) generateTargets(targets []*genTarget, existing []generatedFile) error {
	var status statusTracker
	err := status.recordResult(r.cmd, searchInParallel(r.cmd, targets, r.planTarget, r.applyPlan))
	if err == nil && !r.hasUnplannedTarget {
		err = status.recordResult(r.cmd, processFiles(r.cmd, existing, r.reportIfOrphaned))
	}
	return status.getError(err)
}

// planTarget prints nothing after a pass, following the convention of `go generate`.
func (r *genRun) planTarget(t *genTarget, gate *searchGate) (plan genPlan) {
	s, system, err := (*spec.Spec)(nil), (*spec.System)(nil), t.err
	if err == nil {
		s, system, err = spec.LoadSpecOrSystem(t.path)
	}
	if t.declaredAt != "" && (t.err != nil || errors.Is(err, fs.ErrNotExist)) {
		err = fmt.Errorf("%s: %w", t.declaredAt, err)
	}
	if err != nil {
		return genPlan{err: err}
	}
	options := t.options
	if system != nil && options.Tests && !t.isMatch {
		return genPlan{err: fmt.Errorf("%s: --tests takes a machine's spec; to test a system, use machinetest.SystemSuite", t.path)}
	}
	if system != nil && options.Durable && !t.isMatch {
		return genPlan{err: fmt.Errorf("%s: --durable takes a machine's spec, not a system", t.path)}
	}
	if !t.noCheck {
		if options.Proof, err = t.limits.checkSpecOrSystem(r.cmd, gate, s, system); err == nil && !options.Proof.HasPassed() {
			return genPlan{failedProof: options.Proof, err: statusFailure}
		} else if _, ok := errors.AsType[*check.LimitError](err); ok {
			return genPlan{err: fmt.Errorf("%w\n\nNothing was written. --no-check generates without a proof", err)}
		} else if err != nil {
			return genPlan{err: err}
		}
	}
	plan.planFiles = func() ([]gen.File, error) {
		if system == nil {
			return gen.PlanFiles(s, t.getOutputDir(), options)
		}
		return gen.PlanSystemFiles(system, t.getOutputDir(), gen.SystemOptions{
			Package: options.Package, Engine: options.Engine, Core: options.Core, Prefix: options.Prefix, Proof: options.Proof, LimitFlags: options.LimitFlags,
		})
	}
	plan.files, plan.err = plan.planFiles()
	return plan
}

func (r *genRun) applyPlan(t *genTarget, plan genPlan) error {
	// An earlier target has replaced the record, as a directive does after its spec is renamed.
	if earlier, isReplaced := r.outputs[t.recordPath]; isReplaced && !earlier.origin.IsShared {
		return nil
	}
	// The plan may have read a package before an earlier target was written into it.
	isInWrittenDir := func(file gen.File) bool { return r.writtenDirs[resolvePath(filepath.Dir(file.Path))] }
	if plan.planFiles != nil && len(r.writtenDirs) > 0 && (plan.err != nil || slices.ContainsFunc(plan.files, isInWrittenDir)) {
		plan.files, plan.err = plan.planFiles()
	}
	if plan.err == nil {
		plan.files, plan.err = r.claimOutputs(t, plan.files)
	}
	if plan.failedProof != nil {
		r.cmd.PrintErrf("%s\n\nNothing was written. Fix the spec, or pass --no-check.\n", plan.failedProof)
	}
	if plan.err != nil {
		r.hasUnplannedTarget = true
		return plan.err
	}
	if r.checkOnly {
		return processFiles(r.cmd, plan.files, r.reportIfStale)
	}
	for _, file := range plan.files {
		if isUpToDate, _ := file.IsUpToDate(); !isUpToDate { // WriteFiles returns the error
			r.writtenDirs[resolvePath(filepath.Dir(file.Path))] = true
		}
	}
	return gen.WriteFiles(plan.files)
}

// claimOutputs returns the files that no earlier target supersedes. It fails if one has other text for a file.
func (r *genRun) claimOutputs(t *genTarget, files []gen.File) (claimed []gen.File, _ error) {
	for _, file := range files {
		origin, _ := gen.ParseOrigin(file.Source)
		path, output := resolvePath(file.Path), plannedOutput{t.path, sha256.Sum256(file.Source), origin}
		switch earlier, ok := r.outputs[path]; {
		case !ok || earlier.checksum == output.checksum || origin.Supersedes(earlier.origin):
			r.outputs[path], claimed = output, append(claimed, file)
		case earlier.origin.Supersedes(origin):
		case origin.IsShared && earlier.origin.SpecPath == origin.SpecPath && !slices.Equal(earlier.origin.Flags, origin.Flags):
			return nil, fmt.Errorf("%s and %s both generate %s, with the flags `%s` and `%s`; give both the same flags",
				earlier.specPath, t.path, file.Path, strings.Join(earlier.origin.Flags, " "), strings.Join(origin.Flags, " "))
		default:
			return nil, fmt.Errorf("%s and %s both generate %s; rename a machine, or choose another directory with --out", earlier.specPath, t.path, file.Path)
		}
	}
	return claimed, nil
}

func (r *genRun) reportIfStale(file gen.File) error {
	reasons, err := file.ListDifferences()
	if err != nil || reasons == nil {
		return err
	}
	r.cmd.PrintErrf("%s is stale: %s; run this command without --check\n", file.Path, strings.Join(reasons, ", and "))
	return statusFailure
}

func (r *genRun) reportIfOrphaned(file generatedFile) error {
	switch _, isPlanned := r.outputs[resolvePath(file.path)]; {
	case isPlanned:
		return nil
	case file.isExternal:
		r.cmd.PrintErrf("%s: skipped, because its spec is outside the module; to generate it, name that spec\n", file.path)
		return nil
	}
	r.cmd.PrintErrf("%s is stale: no recorded spec or go:generate directive generates it; "+
		"delete it if its machine was renamed or removed, or else name its spec once, with its flags\n", file.path)
	return statusFailure
}
