package spec

import "slices"

// A formerName is a name under which a snapshot may hold something of a kind.
type formerName struct{ kind, name string }

// readFormerNames reads `renamed-from`. Only states can be merged.
func (p *parser) readFormerNames(n *node, kind string) (names []string) {
	if n == nil {
		return nil
	}
	items := n.listItems()
	if len(items) == 0 || len(items) > 1 && kind != "state" {
		p.errorf(n.pos, "`renamed-from` needs one name or, to merge states, several")
	}
	for _, item := range items {
		if !p.expectKind(item, scalarNode, "`renamed-from`") || !p.checkWellFormed(item, kind) {
			continue
		}
		key := formerName{kind, item.text}
		if earlier, isTaken := p.formerNames[key]; isTaken {
			p.errorf(item.pos, "%s %s is already renamed on line %d", kind, quoteText(item.text), earlier.Line)
		}
		p.formerNames[key], names = item.pos, append(names, item.text)
		// A snapshot does not say which version of the spec wrote it.
		p.pending = append(p.pending, func() {
			if slices.Contains([]string{p.conditions[item.text].kind, p.observables[item.text].kind}, kind) {
				p.errorf(item.pos, "`renamed-from` names %s %s, which the spec still has", kind, quoteText(item.text))
			}
		})
	}
	return names
}
