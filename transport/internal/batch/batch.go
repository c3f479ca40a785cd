// Package batch quotes arguments for Windows batch files, such as npm's .cmd shims.
// cmd.exe parses their command line, by rules other than those that os/exec assumes.
package batch

import (
	"fmt"
	"strings"
	"unicode"
)

// FormatCommandLine returns the command line with which cmd.exe runs script. A
// program to which script passes %* gets args unchanged.
func FormatCommandLine(script string, args []string) (string, error) {
	words := []string{quoteArgument(script)}
	for index, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", fmt.Errorf("argument %d of %s contains a line break, at which cmd.exe would truncate it", index+1, script)
		}
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = quoteArgument(arg)
		}
		words = append(words, arg)
	}
	// The switches skip AutoRun, enable the extension that escapedPercent uses,
	// disable the expansion of !NAME!, and remove only the outer quotes.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`#$*+-./:?@\_`, r)
}

// escapedPercent is a percent sign, followed by an empty substring of %cd%. That
// keeps cmd.exe from pairing it with a later one, for which there is no escape character.
const escapedPercent = "%%cd:~,%"

// quoteArgument doubles each quote, so that cmd.exe never sees text outside quotes.
func quoteArgument(arg string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	backslashCount := 0
	for _, b := range []byte(arg) {
		switch b {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, backslashCount) + `""`)
		case '%':
			quoted.WriteString(escapedPercent)
		default:
			quoted.WriteByte(b)
		}
		if backslashCount++; b != '\\' {
			backslashCount = 0
		}
	}
	return quoted.String() + strings.Repeat(`\`, backslashCount) + `"`
}
