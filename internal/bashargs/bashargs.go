// Package bashargs divides Bash's command line into options and operands.
package bashargs

import "strings"

// CutOption returns the option at the start of args together with its values, such as
// {"-eo", "pipefail"}, and the remaining arguments. The option is empty if args
// starts with an operand, or with the "-" or "--" that ends the options.
func CutOption(args []string) (option, rest []string) {
	if len(args) == 0 || IsTerminator(args[0]) || strings.IndexAny(args[0], "-+") != 0 {
		return nil, args
	}
	length := 1
	if args[0] == "--rcfile" || args[0] == "--init-file" {
		length++
	} else if !strings.HasPrefix(args[0], "--") {
		length += strings.Count(args[0], "o") + strings.Count(args[0], "O")
	}
	length = min(length, len(args))
	return args[:length], args[length:]
}

// IsTerminator reports whether arg ends the options.
func IsTerminator(arg string) bool { return arg == "-" || arg == "--" }
