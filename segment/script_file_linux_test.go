package segment_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestScriptFileRunsAsUnderBash(t *testing.T) {
	const introspection = `#!/bin/bash
echo "$_ $0 $* $- $LINENO ${BASH_SOURCE[*]}"
f() { echo "${BASH_SOURCE[*]} ${FUNCNAME[*]} ${BASH_LINENO[*]}"; caller 0; missing || :; }
f
. ./library.sh
env | sort
echo "${undefined?}"`
	for name, c := range map[string]struct{ args, script, variable, reason string }{
		"introspection":      {args: "./script.sh a b", script: introspection},
		"options":            {args: "-eu -o pipefail -- script.sh -c", script: introspection},
		"xtrace":             {args: "-x script.sh", script: "echo a; echo b"},
		"longer than -c":     {args: "script.sh", script: ": " + strings.Repeat("a", 200<<10) + "\necho b"},
		"function on line 1": {args: "script.sh", script: "f() { missing; }; f", reason: "line 1 defines a function"},
		"PIPESTATUS first":   {args: "script.sh", script: "echo $PIPESTATUS; :", reason: "PIPESTATUS"},
		"PIPESTATUS later":   {args: "script.sh", script: "\nf() { false | true; echo $PIPESTATUS; }\nset -u\nf"},
		"BASH_ENV":           {args: "script.sh", script: introspection, variable: "BASH_ENV=./library.sh", reason: "BASH_ENV"},
		"missing":            {args: "missing.sh", reason: "no such file"},
		"pipe":               {args: "/dev/stdin", reason: "not a regular file"},
		"stdin":              {args: "-e", reason: "standard input"},
	} {
		t.Run(name, func(t *testing.T) {
			const stdin = "echo one; echo two"
			h := newHarness(t, false, "")
			h.writeFile("script.sh", c.script)
			h.writeFile("library.sh", `echo "$0 ${BASH_SOURCE[*]}"`)
			h.cmd.Args, h.cmd.Stdin = append([]string{"bash"}, strings.Fields(c.args)...), strings.NewReader(stdin)
			h.cmd.Env = append(h.cmd.Env, strings.Fields(c.variable)...)
			var stdout, stderr bytes.Buffer
			plain := exec.Command("bash", h.cmd.Args[1:]...)
			plain.Dir, plain.Env, plain.Stdin, plain.Stdout, plain.Stderr = h.cmd.Dir, slices.Clone(h.cmd.Env), strings.NewReader(stdin), &stdout, &stderr
			_ = plain.Run() // its state is compared

			h.runShell(plain.ProcessState.String())
			h.assertOutput(stdout.String(), stderr.String())
			if reason := h.report.Untracked; !strings.Contains(reason, c.reason) || c.reason == "" && reason != "" {
				t.Errorf("Report.Untracked is %q, expected %q", reason, c.reason)
			}
		})
	}
}
