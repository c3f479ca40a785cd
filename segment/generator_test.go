//go:build unix

package segment_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// grammar generates scripts that touch only their working directory and signal only themselves. Their
// output does not depend on timing. None sets IFS, which could split a pid into other
// processes' pids. «name» stands for one of that name's choices.
var grammar = map[string][]string{
	"script": {"«list»«end»", "«list»«sep»«list»«end»", "«setup»«sep»«list»«sep»«list»«end»", "«setup»«sep»«list»«sep»«probe»«sep»«last»«end»", "«list»«sep»«last»«end»"},
	"end":    {"", "", "\n", ";", " # end", "\n\n", "\n# end\n", " "},
	"sep":    {"; ", "; ", "\n", "\n", " && ", " || ", " &&\n", " || # why\n\n", "; \\\n", " \\\n && ", " # note\n", ";\n"},
	"list":   {"«command»", "«command»«sep»«probe»", "«command»«sep»«command»", "«heredoc»«probe»", "«job»«sep»«probe»"},
	"command": {
		"«simple»", "«simple»", "«probe»", "«setup»", "«fault»", "«pipeline»", "! «simple»", "! «pipeline»", "( «list» )", "{ «list»; }", "{ «list»\n} >>log", "«compound»",
	},
	"simple": {
		"true", "false", "echo é", "echo err >&2", "(exit 3)", "sh -c 'exit 4'", "x=1", "x=$(echo a; exit 5)", "[[ a == b ]]", "((n++))", ": last word",
		"read -r x", "echo a \\\n b", "echo 'a;\nb'", "f", "echo b >>log", "echo c >&3", ">>log", "cat <<<$x", "echo `echo \\`echo q\\``", "eval 'false; echo $?'",
	},
	"pipeline": {"false | true", "(exit 3) | (exit 4)", "echo a | cat", "true |\n false", "for i in 1 2; do echo $i >>log; done | cat"},
	"compound": {
		"if «simple»; then «list»; fi", "for i in 1 2; do «command»; done", "case $? in 1) «probe»;; esac", "for i in; do :; done", "f() { «list2»; }", "function f {\n«probe»\n}",
		"while read -r x; do echo $x; done <<<w", "{ time «simple»; } 2>/dev/null",
	},
	"list2": {"«probe»; return 6", "«pipeline»; «probe»", "local x=2; nosuch"},
	"probe": {"echo $?", "echo $? \"$_\"", "echo $? ${PIPESTATUS[@]}", "echo $LINENO", "echo $- $# $x $n", "echo \"$BASH_COMMAND\"", "printenv SHLVL", "echo ${!:+job} $BASH_SUBSHELL"},
	"heredoc": {
		"cat <<E\n$? $LINENO\nE\n", "cat <<'E'«inline»«probe»\n$x\nE\n", "cat <<A«inline»cat <<-B\na\nA\n\tb\n\tB\n", "cat <<E | cat\nE\n", "x=$(cat <<E\n)\nE\n); ",
		"cat «operator»«line end»\n«body»", "cat «operator» >>doc«line end»\n«body»", "«simple»«inline»cat «operator»«line end»\n«body»", "«enclosed»\n",
	},
	"operator": {"<<E", "<<E", "<<E", "<<'E'", "<<-E", `<<"E"`, `<<\E`, "<< E", "<<-'E'", "0<<E", "<<E''", "<<$'E'"},
	"line end": {"", "", " # note", " | cat", ";", " &&", "«inline»«simple»", "«inline»«probe»", "«inline»«operand»", "«inline»«operand»«inline»«probe»"},
	// Each of these has its own lexer state, or a line break, while a here-document is pending.
	"operand": {
		"[[ -n a ]]", "let x=1", "((1))", "(:)", "x=(a b)", "declare x=1", ": $((1))", ": $(:)", ": `:`", ": ${x-a}", "case a in a) ;; esac", "for ((;0;)); do :; done", "{ :; }",
		": 'a\nb'", ": \"a\nb\"", ": $(:\n:)", ": \\\n a", ": a\\\\", "((1 +\n1))", "f() { :; }", ": <(:)", "[[ a =~ (a) ]]",
	},
	"body": {"a\nE\n", "E\n", "«body line»\nE\n", "«body line»\n«body line»\nE\n", "«body line»\necho data\nE\n", "«body line»\necho data\n\tE\nE\n"},
	"body line": {
		"echo text", "", "$x", "${x}E", "$(:)E", "`:`E", "$((1))E", "\\$E", "E ", " E", "\tE", "EE", "E)", "a\\", "a\\\\", "a\\\\\\", "\\\nE", "E\\\n", "\t\\\n\tE", "'", "\"", "# a", "$(echo a\n)", "$(\nE\n)", "${x-\nE\n}", "é",
	},
	"enclosed": {
		"{ cat «operator»«line end»\n«body»}", "( cat «operator»«line end»\n«body»)", "echo \"$(cat «operator»«line end»\n«body»)\"", "echo `cat «operator»\n«body»`", "cat <(cat «operator»\n«body»)",
		"if cat «operator»; then\n«body»:; fi", "while read -r x; do echo \"$x\"; done «operator»«line end»\n«body»:", "f() { cat; } «operator»\n«body»f", "case a in a) cat «operator»;;\n«body»esac",
		"(cat «operator»)«line end»\n«body»:", "cat «operator»; (:\n«body»:)", "cat «operator»; [[ a &&\n«body»b ]]", "cat «operator»; x=(a\n«body»b)", "cat <<A\n$(cat «operator»\n«body»)\nA",
	},
	// These are only parsed, never run.
	"ambiguous": {"«fragment»«sep»a", "«fragment»«sep»«fragment»", "«heredoc»«fragment»", "«heredoc»«heredoc»a", "«fragment»«sep»«heredoc»a", "«heredoc»a\nE\nb"},
	"fragment":  {"a", "a «token»", "a «token»«token»", "«token»«token»«sep»«token»", "a «open»«token»«sep»«token»«close»", "«open»«token»«sep»«token»«close»", "let «token»«token»«token»", "«enclosed»"},
	"open":      {"`", "$(", "$((", "((", "${x-", "\"${x-", "\"${x#", "\"`", "$[", "x[", "x=(", "[[ a =~ ", "[[ a == @(", "$'", "<(", "\"$("},
	"close":     {"`", ")", "))", ") )", "}", "}\"", "`\"", "]", "]=a", " ]]", ") ]]", "'", ")\""},
	"token":     {"a", "1", "x=", " ", "#", "'", "\"", "\\", "\\\\", "$", "<<E", "<<", "&", "|", ";", "\n", "\nE\n", "«open»", "«close»", "«open»a«close»", "'«close»'", "\\«close»"},
	"inline":    {"; ", " && ", " || "},
	// The colon ends any chain before a job, which would otherwise join it in the background.
	"job": {":; true & wait", ":; (exit 7) & wait \"$!\"; : $?", ":; cat >>job & wait", ":; : &\nwait", "{ cat >>job & wait; }", ":; true && : & echo $? ${PIPESTATUS[@]}; wait"},
	"setup": {
		"set -e", "set -u", "set -o pipefail", "set +e", "set -a", "set -C", "set -E", "set -o posix", "set -- a b", "«trace»", "TIMEFORMAT=t",
		"trap 'echo exit $?' EXIT", "trap 'echo err $? $LINENO' ERR", "trap 'echo $BASH_COMMAND' EXIT", "trap 'echo usr1 $? >&2' USR1", "trap - EXIT", "trap 'echo ${PIPESTATUS[@]}' EXIT",
		"exec 3>>three", "exec 3>&-", "exec 2>&1", "exec >>out", "exec 2>>err", "exec </dev/null", "exec 2>&-", "shopt -s lastpipe",
	},
	// The commands of a pipeline race to print their traces, so tracing covers only what is here.
	"trace": {"set -x«sep»«probe»«sep»«probe»; set +x"},
	"fault": {"nosuch", "echo $((1/0))", "echo ${nope?}", "echo $nope", "echo ${a b}", "cat <missing", "{ :; } <missing", "readonly x; x=2", "return", "break", "shift 9", "eval 'if'", "«last»"},
	"last": {
		"exit", "exit 9", `kill -TERM "$$"`, `kill -USR1 "$$"`, `sh -c 'kill -TERM "$$"'`, `sh -c 'kill -TERM "$$"' ${PIPESTATUS[0]}`, "printenv SHLVL", "exec echo replaced", "fi", "echo (", ":; : & printenv SHLVL",
	},
}

