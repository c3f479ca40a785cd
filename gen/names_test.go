package gen

import (
	"errors"
	"fmt"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

func TestGoNames(t *testing.T) {
	for _, test := range []struct{ name, exported, unexported string }{
		{"stderr-eof", "StderrEOF", "stderrEOF"},
		{"SYN-SENT", "SynSent", "synSent"},
		{"half_open", "HalfOpen", "halfOpen"},
		{"camelCase", "CamelCase", "camelCase"},
		{"ID", "ID", "id"},
		{"a--1_", "A1", "a1"},
		{"état", "État", "état"},
		{"启动", "X启动", "启动"},
		{"ϒ", "ϒ", "xϒ"}, // a capital with no small letter
	} {
		if exported, unexported := toExported(test.name), toUnexported(test.name); exported != test.exported || unexported != test.unexported {
			t.Errorf("%s gives %s and %s, expected %s and %s", test.name, exported, unexported, test.exported, test.unexported)
		}
	}
}

func TestConflictingNamesGetASuffix(t *testing.T) {
	for keys, expected := range map[string]string{
		"vars: {state: bool}":                           ") StateVar() bool",
		"params: {id: bool}":                            "func WithIDParam(id bool)",
		"enums: {machine: [a]}":                         "type MachineEnum int",
		"actions: {read-byte: }":                        "ReadByteAction(ctx context.Context)",
		"events: {e: {with: {type: bool, ctx: bool}}}":  "FireE(ctx context.Context, type_ bool, ctx2 bool)",
		"events: {failed: {with: {err: error}}}":        "FireFailed(ctx context.Context, err error)",
		"vars: {a: example.com/yaml.v3.Node}":           ") A() yaml.Node",
		"vars: {a: example.com/time.T, b: time.Month}":  ") A() time2.T",
		"vars: {a: net/url.URL}":                        "\t\"net/url\"\n",
		"vars: {a: app/util.T}":                         "\tutil \"app/util\"\n",
		"vars: {a: '*tinyStep'}":                        "type tinyStep2 struct",
		"vars: {a: '*machine'}":                         "machine2 \"" + machinePath,
		"vars: {a: '*Machine', b: 'func(State) Event'}": ") A() *Machine",
	} {
		if source := generateSource(t, parseSpec(t, minimalSpec+keys), Switch); !strings.Contains(source, expected) {
			t.Errorf("%s does not give %q", keys, expected)
		}
	}
}

func TestRejectedNames(t *testing.T) {
	machine := func(name string) string { return strings.Replace(minimalSpec, "tiny", name, 1) }
	for text, expected := range map[string]string{
		machine("go"):            "1:10: `go` cannot be the name of an importable Go package",
		machine("Ma-in"):         "1:10: `main` cannot be",
		machine("init"):          "1:10: `init` cannot be",
		machine("documentation"): "1:10: `documentation` cannot be",

		"machine: m\ninitial: a-b\nstates: {a-b: , a_b: }": "3:17: state `a_b` and state `a-b` on line 3 both become `StateAB` in Go",

		minimalSpec + "events: {go: , GO: }":                    "4:16: event `GO` and event `go` on line 4 both become `EventGo`",
		minimalSpec + "events: {x: }\ntimers: {X: 1s}":          "5:10: event `X` and event `x` on line 4 both become `EventX`",
		minimalSpec + "params: {wait: int}\ntimers: {wait: 1s}": "5:10: timer `wait` and param `wait` on line 4 both become `WithWait`",
		minimalSpec + "timers: {t: 1s, t-func: 1s}":             "4:17: timer `t-func` and timer `t` on line 4 both become `WithTFunc`",
		minimalSpec + "events: {x: }\nvars: {fire-x: int}":      "5:8: var `fire-x` and event `x` on line 4 both become `FireX`",
		minimalSpec + "vars: {err: int, err-var: int}":          "4:18: var `err-var` and var `err` on line 4 both become `ErrVar`",
		minimalSpec + "actions: {a-b: , aB: }":                  "4:18: action `aB` and action `a-b` on line 4 both become `AB`",
		minimalSpec + "enums: {state-only: [x]}":                "4:9: enum `state-only` and state `only` on line 3 both become `StateOnly`",
		minimalSpec + "enums: {e: [up, UP]}":                    "4:17: value `UP` and value `up` on line 4 both become `EUp`",
		minimalSpec + "enums: {e: [a]}\nvars: {e: [b]}":         "5:8: enum `e` and enum `e` on line 4 both become `E`",
		minimalSpec + "vars: {parent: Machine}":                 "4:8: a machine cannot hold a `Machine` by value",
		minimalSpec + "events: {e: {with: {m: '[2]Machine'}}}":  "4:21: a machine cannot hold a `Machine` by value",
	} {
		_, err := Source(parseSpec(t, text), Options{})
		if list, _ := errors.AsType[spec.ErrorList](err); len(list) != 1 || !strings.HasPrefix(err.Error(), "spec.yaml:"+expected) {
			t.Errorf("%s\ngot:  %v\nexpected: %s", text, err, expected)
		}
	}
}

// listConflictingWords returns Go's own words, every identifier that generated code
// uses for itself, and names in other scripts. No two are the same in Go.
func listConflictingWords(t *testing.T) []string {
	words := slices.Concat(types.Universe.Names(), vettedMethods, strings.Fields(
		"main init format scan seek unwrap lock value deadline on off null état 启动 запуск ǅ ß ϒ ıd x٣"))
	for keyword := token.BREAK; keyword <= token.VAR; keyword++ {
		words = append(words, keyword.String())
	}
	planned, err := PlanFiles(parseSpec(t, buildFullSpec("tiny")), t.TempDir(), Options{Tests: true})
	requireNoError(t, err)
	source := slices.Concat(planned[0].Source, planned[1].Source)
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.IDENT && spec.IsName(text) && !strings.Contains(strings.ToLower(text), "zz") {
			words = append(words, text)
		}
	}
	byTitle := map[string]string{}
	for _, word := range words {
		// A capital distinguishes a word such as `event` from the reserved word.
		byTitle[toTitle(word)] = toTitle(word)
	}
	return slices.Sorted(maps.Values(byTitle))
}

