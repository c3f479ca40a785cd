package segment

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/internal/bashargs"
)

// An invocation is Bash's parsed command line.
type invocation struct {
	// options has one entry for each option: "-e", "--login", or the value of -o.
	options []string
	// operandIndex is the index of the script or of its file's name, or 0 if there is neither.
	operandIndex int
}

// supportedOptions neither reveal the tracker nor affect it.
var supportedOptions = []string{
	"braceexpand", "errexit", "errtrace", "hashall", "interactive-comments", "noclobber", "noglob", "nounset", "physical",
	"pipefail", "posix", "xtrace", "--login", "--noprofile", "--norc", "--posix",
	"-c", "-e", "-f", "-h", "-l", "-u", "-x", "-B", "-C", "-E", "-P",
}

// parseInvocation takes the arguments that follow the program's name in args.
func parseInvocation(args []string) invocation {
	var parsed invocation
	option, rest := bashargs.CutOption(args[min(1, len(args)):])
	for ; len(option) > 0; option, rest = bashargs.CutOption(rest) {
		parsed.addOption(option[0], option[1:])
	}
	if len(rest) > 0 && bashargs.IsTerminator(rest[0]) {
		rest = rest[1:]
	}
	if len(rest) > 0 && !parsed.hasOption("-s") {
		parsed.operandIndex = len(args) - len(rest)
	}
	return parsed
}

func (i *invocation) addOption(option string, values []string) {
	if strings.HasPrefix(option, "--") {
		i.options = append(i.options, option)
		return
	}
	for _, letter := range option[1:] {
		if letter != 'o' && letter != 'O' || len(values) == 0 {
			i.options = append(i.options, "-"+string(letter))
			continue
		}
		if letter == 'o' || slices.Contains(trackerRevealingNames, values[0]) {
			i.options = append(i.options, values[0])
		}
		values = values[1:]
	}
}

func (i *invocation) hasOption(name string) bool { return slices.Contains(i.options, name) }

// checkArguments returns why the command line rules out tracking, or nil.
func (i *invocation) checkArguments() error {
	if err := checkOptions(i.options); err != nil || i.operandIndex > 0 {
		return err
	}
	if i.hasOption("-c") {
		return errors.New("-c has no script")
	}
	return errors.New("the shell reads its commands from standard input")
}

func checkOptions(options []string) error {
	for _, option := range options {
		if option != "" && !slices.Contains(supportedOptions, option) {
			return fmt.Errorf("the shell starts with %s", option)
		}
	}
	return nil
}

func checkEnvironment(env []string) error {
	for _, variable := range env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case name == "BASH_XTRACEFD", name == "FUNCNEST", name == "BASH_FUNC_builtin%%", name == "BASH_FUNC_exec%%",
			name == "PS4" && strings.ContainsAny(value, "([`"),
			name == "BASHOPTS" && strings.Contains(value, "extdebug"),
			name == "SHELLOPTS" && checkOptions(strings.Split(value, ":")) != nil:
			return fmt.Errorf("the environment sets %s", name)
		}
	}
	return nil
}