var grammarName = regexp.MustCompile(`«[\w ]+»`)

func expandGrammar(t *rapid.T, text string, depth int) string {
	return grammarName.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[strings.Trim(name, "«»")]
		if depth == 0 {
			choices = choices[:1] // the first choices terminate
		}
		// rapid favours small numbers, and the remainder evens that out.
		return expandGrammar(t, choices[rapid.Uint32().Draw(t, name)%uint32(len(choices))], max(depth-1, 0))
	})
}

func TestGeneratedScriptsBehaveAsUnderBash(t *testing.T) {
	forEachRunner(t, func(t *testing.T, r runner) {
		total, tracked := 0, 0
		rapid.Check(t, func(t *rapid.T) {
			c := scriptCase{Script: expandGrammar(t, "«script»", 6), SamePipe: rapid.Bool().Draw(t, "same pipe")}
			if total++; r.compareWithBash(t, c) != nil {
				tracked++
			}
		})
		if t.Logf("%d scripts, %d tracked", total, tracked); tracked < total/2 {
			t.Error("fewer than half of the scripts were tracked")
		}
	})
}

func TestEachSegmentIsReportedWithItsOwnStatusAndOutput(t *testing.T) {
	shapes := []string{"(echo %s; exit %d)", "sh -c 'echo %s; exit %d'", "true | (echo %s; exit %d)", "{ : $PIPESTATUS; echo %s; (exit %d); }"}
	forEachRunner(t, func(t *testing.T, r runner) {
		rapid.Check(t, func(t *rapid.T) {
			var script, separator string
			var expected, actual []string
			last := 0
			for i := range rapid.IntRange(2, 7).Draw(t, "segments") {
				status := rapid.SampledFrom([]int{0, 0, 1, 200}).Draw(t, "status")
				source := fmt.Sprintf(rapid.SampledFrom(shapes).Draw(t, "shape"), fmt.Sprint("out", i), status)
				if strings.Contains(separator, "&&") && last != 0 || strings.Contains(separator, "||") && last == 0 {
					expected = append(expected, source+" skipped")
				} else {
					expected, last = append(expected, fmt.Sprintf("%s %d out%d\n", source, status, i)), status
				}
				script += separator + source
				separator = rapid.SampledFrom(grammar["sep"]).Draw(t, "separator")
			}
			report := r.compareWithBash(t, scriptCase{Script: script})
			if report == nil {
				t.Skip("the router replied after the timeout")
			}
			for _, result := range report.Results {
				if result.Began {
					actual = append(actual, fmt.Sprintf("%s %d %s", result.Source, *result.Code, result.Output))
				} else {
					actual = append(actual, result.Source+" skipped")
				}
			}
			if diff := cmp.Diff(expected, actual); diff != "" {
				t.Errorf("%q (-expected +actual):\n%s", script, diff)
			}
		})
	})
}
