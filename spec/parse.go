package spec

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const unexpectedSystemMessage = "this file is a system, but the spec of one machine is needed here"

// A documentKind is what a caller expects a file to describe.
type documentKind uint8

const (
	eitherDocument documentKind = iota
	machineDocument
	systemDocument
)

func parseDocument(file string, data []byte, expected documentKind, loadSpec func(path string) (*Spec, error), versions versionCache) (*Spec, *System, error) {
	p := &parser{
		Spec: &Spec{
			source: newSource(file, ""), events: map[string]*Event{}, states: map[string]*State{}, guardCalls: map[string]int{},
			conditions: map[string]symbol{}, observables: map[string]symbol{},
		},
		versions:      versions,
		formerNames:   map[formerName]Pos{},
		enums:         map[string]*Enum{},
		enumsByValues: map[string]*Enum{},
	}
	system := p.parseFile(data, expected, loadSpec)
	if err := p.errors.Err(); err != nil {
		return nil, nil, err
	} else if system != nil {
		return nil, system, nil
	}
	return p.Spec, nil, nil
}

// A parser builds a Spec. It continues after an error, to report the others.
type parser struct {
	*Spec
	errors ErrorList

	enums         map[string]*Enum // by name
	enumsByValues map[string]*Enum // by their values
	formerNames   map[formerName]Pos
	versions      versionCache
	// pending has the parts that refer to names, to read once all are declared.
	pending []func()
}

// bailout is the panic that ends parsing at a limit.
type bailout struct{}

// A recordedError is an Error that is already recorded, and can still be given a hint.
type recordedError Error

func (e *recordedError) SetHintf(format string, args ...any) { (*Error)(e).SetHintf(format, args...) }

func (p *parser) errorf(pos Pos, format string, args ...any) *recordedError {
	if len(p.errors) >= MaxErrors {
		p.fatalf(pos, "too many errors")
	}
	e := p.Errorf(pos, format, args...)
	p.errors = append(p.errors, e)
	return (*recordedError)(e)
}

func (p *parser) fatalf(pos Pos, format string, args ...any) {
	p.errors = append(p.errors, p.Errorf(pos, format, args...))
	panic(bailout{})
}

// recoverPanicOfType stops a panic of type T. It must be deferred.
func recoverPanicOfType[T any]() {
	if value := recover(); value != nil {
		if _, ok := value.(T); !ok {
			panic(value)
		}
	}
}

// parseFile fills p.Spec, or else returns a system.
func (p *parser) parseFile(data []byte, expected documentKind, loadSpec func(path string) (*Spec, error)) *System {
	defer recoverPanicOfType[bailout]()
	if len(data) > MaxFileSize {
		p.fatalf(p.source.newPos(1, 1), "the file is larger than %d MiB", MaxFileSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		p.fatalf(p.source.newPos(1, 1), "%v", err)
	}
	p.source = newSource(p.source.file, string(text))
	root := p.readYAML(text)
	if root == nil || !p.expectKind(root, mapNode, "a spec") {
		return nil
	}
	hasKey := func(key string) bool {
		return slices.ContainsFunc(root.entries, func(e entry) bool { return e.key.text == key })
	}
	switch isSystem := hasKey("system") && !hasKey("machine"); {
	case isSystem && expected == machineDocument:
		p.errorf(root.pos, unexpectedSystemMessage)
	case isSystem:
		return p.readSystem(root, loadSpec)
	case expected == systemDocument || hasKey("instances") && !hasKey("machine"):
		p.errorf(root.pos, "the system has no `system` key").SetHintf("name it, as in `system: commit`")
	default:
		p.readMachine(root)
	}
	return nil
}

func (p *parser) readMachine(root *node) {
	top := p.readKeys(root, "a spec",
		"machine", "doc", "upgrades-from", "enums", "params", "vars", "timers", "events", "actions", "guards", "tasks", "initial", "states", "on", "properties")
	p.readMachineName(root, top["machine"])
	p.Doc = p.readDoc(top["doc"])
	p.readUpgradesFrom(top["upgrades-from"])
	p.declareEnums(top["enums"])
	p.Params = p.declareValues(top["params"], Param, "")
	p.Vars = p.declareValues(top["vars"], Var, "")
	p.declareEvents(top["events"])
	p.declareTasks(top["tasks"])
	p.declareTimers(top["timers"])
	p.declareActions(top["actions"])
	p.declareGuards(top["guards"])
	p.declareRoot(root, top)
	for _, read := range p.pending {
		read()
	}
	p.readProperties(top["properties"])
	if len(p.errors) == 0 && !p.lowerProgram() {
		p.fatalf(p.Pos, "%v", errProgramTooLarge)
	}
}

func (p *parser) readMachineName(root, n *node) {
	p.Pos = root.pos
	if n == nil {
		p.errorf(root.pos, "the spec has no `machine` key").SetHintf("name it, as in `machine: worker`")
	} else if p.expectKind(n, scalarNode, "the machine's name") && p.checkWellFormed(n, "machine") {
		p.Name, p.Pos = n.text, n.pos
	}
}

var nodeKindText = [...]string{scalarNode: "text", listNode: "a list", mapNode: "a mapping"}

// expectKind reports whether n has the given kind, and reports an error if not.
func (p *parser) expectKind(n *node, kind nodeKind, what string) bool {
	if n.kind != kind && n.kind != invalidNode {
		e := p.errorf(n.pos, "%s must be %s, not %s", what, nodeKindText[kind], nodeKindText[n.kind])
		if kind == scalarNode && !n.flow {
			e.SetHintf("put quotes around text that has `: ` in it")
		}
	}
	return n.kind == kind
}

// listEntries returns the entries of a mapping that may be absent or empty.
func (p *parser) listEntries(n *node, what string) []entry {
	if n == nil || n.null || !p.expectKind(n, mapNode, what) {
		return nil
	}
	return n.entries
}

// readKeys returns the values of a mapping that may have only the known keys.
func (p *parser) readKeys(n *node, what string, known ...string) map[string]*node {
	values := map[string]*node{}
	for _, e := range p.listEntries(n, what) {
		if slices.Contains(known, e.key.text) {
			values[e.key.text] = e.value
			continue
		}
		err := p.errorf(e.key.pos, "unknown key %s in %s", quoteText(e.key.text), what)
		err.Hint = SuggestName(e.key.text, known)
		switch {
		case err.Hint != "":
		case n.flow && e.value.null && e.value.text == "":
			err.SetHintf("inside { }, put quotes around text that has a comma in it, and a space after each colon")
		default:
			err.SetHintf("the keys are %s", strings.Join(known, ", "))
		}
	}
	return values
}

func (p *parser) readDoc(n *node) string {
	if n == nil || n.null || !p.expectKind(n, scalarNode, "`doc`") {
		return ""
	}
	return strings.TrimSpace(n.text)
}
