//go:build unix

package bashtool

import (
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/ordain-go/ordain/internal/descendants"
)

// scriptLeadsGroup gives the script its own process group, so that `kill -- -$$` works.
// On other systems transport tracks only the wrapper's group, so the script must stay in it.
const scriptLeadsGroup = runtime.GOOS == "linux"

// The wrapper runs the script in a second Bash, and prints its status. $1 is BASH_ENV.
const (
	// wrapperPrologue waits for a line, so that no descendant starts before transport has marked the wrapper.
	wrapperPrologue = `builtin read _ || builtin exit
builtin unset ` + descendants.EnvironmentVariable + `
builtin set -- "$-" "$@"
`
	// execScript must not run in parentheses, where exec would leave SHLVL raised.
	// A process's stdio belongs to transport, so the script's output is descriptor 3.
	execScript = `[[ $2 ]] && BASH_ENV=$2; exec -a bash "$0" "${@:3}" </dev/null >&3 2>&3 3>&-`

	// trappedSignals must not end the wrapper while the script runs.
	trappedSignals = "HUP INT QUIT TERM USR1 USR2 ALRM"

	// runInNewGroup prints the ID of the script's group, and starts the script after a second line.
	runInNewGroup = `builtin set -m
{ builtin read _ || builtin exit; [[ $1 == *m* ]] || builtin set +m; ` + execScript + `; } &
builtin set +m
builtin trap '' ` + trappedSignals + `
builtin echo "$!"
builtin wait "$!" && builtin :
`
	// runInSameGroup uses a command substitution. That clears errexit, which an exported SHELLOPTS must pass on.
	runInSameGroup = `builtin trap : ` + trappedSignals + `
_=$([[ $1 == *e* ]] && builtin set -e; ` + execScript + `) && builtin :
`
	// wrapperEpilogue replaces the wrapper's command line, which has the script and would match a `pkill -f`.
	// That process outlasts the EOF of a shutdown, so that SIGTERM precedes SIGKILL.
	wrapperEpilogue = `builtin set -- "$?"
builtin trap : ` + trappedSignals + `
exec 3>&-
builtin echo "$1"
exec -c -a ordain-job "$0" --norc -c 'read _; exec sleep 3'`
)

// wrapCommand returns the command that runs bash under the wrapper. That is Bash
// too, since dash drops variables with names like a.b, and exported functions.
func wrapCommand(bash *exec.Cmd) *exec.Cmd {
	environment, startupFile := bash.Environ(), ""
	for i, variable := range environment {
		if value, found := strings.CutPrefix(variable, "BASH_ENV="); found {
			environment[i], startupFile = "BASH_ENV=", value // only the second shell must read it
		}
	}
	wrapperScript := wrapperPrologue + runInSameGroup + wrapperEpilogue
	if scriptLeadsGroup {
		wrapperScript = wrapperPrologue + runInNewGroup + wrapperEpilogue
	}
	cmd := exec.Command(bash.Path, append([]string{"--norc", "-c", wrapperScript, bash.Path, startupFile}, bash.Args[1:]...)...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles = bash.Dir, environment, []*os.File{bash.Stdout.(*os.File)}
	return cmd
}
