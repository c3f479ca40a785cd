package segment

import (
	"slices"
	"strconv"
	"strings"
)

const (
	reasonListsFunctions = "lists the shell's functions, which would show the tracker's"
	reasonSetsOption     = "sets an option that would show the tracker or act on it"

	// minDescriptorLimit leaves descriptors for the tracker above 10, where Bash saves those that it redirects.
	minDescriptorLimit = 64
)

// findUnsupportedBuiltin returns the reason why a call rules out tracking, or "".
func findUnsupportedBuiltin(name string, args []string) string {
	switch name {
	case "set":
		return findUnsupportedSet(args)
	case "shopt":
		if slices.ContainsFunc(args, isUnsupportedOption) {
			return reasonSetsOption
		}
	case "declare", "typeset":
		if !slices.ContainsFunc(args, isOperand) {
			return reasonListsFunctions
		}
	case "compgen":
		if len(args) == 0 || !slices.Contains([]string{"-G", "-W", "-d", "-e", "-f", "-v"}, args[0]) || len(args) > 1 && !isOperand(args[1]) {
			return reasonListsFunctions
		}
	case "alias":
		if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "=") || isComputed(arg) }) {
			return "defines an alias, which changes how Bash reads the rest"
		}
	case "enable":
		return "changes the shell's builtins"
	case "ulimit":
		for i := 1; i < len(args); i++ {
			limit, _ := strconv.Atoi(args[i])
			if !isOperand(args[i-1]) && strings.Contains(args[i-1], "n") && limit < minDescriptorLimit && args[i] != "hard" && args[i] != "unlimited" {
				return "limits descriptors, which the tracker needs"
			}
		}
	}
	return ""
}

func isOperand(word string) bool { return strings.IndexAny(word, "-+") != 0 }

func isUnsupportedOption(name string) bool { return name == "verbose" || name == "history" }

func findUnsupportedSet(args []string) string {
	if len(args) == 0 {
		return reasonListsFunctions
	}
	for i, arg := range args {
		isOptionName := i > 0 && strings.HasSuffix(args[i-1], "o")
		switch {
		case arg == "--" || arg == "-" || !isOptionName && isOperand(arg) && !strings.HasPrefix(arg, computedPlaceholder):
			return ""
		case isComputed(arg):
			return "sets options that are computed"
		case isUnsupportedOption(arg) || strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "vrT"):
			return reasonSetsOption
		}
	}
	return ""
}