// buildFullSpec returns a spec that produces all the generator's own
// identifiers. Those that come from the spec have "zz" in them.
func buildFullSpec(machine string) string {
	return "machine: " + machine + `
params: {zzp: [zza, zzb]}
vars: {zzv: 0..1, zzs: string, zzi: int, zzf: bool}
timers: {zzt: 1s}
events: {zze: {arrives: zzone, with: {zzn: 0..1}}, zzplain: , zzignored: }
actions: {zzact: {with: {zzx: int, zzy: bool, zzw: [zza, zzb]}}}
initial: zzone
states:
  zzone:
    on: {zze: {if: zzf, do: zzv = 1}, zzplain: zzend, zzignored: ignore}
    after: {zzt: {do: "zzact(1, true, zzp)"}}
  zzend: {final: true}
`
}

// repeatForWords fills in the format once for each word.
func repeatForWords(words []string, format string) string {
	var text strings.Builder
	for _, word := range words {
		text.WriteString(strings.ReplaceAll(format, "$", word))
	}
	return text.String()
}

// buildConflictingSpecs returns specs that give every word each role in turn. They have
// more than 256 states and events too.
func buildConflictingSpecs(words []string) map[string]string {
	var numbered []string
	for i := range 257 {
		numbered = append(numbered, fmt.Sprint("n", i))
	}
	all := func(format string) string { return repeatForWords(words, format) }
	many := func(format string) string {
		return repeatForWords(slices.Concat(words, numbered)[:max(257, len(words))], format)
	}
	// A timer x has the option WithXFunc too.
	timers := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasSuffix(word, "Func") })
	const head = "machine: tiny\ninitial: zz\n"
	return map[string]string{
		"states":  head + "timers: {zzt: 1s}\nstates:\n  zz:\n" + many("  $: {after: {zzt: {if: $, to: zz}}}\n"),
		"events":  head + "states: {zz: }\nvars: {zzv: bool}\nevents:\n" + many("  $:\n") + "on:\n" + many("  $: {if: zzv, to: zz}\n"),
		"timers":  head + "timers:\n" + repeatForWords(timers, "  $: 1s\n") + "states:\n  zz:\n    after:\n" + repeatForWords(timers, "      $: zz\n"),
		"params":  head + "states: {zz: }\nparams:\n" + all("  $: time.Duration\n"),
		"vars":    head + "vars:\n" + all("  $: 0..1\n") + "states:\n  zz:\n    entry:\n" + all("      - $ = 1\n"),
		"actions": head + "actions:\n" + all("  $:\n") + "states:\n  zz:\n    entry:\n" + all("      - $\n"),
		"fields":  head + "states: {zz: }\nevents:\n  zze:\n    with:\n" + all("      $: 0..1\n"),
		"arguments": head + "actions:\n  zza:\n    with:\n" + all("      $: 0..1\n") +
			"states:\n  zz:\n    entry: zza(" + strings.Repeat("1, ", len(words)-1) + "1)\n",
		"enums":  head + "states: {zz: }\nenums:\n" + all("  $: [zz$]\n"),
		"values": head + "states: {zz: }\nvars:\n  zzv:\n" + all("    - $\n"),
	}
}

