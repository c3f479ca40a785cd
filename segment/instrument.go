//go:build unix

package segment

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// maxArgumentSize is the longest argument that Linux passes to a program, in bytes.
const maxArgumentSize = 128<<10 - 1

// ExplainCommand returns the segments that [Run] would track for cmd, or the reason why
// it would run untracked. Unlike [Explain], it also checks Bash's options, its environment
// and the size of its arguments. It does not run the script.
func ExplainCommand(cmd *exec.Cmd) ([]Segment, error) {
	command := instrumentCommand(cmd, nil)
	command.marks.closePipes()
	return command.segments, command.untrackedReason
}

// An instrumentedCommand is how to start Bash so that it reports its segments.
// If the script must run untracked, args and env are the original ones.
type instrumentedCommand struct {
	args, env       []string
	script          string // the original text, if it is known
	segments        []Segment
	marks           *markPipes // nil if the script sends no marks
	untrackedReason error
}

// instrumentCommand does not modify cmd. If untrackedReason is not nil, the script runs untracked.
func instrumentCommand(cmd *exec.Cmd, untrackedReason error) *instrumentedCommand {
	c := &instrumentedCommand{args: slices.Clone(cmd.Args), env: cmd.Env}
	parsed := parseInvocation(cmd.Args)
	rewrite := c.rewriteArgument
	var readErr error
	switch {
	case parsed.operandIndex == 0:
	case parsed.hasOption("-c"):
		c.script = cmd.Args[parsed.operandIndex]
	default:
		c.script, readErr = readScriptFile(cmd.Dir, cmd.Args[parsed.operandIndex])
		rewrite = func(p *plan, name string) (string, error) { return c.rewriteFile(p, name, cmd, parsed) }
	}
	c.untrackedReason = cmp.Or(untrackedReason, parsed.checkArguments(), checkEnvironment(cmd.Environ()), checkProcessAttributes(cmd.SysProcAttr), readErr)
	if c.untrackedReason == nil {
		c.untrackedReason = c.replaceOperand(parsed.operandIndex, rewrite)
	}
	return c
}

// checkProcessAttributes returns an error if Bash could not open the files in a [tempDir].
func checkProcessAttributes(attributes *syscall.SysProcAttr) error {
	switch {
	case attributes == nil:
		return nil
	case attributes.Chroot != "":
		return errors.New("the shell has another root directory")
	case attributes.Credential != nil && int(attributes.Credential.Uid) != os.Geteuid():
		return errors.New("the shell runs as another user")
	}
	return nil
}

// replaceOperand sets c.args[index] to what rewrite returns for it, or returns why the script must run untracked.
func (c *instrumentedCommand) replaceOperand(index int, rewrite func(p *plan, operand string) (string, error)) error {
	p, err := newPlan(c.script)
	if err != nil {
		return err
	}
	if c.marks, err = openMarkPipes(); err != nil {
		return err
	}
	operand, err := rewrite(p, c.args[index])
	if err != nil {
		c.marks.closePipes()
		c.marks = nil
		return err
	}
	c.args[index], c.segments = operand, p.listSegments()
	return nil
}

// rewriteArgument returns the script to pass to -c.
func (c *instrumentedCommand) rewriteArgument(p *plan, _ string) (string, error) {
	rewritten := p.rewriteScript(Tracker(c.marks.dir.path))
	if len(rewritten) > maxArgumentSize {
		return "", errors.New("with tracking it would be too long to pass to Bash")
	}
	return rewritten, nil
}

// trackSingleCommand makes a single command the only segment. It needs no mark, so it is not rewritten.
func (c *instrumentedCommand) trackSingleCommand() {
	if errors.Is(c.untrackedReason, errSingleCommand) {
		c.segments, c.untrackedReason = []Segment{{End: len(c.script), Source: strings.TrimSpace(c.script)}}, nil
	}
}
