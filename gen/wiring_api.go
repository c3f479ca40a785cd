package gen

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/ordain-go/ordain/spec"
)

func qualifyWiring(name string) *jen.Statement { return jen.Qual(wiringPath, name) }

// w.instantiateWiring returns a generic type of the runtime, for the system's messages.
func (w *wiringGenerator) instantiateWiring(name string) *jen.Statement {
	return qualifyWiring(name).Types(w.printName("Message"))
}

func (w *wiringGenerator) newSystemMethod(name string) *jen.Statement {
	return jen.Func().Params(jen.Id("s").Op("*").Id(w.prefixName("System"))).Id(name)
}

func callSystemRuntime(name string, args ...jen.Code) *jen.Statement {
	return jen.Id("s").Dot("runtime").Dot(name).Call(args...)
}

func (w *wiringGenerator) renderWiringFile() ([]byte, error) {
	w.startFile()
	w.declareSystem()
	w.declareConfig()
	w.declareSystemMethods()
	w.declareMessage()
	w.declareWiringDefinition()
	for _, g := range w.groups {
		w.declareFactory(g)
		w.declareAdapter(g)
	}
	return w.renderFile()
}

func (w *wiringGenerator) declareSystem() {
	status := "The system was not checked when this was generated."
	if w.systemOptions.Proof != nil {
		status = describeProof(w.systemOptions.Proof)
	}
	w.declare(joinParagraphs(fmt.Sprintf(w.prefixDoc("A System runs the instances and links of the system %s. Any goroutine may call its methods."), w.system.Name), w.system.Doc, status),
		jen.Type().Id(w.prefixName("System")).Struct(jen.Id("runtime").Add(w.instantiateWiring("System")), jen.Id("config").Id(w.prefixName("Config"))))
	shared := w.instantiateWiring("Config").Values(mapToCode([]string{"Observers", "Remote", "Send"}, func(name string) jen.Code {
		return newKeyed(name, jen.Id("config").Dot(name))
	})...)
	factories := mapToCode(w.groups, func(g *wiredGroup) jen.Code { return jen.Id("s").Dot(g.factory).Call() })
	w.declare(w.prefixDoc("New returns a system that has not started."),
		jen.Func().Id(w.prefixName("New")).Params(jen.Id("config").Id(w.prefixName("Config"))).Op("*").Id(w.prefixName("System")).Block(
			jen.Id("s").Op(":=").Op("&").Id(w.prefixName("System")).Values(newKeyed("config", jen.Id("config"))),
			jen.Id("s").Dot("runtime").Dot("Init").Add(newMultiline("(", ")", append([]jen.Code{jen.Op("&").Id(w.definition), shared}, factories...)...)),
			jen.Return(jen.Id("s"))))
}

// printPerMember returns the type of a field of Config, which is a function of the index for a group.
func (g *wiredGroup) printPerMember(value jen.Code) jen.Code {
	if g.HasCount {
		return jen.Func().Params(jen.Id("member").Int()).Add(value)
	}
	return value
}

func (w *wiringGenerator) declareConfig() {
	var fields []jen.Code
	for _, g := range w.groups {
		if len(g.hostHooks) > 0 {
			fields = append(fields, addDoc(fmt.Sprintf("%s has the hooks of %s. Nil hooks do nothing.", g.hooksField, g.Name),
				jen.Id(g.hooksField).Add(g.printPerMember(jen.Id(g.hooksType)))))
		}
		fields = append(fields, addDoc(fmt.Sprintf("%s configures %s. A param that the system sets takes precedence.", g.optionsField, g.Name),
			jen.Id(g.optionsField).Add(g.printPerMember(jen.Index().Add(g.qualifyFixed("Option"))))))
	}
	w.declare(w.prefixDoc("Config configures a [System]. The zero value is ready to use. The functions of a group are called for each new machine, and must not block."),
		jen.Type().Id(w.prefixName("Config")).Struct(append(fields, jen.Line(),
			addDoc("Observers receive the steps of every local instance, one at a time, as lines of the system's trace.",
				jen.Id("Observers").Index().Add(qualifyMachine("Observer"))),
			addDoc("Remote has the IDs or group names of the instances that run in another process.", jen.Id("Remote").Index().String()),
			addDoc("Send takes each message to a remote instance. Calls are sequential and in order, and may block until ctx ends. An error fails the system.",
				jen.Id("Send").Func().Params(printContextParam(), jen.Id("message").Id(w.prefixName("Message"))).Error()))...))
	for _, g := range w.groups {
		if len(g.hostHooks) == 0 {
			continue
		}
		w.declare(fmt.Sprintf("%s has the hooks of %s that no link replaces. Embed [%s] to write only some.", g.hooksType, g.Name, w.getQualifier(g)+g.machine.prefixName("NopHooks")),
			jen.Type().Id(g.hooksType).Interface(mapToCode(g.hostHooks, func(h hook) jen.Code {
				return addDoc(h.doc, jen.Id(h.name).Params(g.machine.printParameters(h.parameters, printContextParam())...).Add(h.results))
			})...))
	}
}

