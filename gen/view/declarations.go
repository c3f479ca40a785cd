package view

import "github.com/ordain-go/ordain/spec"

// A declarationTable numbers the declarations that a spec's states and rules use. Each
// method appends the indexes of those that its argument uses, possibly with duplicates.
type declarationTable struct {
	declarations []declarationData
	indexes      map[declarationData]int
}

func (t *declarationTable) appendDeclaration(uses []int, kind, name, doc string, pos spec.Pos) []int {
	d := declarationData{Kind: kind, Name: name, Doc: doc, Line: pos.Line}
	index, found := t.indexes[d]
	if !found {
		index = len(t.declarations)
		t.indexes[d], t.declarations = index, append(t.declarations, d)
	}
	return append(uses, index)
}

func (t *declarationTable) appendEvent(uses []int, event *spec.Event) []int {
	switch {
	case event == nil || event.Completes != nil:
		return uses
	case event.Task != nil:
		return t.appendTask(uses, event.Task)
	case event.Timer:
		return t.appendDeclaration(uses, "timer", event.Name, event.Doc, event.Pos)
	}
	return t.appendDeclaration(uses, "event", event.Name, event.Doc, event.Pos)
}

func (t *declarationTable) appendTask(uses []int, task *spec.Task) []int {
	return t.appendDeclaration(uses, "task", task.Name, task.Doc, task.Pos)
}

// appendDecl omits a field or an argument that has no doc.
func (t *declarationTable) appendDecl(uses []int, d *spec.Decl) []int {
	if d == nil || d.Owner != "" && d.Doc == "" {
		return uses
	}
	return t.appendDeclaration(uses, d.Role.String(), d.GetFullName(), d.Doc, d.Pos)
}

func (t *declarationTable) appendExpr(uses []int, e *spec.Expr) []int {
	if e == nil {
		return uses
	}
	if e.Guard != nil {
		uses = t.appendDeclaration(uses, "guard", e.Guard.Name, e.Guard.Doc, e.Guard.Pos)
	}
	for _, argument := range e.Args {
		uses = t.appendExpr(uses, argument)
	}
	return t.appendExpr(t.appendExpr(t.appendEvent(t.appendDecl(uses, e.Decl), e.Event), e.X), e.Y)
}

func (t *declarationTable) appendStatements(uses []int, statements []*spec.Stmt) []int {
	for _, statement := range statements {
		if action := statement.Action; action != nil {
			uses = t.appendDeclaration(uses, "action", action.Name, action.Doc, action.Pos)
		} else if statement.Task != nil {
			uses = t.appendTask(uses, statement.Task)
		}
		uses = t.appendEvent(uses, statement.Raises)
		for i, target := range statement.Targets {
			uses = t.appendExpr(t.appendDecl(uses, target), statement.Values[i])
		}
	}
	return uses
}
