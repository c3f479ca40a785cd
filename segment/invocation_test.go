package segment

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseInvocationFindsTheScriptAndUnsupportedOptions(t *testing.T) {
	for line, expected := range map[string]string{
		"bash -c S name -v":           "S <nil>",
		"bash -lc S":                  "S <nil>",
		"bash -c -e -- -S":            "-S <nil>",
		"bash -euo pipefail -c S":     "S <nil>",
		"bash -coO errexit extglob S": "S <nil>",
		"bash --norc +e -c - S":       "S <nil>",
		"bash -vc S":                  "S the shell starts with -v",
		"bash -o verbose -c S":        "S the shell starts with verbose",
		"bash -O extdebug -c S":       "S the shell starts with extdebug",
		"bash --rcfile -c -c S":       "S the shell starts with --rcfile",
		"bash":                        "bash the shell reads its commands from standard input",
		"bash -s S":                   "bash the shell starts with -s",
		"bash -c":                     "bash -c has no script",
		"bash -co":                    "bash the shell starts with -o",
		"bash -e file -c S":           "file <nil>",
	} {
		args := strings.Fields(line)
		parsed := parseInvocation(args)
		if actual := fmt.Sprint(args[parsed.operandIndex], " ", parsed.checkArguments()); actual != expected {
			t.Errorf("%s: got %q, expected %q", line, actual, expected)
		}
	}
}

func TestCheckEnvironment(t *testing.T) {
	for variable, expected := range map[string]bool{
		"PS4=+ $LINENO": false, "PS4=$(date)": true, "PS4=$[n++]": true, "SHELLOPTS=errexit:xtrace": false, "SHELLOPTS=errexit:verbose": true,
		"BASHOPTS=extglob": false, "BASHOPTS=extdebug": true, "BASH_XTRACEFD=1": true, "FUNCNEST=1": true, "BASH_FUNC_exec%%=() { :; }": true,
	} {
		if err := checkEnvironment([]string{"A=b", variable}); (err != nil) != expected {
			t.Errorf("%s: got %v", variable, err)
		}
	}
}