func (w *wiringGenerator) declareSystemMethods() {
	w.declare("Start starts the instances in order. Their hooks get ctx, without its cancellation, in every step but those of environment events.",
		w.newSystemMethod("Start").Params(printContextParam()).Error().Block(jen.Return(callSystemRuntime("Start", jen.Id("ctx")))))
	w.declare(w.prefixDoc("Stop stops every instance and drops the queued messages. It does not wait for running steps, but [System.Wait] does."),
		w.newSystemMethod("Stop").Params().Block(callSystemRuntime("Stop")))
	w.declare(w.prefixDoc("Wait blocks until [System.Done] is closed and returns [System.Err], unless ctx ends first."),
		w.newSystemMethod("Wait").Params(printContextParam()).Error().Block(jen.Return(callSystemRuntime("Wait", jen.Id("ctx")))))
	w.declare("Done returns a channel that is closed once every local instance has ended and no message is queued, or the system has stopped or failed.",
		w.newSystemMethod("Done").Params().Op("<-").Chan().Struct().Block(jen.Return(callSystemRuntime("Done"))))
	w.declare("Err returns why the system stopped or failed. It is nil before that, and if every instance reached a final state.",
		w.newSystemMethod("Err").Params().Error().Block(jen.Return(callSystemRuntime("Err"))))
	w.declare(w.prefixDoc("Deliver queues a message that Config.Send took in another process. Call it in the order of sending, and not from a hook or an observer."),
		w.newSystemMethod("Deliver").Params(jen.Id("message").Id(w.prefixName("Message"))).Error().Block(jen.Return(callSystemRuntime("Deliver", jen.Id("message")))))
	for _, g := range w.groups {
		parameter, member, subject := jen.Null(), jen.Lit(0), "the instance "+g.Name
		if g.HasCount {
			parameter, member, subject = jen.Id("member").Int(), jen.Id("member"), fmt.Sprintf("a member of %s, in 0..%d", g.Name, len(g.Members)-1)
		}
		doc := fmt.Sprintf("%s returns %s, or nil if it is remote.", g.accessor, subject)
		if g.IsStartedByLink {
			doc += " Each start makes a new machine, and the result is nil before the first."
		}
		machineType := jen.Op("*").Add(g.qualifyFixed("Machine"))
		w.declare(joinParagraphs(doc, g.Doc), w.newSystemMethod(g.accessor).Params(parameter).Add(machineType).Block(
			jen.Return(jen.Id("s").Dot("runtime").Dot("GetMachine").Types(machineType).Call(jen.Lit(g.Index), member))))
	}
}

func newJSONTag(text string) map[string]string { return map[string]string{"json": text} }

func (w *wiringGenerator) declareMessage() {
	fields := []jen.Code{jen.Id("From").String().Tag(newJSONTag("from")), jen.Id("To").String().Tag(newJSONTag("to")), jen.Line()}
	for _, p := range w.payloads {
		fields = append(fields, jen.Id(p.fieldName).Op("*").Id(p.typeName).Tag(newJSONTag(p.group.Name+"."+p.event.Name+",omitzero")))
	}
	w.declare(w.prefixDoc("A Message goes from one instance to another. From and To are their IDs, and exactly one other field is set."), jen.Type().Id(w.prefixName("Message")).Struct(fields...))
	for _, p := range w.payloads {
		w.declare(joinParagraphs(fmt.Sprintf("%s is the event %s of %s.", p.typeName, p.event.Name, p.group.Name), p.event.Doc),
			jen.Type().Id(p.typeName).Struct(mapToCode(p.event.Fields, func(d *spec.Decl) jen.Code {
				return addDoc(d.Doc, jen.Id(p.fields[d]).Add(p.group.machine.printType(d.Type)).Tag(newJSONTag(d.Name)))
			})...))
	}
}