func TestSpecsWithConflictingNamesCompile(t *testing.T) {
	m, words := newModule(t), listConflictingWords(t)
	m.tests = true
	for name, text := range buildConflictingSpecs(words) {
		m.addMachine(name, parseSpec(t, text), nil)
	}

	// Each word names an imported package, a local type, and a function in a sibling file.
	var lower, unreserved []string
	for _, word := range words {
		// An import's name is in lower case, so it cannot conflict with a name of several words.
		if name := strings.ToLower(word); name == toUnexported(word) && !strings.ContainsFunc(name, func(r rune) bool { return r > 'z' }) {
			lower = append(lower, name)
			m.writeFiles(map[string]string{"lib/x/" + name + "/t.go": "package other\ntype T int\n"})
		}
		if name := toUnexported(word); !token.IsKeyword(name) && types.Universe.Lookup(name) == nil && name != "init" {
			unreserved = append(unreserved, name)
		}
	}
	lower = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(lower))), func(w string) bool { return w == "main" })
	with := func(fields string) *spec.Spec {
		return parseSpec(t, strings.Replace(buildFullSpec("tiny"), "zzplain: ,", "zzplain: {with: {"+fields+"}},", 1))
	}
	m.addMachine("imports", with(repeatForWords(lower, "zz$: "+scratchPath+"/lib/x/$.T, ")), nil)
	m.addMachine("locals", with(repeatForWords(unreserved, "zz-$: '*$', ")), map[string]string{"types.go": "package p\n" + repeatForWords(unreserved, "type $ int\n")})
	m.addMachine("packageScope", with(""), map[string]string{"funcs.go": "package p\n" + repeatForWords(append(unreserved, "new"), "func $() {}\n")})

	for i, name := range []string{"machine", "time", "new", "启动", "a_test", "x-linux"} {
		m.addMachine(fmt.Sprint("machine", i), parseSpec(t, buildFullSpec(name)), nil)
	}
	m.addMachine("testing", with("zza: testing.TB, zzb: '*"+machinetestPath+".Log', with: error, r: 0..1"), nil)
	m.addMachine("bare", parseSpec(t, minimalSpec), nil)
	m.addMachine("ended", parseSpec(t, "machine: m\ninitial: end\nstates: {end: {final: true}}"), nil)
	m.addMachine("docs", parseSpec(t, buildDocumentedSpec(strings.Join(edgeCaseDocs, "\n\n"))), nil)
	m.addMachine("conditions", parseSpec(t, readFile(t, "testdata/conditions.yaml")), nil)

	// A module path needs no dot, and a package need not be named for its directory.
	m.writeFiles(map[string]string{"app/go.mod": "module app\n", "app/util/t.go": "package helpers\ntype T int\n"})
	m.runGoCommand("mod", "edit", "-require", "app@v0.0.0", "-replace", "app=./app")
	for _, dir := range []string{"go-thing", "9lives", "v2", "yaml.v3", "UPPER", "_"} {
		m.writeFiles(map[string]string{"lib/" + dir + "/t.go": "package other\ntype T int\ntype Pair[A, B any] struct{}\n"})
	}
	m.addMachine("types", parseSpec(t, strings.ReplaceAll(readFile(t, "testdata/types.yaml"), "LIB", scratchPath+"/lib")),
		map[string]string{"types.go": "package p\ntype Local struct{}\ntype box[T any] []T\n"})

	m.runGoCommand("vet", "./...") // it reports every type error, without generating machine code
}
