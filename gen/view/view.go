// Package view renders the page of `ordain view`: one HTML file with a
// machine's or a system's diagrams, its verdicts, and runs to step through.
// [Page.Attach] serves a page that follows a running program instead.
//
// The page's content is computed in Go and embedded as JSON. The scripts in assets
// only display it, and never interpret it as markup.
package view

import (
	"context"

	"github.com/ordain-go/ordain/gen/diagram"
	"github.com/ordain-go/ordain/spec"
)

// A Page holds the diagrams, check results and trace of one spec or system.
type Page struct {
	// One of these is set.
	spec   *spec.Spec
	system *spec.System

	data pageData
}

// pageData is the scripts' input. Every value from a spec or a trace is a
// string, since JavaScript's numbers would round large integers.
type pageData struct {
	Name string `json:"name"`
	Doc  string `json:"doc"`
	// Machines has the page's machine, or that of each group of its system.
	Machines  []machineData `json:"machines"`
	SystemSVG string        `json:"systemSVG,omitempty"`
	Check     checkData     `json:"check"`
	Trace     *traceData    `json:"trace,omitempty"`
	// RegistryURL is set in a page that follows a program.
	RegistryURL string `json:"registryURL,omitempty"`
}

// New renders the diagram of s, which requires Graphviz's dot. Its properties show as
// unchecked until [Page.SetReport].
func New(ctx context.Context, s *spec.Spec) (*Page, error) {
	p := &Page{spec: s, data: pageData{Name: s.Name, Doc: s.Doc}}
	if err := p.addMachine(ctx, s); err != nil {
		return nil, err
	}
	p.data.Check = p.newUncheckedData("Not checked")
	return p, nil
}

func (p *Page) addMachine(ctx context.Context, s *spec.Spec) error {
	svg, err := diagram.SVG(ctx, s, diagram.Options{})
	if err == nil {
		p.data.Machines = append(p.data.Machines, newMachineData(s, svg))
	}
	return err
}

// listSpecs returns the spec of each of pageData.Machines.
func (p *Page) listSpecs() (specs []*spec.Spec) {
	if p.system == nil {
		return []*spec.Spec{p.spec}
	}
	for _, group := range p.system.Groups {
		specs = append(specs, group.Spec)
	}
	return specs
}

func (p *Page) listProperties() (properties []*spec.Property) {
	if p.system == nil {
		return p.spec.Properties
	}
	for _, property := range p.system.Properties {
		properties = append(properties, property.Property)
	}
	return properties
}
