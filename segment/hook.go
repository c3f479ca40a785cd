package segment

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Guard is the environment variable that a hooked shell sets once it has decided
// whether to track its script. Shells that the script starts are never tracked.
const Guard = "ORDAIN_EXEC_TRACK"

// A HookConfig says how shells that another program starts are tracked.
type HookConfig struct {
	// Helper is a command that passes its further arguments to [Helper], such as
	// {"/usr/bin/ordain", "hook"}. [Listen] looks it up in PATH; [Hook] needs a full path.
	Helper []string
	// Wrappers are Bash patterns for the host's own scripts, which run untracked
	// and leave the shells that they start to be tracked.
	Wrappers []string
	// BashEnv is the user's own BASH_ENV, which still runs. For [Listen] it defaults to this program's.
	BashEnv string
	// SingleCommands has a script that is a single command reported as one segment.
	// By default it is not reported, which saves starting the helper.
	SingleCommands bool
}

// These are the helper's first argument, without and with [HookConfig.SingleCommands].
const (
	reportMode               = "report"
	reportSingleCommandsMode = "report-single-commands"
)

//go:embed hook.bash
var hookSource string

// Hook returns Bash source, to be loaded through BASH_ENV, that has a -c script
// reported to the router at endpoint, a Unix socket. Most hosts should use [Listen].
//
// It decides before any of the script runs. A script with no list operator or line break
// does not start the helper, unless it mentions PIPESTATUS or config.SingleCommands is set.
// It needs Linux and Bash 5; elsewhere every script runs untracked.
func Hook(endpoint string, config HookConfig) string { return formatHook(endpoint, config, false) }

// formatHook takes whether [Router.Env] raises SHLVL, which the hook then restores.
func formatHook(endpoint string, config HookConfig, raisesShellLevel bool) string {
	mode := reportMode
	if config.SingleCommands {
		mode = reportSingleCommandsMode
	}
	return strings.NewReplacer(
		"{{mode}}", mode,
		"{{singleCommands}}", strconv.FormatBool(config.SingleCommands),
		"{{raisesShellLevel}}", strconv.FormatBool(raisesShellLevel),
		"{{guard}}", Guard,
		"{{tracker}}", markFunction,
		"{{endpoint}}", quoteWords(endpoint),
		"{{helper}}", quoteWords(config.Helper...),
		"{{wrappers}}", quoteWords(config.Wrappers...),
		"{{bashEnv}}", quoteWords(config.BashEnv),
		"{{bashEnvWord}}", quoteWords(convertBashEnvToWord(config.BashEnv)),
	).Replace(hookSource)
}

// convertBashEnvToWord returns a word that expands as Bash expands BASH_ENV: as if in
// double quotes, except that a quote does not end them.
func convertBashEnvToWord(name string) string {
	document, err := syntax.NewParser().Document(strings.NewReader(name))
	if err != nil || document == nil {
		return quoteWords(name)
	}
	escapeOrQuote := regexp.MustCompile(`(?s)\\.?|"`)
	var word strings.Builder
	for _, part := range document.Parts {
		text := name[part.Pos().Offset():part.End().Offset()]
		if _, isLiteral := part.(*syntax.Lit); isLiteral {
			text = escapeOrQuote.ReplaceAllStringFunc(text, func(match string) string {
				if len(match) == 1 {
					return `\` + match
				}
				return match
			})
		}
		word.WriteString(text)
	}
	return `"` + word.String() + `"`
}
