package spectest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/spec"
)

// GenerateVersions draws count successive versions of a spec, at least two, by editing text
// as [GenerateText] writes it. The first lacks some parts of it, and each later one has a few
// more edits. No name is used again once it is gone, and a `renamed-from` is never dropped.
func GenerateVersions(text string, count int) *rapid.Generator[[]string] {
	return rapid.Custom(func(t *rapid.T) []string {
		random := randomSource{t}
		versions := []string{random.editSpec(text, (*editor).removeBlock, (*editor).removeName, (*editor).removeName, (*editor).changeType)}
		for current := text; len(versions) < count; versions = append(versions, current) {
			current = random.editSpec(current, (*editor).removeBlock, (*editor).removeName, (*editor).replaceWord, (*editor).replaceWord,
				(*editor).changeType, (*editor).renameSymbol, (*editor).renameSymbol, (*editor).mergeStates, (*editor).addRegion, (*editor).addRegion)
		}
		return versions
	})
}

// An editor makes one edit to a valid spec. The result may be invalid.
type editor struct {
	randomSource
	spec  *spec.Spec
	lines []string
}

// editSpec applies one to three edits that leave the spec valid.
func (r randomSource) editSpec(text string, edits ...func(*editor)) string {
	const maxAttemptCount = 12
	s, err := spec.Parse("random.yaml", []byte(text))
	if err != nil {
		r.t.Fatalf("cannot edit an invalid spec: %v\n%s", err, text)
	}
	for attempt, remaining := 0, r.drawInRange(1, 3); attempt < maxAttemptCount && remaining > 0; attempt++ {
		e := &editor{r, s, strings.Split(text, "\n")}
		pickItem(r, edits...)(e)
		editedText := strings.Join(e.lines, "\n")
		if edited, err := spec.Parse("random.yaml", []byte(editedText)); err == nil && editedText != text {
			s, text, remaining = edited, editedText, remaining-1
		}
	}
	return text
}

var wordPattern = regexp.MustCompile(`[\w-]+`)

func countIndent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// cutBlock removes a line and those nested in it.
func (e *editor) cutBlock(index int) {
	end := index + 1
	for end < len(e.lines) && countIndent(e.lines[end]) > countIndent(e.lines[index]) {
		end++
	}
	e.lines = slices.Delete(e.lines, index, end)
}

func (e *editor) removeBlock() {
	if index := e.drawIndex(len(e.lines)); countIndent(e.lines[index]) > 0 && !strings.Contains(e.lines[index], "renamed-from") {
		e.cutBlock(index)
	}
}

// A declaration is a name, with the position that declares it.
type declaration struct {
	name string
	pos  spec.Pos
}

// listRenamable returns the states, params, vars and timers that have no former name.
func (e *editor) listRenamable() (declarations []declaration) {
	add := func(name string, pos spec.Pos, formerNames []string) {
		if formerNames == nil {
			declarations = append(declarations, declaration{name, pos})
		}
	}
	for _, state := range slices.Concat(e.spec.States, e.spec.Histories) {
		add(state.Name, state.Pos, state.FormerNames)
	}
	for _, d := range slices.Concat(e.spec.Params, e.spec.Vars) {
		add(d.Name, d.Pos, d.FormerNames)
	}
	for _, timer := range e.spec.Timers {
		add(timer.Name, timer.Pos, timer.FormerNames)
	}
	return declarations
}

// removeName removes a declaration, and every line that has its name.
func (e *editor) removeName() {
	var names []string
	for _, d := range e.listRenamable() {
		names = append(names, d.name)
	}
	for _, task := range e.spec.Tasks {
		names = append(names, task.Name)
	}
	for _, event := range e.spec.Events {
		names = append(names, event.Name)
	}
	if len(names) == 0 {
		return
	}
	name := pickItem(e.randomSource, names...)
	hasName := func(word string) bool { return word == name || word == name+"-succeeded" || word == name+"-failed" }
	for index := len(e.lines) - 1; index >= 0; index-- {
		if slices.ContainsFunc(wordPattern.FindAllString(e.lines[index], -1), hasName) {
			e.cutBlock(index)
		}
	}
}

// replaceWord replaces one use of a state's name, a constant or a keyword with another of its kind.
func (e *editor) replaceWord() {
	var stateNames []string
	for _, state := range e.spec.States {
		stateNames = append(stateNames, state.Name)
	}
	words := pickItem(e.randomSource, stateNames, stateNames, []string{"true", "false"}, []string{"0", "1", "2"}, []string{"and", "or"},
		[]string{"after", "every"}, []string{"shallow", "deep"}, []string{"entry", "exit"})
	var uses [][3]int
	for index, line := range e.lines {
		for _, span := range wordPattern.FindAllStringIndex(line, -1) {
			if slices.Contains(words, line[span[0]:span[1]]) {
				uses = append(uses, [3]int{index, span[0], span[1]})
			}
		}
	}
	if uses != nil {
		use := pickItem(e.randomSource, uses...)
		line := &e.lines[use[0]]
		*line = (*line)[:use[1]] + pickItem(e.randomSource, words...) + (*line)[use[2]:]
	}
}

