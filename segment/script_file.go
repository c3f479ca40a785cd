//go:build unix

package segment

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScriptFileSize is the largest script file that is parsed, in bytes.
const maxScriptFileSize = 16 << 20

// readScriptFile reads the file that `bash name` runs in dir, unless that would consume it.
func readScriptFile(dir, name string) (string, error) {
	path := name
	if dir != "" && !filepath.IsAbs(name) {
		path = dir + "/" + name // Join would resolve .. without following symbolic links
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || name == "/dev/stdin" || strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/"):
		return "", fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxScriptFileSize:
		return "", fmt.Errorf("%s is larger than %d MiB", name, maxScriptFileSize>>20)
	}
	script, err := os.ReadFile(path)
	return string(script), err
}

// rewriteFile writes a rewritten copy of the script file, and returns the copy's path.
func (c *instrumentedCommand) rewriteFile(p *plan, name string, cmd *exec.Cmd, parsed invocation) (string, error) {
	env := cmd.Environ()
	setsBashEnv := slices.ContainsFunc(env, func(variable string) bool { return strings.HasPrefix(variable, "BASH_ENV=") && variable != "BASH_ENV=" })
	switch {
	case setsBashEnv || parsed.hasOption("-l") || parsed.hasOption("--login"):
		return "", errors.New("a profile or BASH_ENV would see the name of the script file's rewritten copy")
	case p.definesFunctionOnFirstLine():
		return "", errors.New("line 1 defines a function, which would not have the script file's name")
	case p.preservesVolatileVariables && p.mayReadInitialPipeStatus():
		return "", errors.New("its first command may read PIPESTATUS, which is unset only in a new shell")
	case strings.Contains(name, "\n") || !canRenameScript(cmd.Path):
		return "", errors.New("the script file's name cannot be given to its rewritten copy")
	}
	path := filepath.Join(c.marks.dir.path, "script")
	if err := os.WriteFile(path, []byte(formatRenamePrologue(name)+p.rewriteScript(Tracker(c.marks.dir.path))), 0o600); err != nil {
		return "", err
	}
	c.env = append(env, assignableBashSource)
	return path, nil
}

// assignableBashSource is an environment variable. Bash ignores assignments to
// BASH_SOURCE unless it has imported it, and maintains it as usual in either case.
const assignableBashSource = "BASH_SOURCE="

// formatRenamePrologue returns commands that set $0 and BASH_SOURCE, from which
// error messages take the file name. They preserve $_ and are hidden from set -x.
func formatRenamePrologue(name string) string {
	return fmt.Sprintf(`{ __ordain=${_-}; BASH_SOURCE=(%s); BASH_ARGV0=$BASH_SOURCE; builtin export -n BASH_SOURCE; `+
		`__ordain_start() { builtin unset __ordain __ordain_start; }; __ordain_start "$__ordain"; } 2>/dev/null; `, quoteWords(name))
}

// canRenameScript reports whether the prologue works in the given Bash. It needs version 5.
func canRenameScript(bash string) bool {
	probe := exec.Command(bash, "--norc", "-c", formatRenamePrologue("name")+`[[ $0 == name && ${BASH_SOURCE[*]} == name ]]`)
	probe.Env = []string{assignableBashSource}
	return probe.Run() == nil
}

// definesFunctionOnFirstLine reports whether Bash parses a function before it has run the prologue.
func (p *plan) definesFunctionOnFirstLine() bool {
	if p.parts[0].statement.Pos().Line() > 1 {
		return false
	}
	for i := 0; i < len(p.parts) && (i == 0 || !startsLine(p.script, p.parts, i)); i++ {
		for node := range syntax.Preorder(p.parts[i].statement) {
			if _, ok := node.(*syntax.FuncDecl); ok {
				return true
			}
		}
	}
	return false
}

// mayReadInitialPipeStatus reports whether the script may read PIPESTATUS before
// a command of its own has replaced the value that the prologue leaves there.
func (p *plan) mayReadInitialPipeStatus() bool {
	for _, part := range p.parts {
		if _, isFunction := part.statement.Cmd.(*syntax.FuncDecl); !isFunction {
			words := getCommandWords(part.statement.Cmd)
			return len(words) == 0 || part.statement.Background || p.functions[words[0]] || p.mayReadVolatileVariables(part)
		}
	}
	return false
}
