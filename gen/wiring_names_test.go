package gen

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/spec"
)

// planWiring plans a system for a directory in which the packages a and b declare local types.
func planWiring(t *testing.T, archive string) ([]File, error) {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"a/types.go": "package a\ntype Local int\n", "b/types.go": "package b\ntype Local int\ntype local int\n"})
	return PlanSystemFiles(parseSystem(t, archive), dir, SystemOptions{ImportPath: "example.com/app"})
}

// buildArchiveFile returns a minimal spec with more keys, as the file name.yaml of a txtar archive.
func buildArchiveFile(name, machineName, keys string) string {
	return "-- " + name + ".yaml --\n" + strings.Replace(minimalSpec, "tiny", machineName, 1) + keys + "\n"
}

func TestRejectedWiringNames(t *testing.T) {
	const (
		pair       = "system: s\ninstances: {a: a.yaml, b: b.yaml}\n"
		linkedPair = pair + "links:\n  - {from: a.send, to: b.hooks}\n"
	)
	a, sender := buildArchiveFile("a", "a", ""), buildArchiveFile("a", "a", "actions: {send: }")
	for _, test := range []struct{ archive, position, message string }{
		{"system: s\ninstances:\n  a-b: a.yaml\n  a_b: a.yaml\n" + a, "s.yaml:4:3", "instance `a_b` and instance `a-b` on line 3 both become `AB`"},
		{"system: s\ninstances:\n  stop: a.yaml\n  stop-instance: a.yaml\n" + a, "s.yaml:4:3", "both become `StopInstance`"},
		{linkedPair + sender + buildArchiveFile("b", "b", "events: {hooks: }"), "s.yaml:4:", "event `b.hooks` and instance `b` on line 2 both become `BHooks`"},
		{
			"system: s\ninstances: {a: a.yaml, a-b: a.yaml}\nlinks:\n  - {from: a.send, to: a.b-c}\n  - {from: a.send, to: a-b.c}\n" +
				buildArchiveFile("a", "a", "actions: {send: }\nevents: {b-c: , c: }"),
			"s.yaml:5:", "event `a-b.c` and event `a.b-c` on line 4 both become `ABC`",
		},
		{pair + a + buildArchiveFile("b", "A", ""), "s.yaml:2:24", "different specs that both become the Go package `a`"},
		{pair + a + buildArchiveFile("b", "main", ""), "b.yaml:1:10", "`main` cannot be the directory and name of an importable Go package"},
		{pair + a + buildArchiveFile("b", "état", ""), "b.yaml:1:10", "`état` cannot be the directory"},
		{pair + a + buildArchiveFile("b", "b", "params: {p: '*local'}"), "b.yaml:4:10", "the type `local` is not exported"},
		{
			linkedPair + buildArchiveFile("a", "a", "actions: {send: {with: {v: Local}}}") + buildArchiveFile("b", "b", "events: {hooks: {with: {v: Local}}}"),
			"s.yaml:4:", "`v` has the type `Local`, which is a different type in each machine's package",
		},
	} {
		files, err := planWiring(t, test.archive)
		if _, ok := errors.AsType[spec.ErrorList](err); !ok || files != nil || !strings.HasPrefix(err.Error(), test.position) || !strings.Contains(err.Error(), test.message) {
			t.Errorf("%s\ngot:      %v\nexpected: %s: %s", test.archive, err, test.position, test.message)
		}
	}
}

// TestSystemsWithConflictingNamesCompile gives the wiring's own identifiers to each kind of name in a system.
func TestSystemsWithConflictingNamesCompile(t *testing.T) {
	words := strings.Fields("s h ctx port hooks options link-options member message receiver events config system runtime from to " +
		"new append string nil type wiring machine context start stop wait done err deliver observers remote send s-definition")
	values := "{with: {" + repeatForWords(words, "$: [low, high], ") + "}}"
	packageNames := strings.Fields("h port wiring machine context append string")
	archives := map[string]string{
		"instances": "system: s\ninstances:\n" + repeatForWords(words, "  $: {spec: a.yaml, count: 2}\n") +
			"links:\n" + repeatForWords(words, "  - {from: $.emit, to: $.take}\n") + buildArchiveFile("a", "a", "actions: {emit: , log: }\nevents: {take: }"),
		"values": "system: s\ninstances: {a: a.yaml}\nlinks:\n  - {from: a.emit, to: a.take}\n" +
			buildArchiveFile("a", "a", fmt.Sprintf("actions: {emit: %s, log: %[1]s}\nevents: {take: %[1]s}", values)),
		"actions": "system: s\ninstances: {a: a.yaml}\nlinks:\n" + repeatForWords(words, "  - {from: a.$, to: a.take}\n") +
			buildArchiveFile("a", "a", "events: {take: }\nactions: {a-host-hooks: , "+repeatForWords(words, "$: , ")+"}"),
		"packages": "system: s\ninstances:\n" + repeatForWords(packageNames, "  $: $.yaml\n") + "links:\n" + repeatForWords(packageNames, "  - {from: $.emit, to: $.take}\n") +
			repeatForWords(packageNames, buildArchiveFile("$", "$", "actions: {emit: {with: {$: [low, high]}}, log: }\nevents: {take: {with: {$: [high, low]}}}")),
	}
	m := newModule(t)
	for name, archive := range archives {
		files, err := PlanSystemFiles(parseSystem(t, archive), filepath.Join(m.dir, name), SystemOptions{Engine: Switch})
		requireNoError(t, err)
		requireNoError(t, WriteFiles(files))
	}
	m.runGoCommand("vet", "./...")
}

func TestSystemDocsStayComments(t *testing.T) {
	generateWiring := func(doc string) string {
		quoted, _ := jsontext.AppendQuote(nil, doc) // invalid UTF-8 becomes U+FFFD
		files, err := planWiring(t, strings.ReplaceAll("system: s\ndoc: DOC\ninstances: {a: {spec: a.yaml, doc: DOC}}\nlinks: [{from: a.emit, to: a.take, doc: DOC}]\n"+
			buildArchiveFile("a", "a", `doc: DOC
events: {take: {doc: DOC, with: {n: {type: int, doc: DOC}}}}
actions: {emit: {doc: DOC, with: {n: {type: int, doc: DOC}}}, log: {doc: DOC}}
guards: {is-ok: {doc: DOC}}
tasks: {load: {doc: DOC}}`), "DOC", yamlEscapes.Replace(string(quoted))))
		requireNoError(t, err)
		return string(files[0].Source)
	}
	plain := generateWiring("Plain.")
	if count := strings.Count(plain, "// Plain."); count != 7 {
		t.Errorf("the wiring has %d docs, expected those of the system, the instance, the event, its field and 3 hooks:\n%s", count, plain)
	}
	expected, _ := scanSource(t, plain)
	for _, doc := range edgeCaseDocs {
		assertOnlyCommentsDiffer(t, expected, generateWiring(doc))
	}
}
