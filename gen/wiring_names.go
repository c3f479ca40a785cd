package gen

import (
	"go/token"
	"path"
	"regexp"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

const wiringPath = corePath + "/wiring"

var systemDeclarations = []string{"System", "Config", "Message", "New"}

// A wiringGenerator writes the wiring of a system. Its generator prints the expressions of links.
type wiringGenerator struct {
	*generator
	system        *spec.System
	systemOptions SystemOptions
	groups        []*wiredGroup // by Group.Index
	payloads      []*payload
}

// A wiredGroup has the Go names of a group.
type wiredGroup struct {
	*spec.Group
	machine    *generator
	importPath string // "" if the machine is in the wiring's package
	// hostHooks are the hooks that no link replaces.
	hostHooks []hook

	accessor, hooksType             string
	hooksField, optionsField        string
	adapter, embeddedHooks, factory string
}

// qualify refers to a name that the machine declares.
func (g *wiredGroup) qualify(name string) *jen.Statement {
	if g.importPath == "" {
		return jen.Id(name)
	}
	return jen.Qual(g.importPath, name)
}

// qualifyFixed refers to a name that every machine has.
func (g *wiredGroup) qualifyFixed(name string) *jen.Statement {
	return g.qualify(g.machine.prefixName(name))
}

// A payload is the struct that carries a linked event.
type payload struct {
	group     *wiredGroup
	event     *spec.Event
	typeName  string
	fieldName string // in Message
	fields    map[*spec.Decl]string
}

func newWiringGenerator(system *spec.System, options SystemOptions, existing *packageScope) (*wiringGenerator, error) {
	locals := []string{"s", "h", "ctx", "port", "hooks", "options", "linkOptions", "member", "message", "receiver", "event", "events", "config", "from", "to"}
	n := &names{namePrefix: newSystemPrefix(system.Name, options.Prefix), enums: map[*spec.Enum]enumNames{}, locals: map[*spec.Decl]string{}}
	n.initTopScope(existing, locals)
	w := &wiringGenerator{
		generator: &generator{names: n, spec: system.GetIdentity(), options: Options{Package: options.Package}, linkOperands: map[*spec.Decl]jen.Code{}},
		system:    system, systemOptions: options,
	}
	var allDecls []*spec.Decl
	for _, group := range system.Groups {
		allDecls = append(allDecls, group.Spec.Decls...)
	}
	n.imports = nameImports(&spec.Spec{Decls: allDecls}, n.top)
	n.imports[wiringPath] = n.top.allocateName("wiring")
	n.definition = n.top.allocateName(toUnexported(system.Name) + "Definition")

	var errs spec.ErrorList
	declarations := &publicScope{spec: w.spec, errs: &errs, fixed: append([]string{"From", "To"}, systemDeclarations...)}
	methods := &publicScope{spec: w.spec, errs: &errs, fixed: append([]string{"Start", "Stop", "Wait", "Done", "Err", "Deliver", "String", "Error"}, vettedMethods...)}
	for _, group := range system.Groups {
		g, err := w.newWiredGroup(group)
		if err != nil {
			return nil, err
		}
		g.accessor = methods.claimName(toExported(group.Name), "instance", group.Name, group.Pos)
		g.hooksField = declarations.claimName(toExported(group.Name)+"Hooks", "instance", group.Name, group.Pos)
		g.hooksType = n.prefixText + g.hooksField
		w.groups = append(w.groups, g)
		if !options.Prefix {
			errs = append(errs, checkLocalTypes(group.Spec)...)
		}
	}
	for _, link := range system.Links {
		errs = append(errs, w.checkOpaqueValues(link)...)
		if link.IsStart() || w.findPayload(link.Event) != nil {
			continue
		}
		p := &payload{group: w.groups[link.To.Index], event: link.Event, fields: map[*spec.Decl]string{}}
		p.fieldName = declarations.claimName(toExported(link.To.Name)+toTitle(link.Event.Name), "event", link.To.Name+"."+link.Event.Name, link.Pos)
		p.typeName = n.prefixText + p.fieldName
		fields := &publicScope{spec: link.To.Spec, errs: &errs}
		for _, d := range link.Event.Fields {
			p.fields[d] = fields.claimName(toExported(d.Name), "field", d.Name, d.Pos)
		}
		w.payloads = append(w.payloads, p)
	}
	for _, g := range w.groups {
		w.nameParameters(g)
	}
	return w, errs.Err()
}

func (w *wiringGenerator) newWiredGroup(group *spec.Group) (_ *wiredGroup, err error) {
	stem := group.Name
	if w.systemOptions.Prefix {
		stem = w.system.Name + "-" + stem
	}
	g := &wiredGroup{
		Group: group, optionsField: toExported(group.Name) + "Options",
		adapter: w.top.allocateName(toUnexported(stem) + "Adapter"), embeddedHooks: w.top.allocateName(toUnexported(stem) + "HostHooks"),
		factory: w.top.allocateName("new" + toTitle(group.Name) + "Factory"),
	}
	// The wiring uses only exported names, which do not depend on the other files of the package.
	if g.machine, err = newGenerator(group.Spec, w.systemOptions.getMemberOptions(w.system), &packageScope{}); err != nil {
		return nil, err
	}
	if !w.systemOptions.Prefix {
		packageName := derivePackageName(group.Spec.Name)
		if g.importPath = path.Join(w.systemOptions.ImportPath, packageName); w.imports[g.importPath] == "" {
			w.imports[g.importPath] = w.top.allocateName(packageName)
		}
	}
	qualifier := w.getQualifier(g)
	for enum, local := range g.machine.enums {
		qualified := enumNames{typeName: qualifier + local.typeName}
		for _, value := range local.values {
			qualified.values = append(qualified.values, qualifier+value)
		}
		w.enums[enum] = qualified
	}
	return g, nil
}

// getQualifier returns the text that precedes a name of the group's machine in the wiring's package.
func (w *wiringGenerator) getQualifier(g *wiredGroup) string {
	if g.importPath == "" {
		return ""
	}
	return w.imports[g.importPath] + "."
}

// nameParameters names the parameters of a group's hooks, once every top-level name is known.
func (w *wiringGenerator) nameParameters(g *wiredGroup) {
	scopes := map[string]scope{}
	for _, d := range g.Spec.Decls {
		if _, ok := scopes[d.Owner]; !ok {
			scopes[d.Owner] = newScope(&w.top)
		}
		w.locals[d] = scopes[d.Owner].allocateName(toUnexported(d.Name))
		w.linkOperands[d] = jen.Id(w.locals[d])
	}
	w.linkOperands[g.Sender] = jen.Id("h").Dot("port").Dot("GetMember").Call()

	// This prints the machine's types as the wiring's package refers to them.
	external, externalNames := *g.machine, *g.machine.names
	externalNames.enums, externalNames.locals = w.enums, w.locals
	external.names, external.localTypePath = &externalNames, g.importPath
	g.machine = &external
	for index, h := range g.machine.listHooks() {
		if index >= len(g.Spec.Actions) || len(g.ListLinks(g.Spec.Actions[index])) == 0 {
			g.hostHooks = append(g.hostHooks, h)
		}
	}
}

func (w *wiringGenerator) findPayload(event *spec.Event) *payload {
	if index := slices.IndexFunc(w.payloads, func(p *payload) bool { return p.event == event }); index >= 0 {
		return w.payloads[index]
	}
	return nil
}

// checkLocalTypes reports the types of a machine's package that the wiring may need and cannot name.
func checkLocalTypes(s *spec.Spec) (errs spec.ErrorList) {
	for _, d := range listOpaqueDecls(s) {
		if index := slices.IndexFunc(d.Type.Go.Local, func(name string) bool { return !token.IsExported(name) }); index >= 0 && d.Role != spec.Var {
			errs = append(errs, s.Errorf(d.Pos, "the type `%s` is not exported, so the wiring's package cannot refer to it", d.Type.Go.Local[index]))
		}
	}
	return errs
}

// checkOpaqueValues reports a link between two packages that each declare their own type for a value.
func (w *wiringGenerator) checkOpaqueValues(link *spec.Link) (errs spec.ErrorList) {
	for _, target := range link.Targets {
		if target.Type.Kind == spec.OpaqueKind && len(target.Type.Go.Local) > 0 && w.groups[link.From.Index].importPath != w.groups[link.To.Index].importPath {
			e := w.system.Errorf(link.Pos, "`%s` has the type `%s`, which is a different type in each machine's package", target.Name, target.Type.Go.Text)
			e.SetHintf("declare the type in a package of its own, and write it with its import path")
			errs = append(errs, e)
		}
	}
	return errs
}

var typeTokenPattern = regexp.MustCompile(`[\pL\pN_]+|[^\pL\pN_]+`)

// printLocalTypeText prints source text of a type, with each of localNames qualified by importPath.
func printLocalTypeText(text string, localNames []string, importPath string) *jen.Statement {
	code := jen.Null()
	for _, word := range typeTokenPattern.FindAllString(text, -1) {
		if slices.Contains(localNames, word) {
			code.Qual(importPath, word)
		} else {
			code.Op(word)
		}
	}
	return code
}
