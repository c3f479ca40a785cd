package segment_test

import (
	"strings"
	"testing"

	"github.com/ordain-go/ordain/segment"
)

func TestExplainReturnsTheReason(t *testing.T) {
	for reason, scripts := range map[string][]string{
		"no command":     {"", "# a"},
		"single command": {"a | b", "a && b &", "{ a; b; }"},
		"does not parse": {"a; if"},
		"has a here-document": {
			"a; cat <<E\nb", "cat <<E && [[ a ]]\nb\nE\nc", "cat <<E && let x=1\nb\nE\nc", "cat <<E\n${x}E\nb\nE\nc", "cat <<EF\nE\\\nF\nb\nEF\nc",
			"cat <<E; (a\nb\nE\n)\nE", "x=$(cat <<E)\nb\nE\nc", "x=$(cat <<E\nE); b\nE\n); c", "cat <<$'\\x45'\nE\nb\n\\x45\nc", "cat <<E\n$(\nE\nb)\nE\nc",
			"a; eval 'cat <<E\n${x}E\nE'",
		},
		"has a word":           {"a `b '`'`; c", "a; [[ a == @(\"b) ]]", "a ${x-<(}; b", "a & b+=", "[[ a =~ #b ]]; c"},
		"carriage return":      {"a\r\nb", "a; b\x00"},
		"ends in a backslash":  {`a; b \`, "a # \\\nb && c", "a; b \\\n # c \\\n d"},
		"syntax error":         {"a; in", "a; f() b", "a; let (b)"},
		"mentions PS4":         {"PS4=x; a", "cat >f <<'E'\nPS4=x\nE\n. ./f", "cat <<E; a\n${PS4=x}\nE"},
		"line 2 sets an":       {"a\nset -ev", "a\nset -o verbose", "a\ncommand -p s'et' -T", "a\neval 'if a; then set -v; fi'", "a\ntrap 'set -v' ERR", "a\nshopt -so history"},
		"computed":             {"set $x; a", "set -o \"$x\"; a"},
		"lists the shell's":    {"set; a", "declare -F; a", "builtin typeset -f; a", "compgen -c; a"},
		"trap that":            {"trap a debug; a", "trap -- a RETURN; a", "s=DEBUG; trap a $s", "trap a SIGCHLD; : $PIPESTATUS"},
		"extended glob":        {"a; b @(c)", "shopt -s extglob; b @(c)", "shopt -s extglob\nshopt -u extglob\nb @(c)"},
		"redefines":            {"builtin() { a; }; b", "function exec { a; }; b"},
		"alias":                {"alias a=b; a"},
		"builtins":             {"enable -n read; a"},
		"descriptors":          {"ulimit -n 5; a", "ulimit -S -n $x; a"},
		"background job after": {"while a; do b; done <f; c & d", "f() { c & }; { a; } <f; f"},
		"refers to jobs":       {"a & b $PIPESTATUS; wait %1"},
		"replace the shell":    {"a | b; c $PIPESTATUS"},
		"cannot be checked":    {"a; eval 'if'", "a; eval eval eval eval eval eval b"},
	} {
		for _, script := range scripts {
			if _, err := segment.Explain(script); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%q: got %v, expected %q", script, err, reason)
			}
		}
	}
}

func TestSupportedConstructsAreTracked(t *testing.T) {
	for _, script := range []string{
		"set -- $x -v; a", "set a$x; a", "set +v; a", `trap a "$signal"; b`, "trap 'echo DEBUG' EXIT; a", "echo set -v; a", `eval "$(a)"; b`,
		"cat >f <<'E'\nPS4=x\nE\nbash f", "ulimit -n 4096; a", "ulimit -n; a", "compgen -G '*.c'; a", `declare "$k=$v"; a`, "alias; a",
		"shopt -s extglob # on\nrm !(a)", "[[ a == @(a|b) ]]; a", "a & while b; do c & done <f; wait", "a | b; echo $PIPESTATUS & wait",
		"cat <<E && [[ a ]] && b\nc\nE", "cat <<E; a 'b\nc' $(d\ne) \\\nf\nE", "cat <<E\na\\\nE\nE\nb", "cat <<'E'\na\\\nE\nb", "cat <<''\na\n\nb",
		"x=$(cat <<E\nEnd (a\nE\n); b", "x=`cat <<E\na\nE\n`; b", "let 'x=1<<2' y++; a",
	} {
		if _, err := segment.Explain(script); err != nil {
			t.Errorf("%q: %v", script, err)
		}
	}
}