// changeType replaces a type throughout the spec.
func (e *editor) changeType() {
	change := pickItem(e.randomSource, [2]string{"0..2", "0..3"}, [2]string{"0..2", "0..1"}, [2]string{"-1..1", "-1..2"}, [2]string{"1..2", "0..2"},
		[2]string{"[red, green]", "[green, blue, red]"}, [2]string{"[fast, slow]", "[fast, slow, idle-pace]"}, [2]string{"amber, red]", "red, amber]"})
	for i, line := range e.lines {
		e.lines[i] = strings.ReplaceAll(line, change[0], change[1])
	}
}

func (e *editor) replaceName(oldName, newName string) {
	for i, line := range e.lines {
		e.lines[i] = wordPattern.ReplaceAllStringFunc(line, func(word string) string {
			if word == oldName {
				return newName
			}
			return word
		})
	}
}

// addKeys adds entries to the declaration at pos. The indexes of the lines stay as they are.
func (e *editor) addKeys(pos spec.Pos, entries ...string) {
	line, entry := &e.lines[pos.Line-1], strings.Join(entries, ", ")
	switch key, value, _ := strings.Cut(*line, ": "); {
	case value == "":
		separator := "\n" + strings.Repeat(" ", countIndent(*line)+2)
		*line += separator + strings.Join(entries, separator)
	case strings.HasPrefix(value, "{"):
		*line = key + ": {" + entry + ", " + value[1:]
	case strings.HasSuffix(value, "s"): // a duration
		*line = key + ": " + formatFlowMapping("default: "+value, entry)
	default:
		*line = key + ": " + formatFlowMapping("type: "+value, entry)
	}
}

func (e *editor) renameSymbol() {
	if declarations := e.listRenamable(); declarations != nil {
		d := pickItem(e.randomSource, declarations...)
		e.replaceName(d.name, d.name+"-renamed")
		e.addKeys(d.pos, "renamed-from: "+d.name)
	}
}

// mergeStates removes a leaf, and makes another its successor.
func (e *editor) mergeStates() {
	leaves := filterItems(e.spec.ListLeaves(), func(s *spec.State) bool { return s.FormerNames == nil })
	if len(leaves) < 2 {
		return
	}
	if removed, kept := pickItem(e.randomSource, leaves...), pickItem(e.randomSource, leaves...); removed != kept {
		e.replaceName(removed.Name, kept.Name)
		e.addKeys(kept.Pos, "renamed-from: "+removed.Name)
		e.cutBlock(removed.Pos.Line - 1)
	}
}

// addRegion adds a region to a parallel state, or makes a leaf parallel. It reuses statements and triggers that the spec has.
func (e *editor) addRegion() {
	parent := pickItem(e.randomSource, filterItems(e.spec.States, (*spec.State).IsAtom)...)
	name := fmt.Sprint("region-", len(e.spec.States), "-", e.drawIndex(1000))
	entries := []string{""}
	for _, state := range e.spec.States {
		for _, statement := range state.Entry {
			entries = append(entries, fmt.Sprintf("entry: %q", statement))
		}
	}
	exits := []string{"", "always: " + name + "-end"}
	for _, trigger := range e.spec.ListTriggers() {
		exits = append(exits, fmt.Sprintf("%s: {%s: %s-end}", map[bool]string{false: "on", true: "after"}[trigger.Timer], trigger.Name, name))
	}
	for _, guard := range filterItems(e.spec.Guards, func(g *spec.Guard) bool { return g.Args == nil }) {
		exits = append(exits, fmt.Sprintf("always: {if: %s, to: %s-end}", guard.Name, name))
	}
	region := fmt.Sprintf("%s: {initial: %[1]s-start, states: {%[1]s-start: %s, %[1]s-end: {final: true}}}",
		name, formatFlowMapping(pickItem(e.randomSource, entries...), pickItem(e.randomSource, exits...)))
	if !parent.Parallel {
		e.addKeys(parent.Pos, "parallel: true", "states: {"+region+"}")
		return
	}
	sibling := &e.lines[pickItem(e.randomSource, parent.Children...).Pos.Line-1]
	*sibling = strings.Repeat(" ", countIndent(*sibling)) + region + "\n" + *sibling
}
