package spectest

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
	"pgregory.net/rapid"

	"github.com/ordain-go/ordain/spec"
)

// GenerateSystemText draws a valid system as a txtar archive, for [ParseSystemArchive].
// Every type is a small range, so a search can try each value.
func GenerateSystemText() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string { return (&systemGenerator{randomSource: randomSource{t}}).generateSystem() })
}

// ParseSystemArchive parses the text before the first file of a txtar archive as
// the system "s.yaml", whose specs are the files.
func ParseSystemArchive(text string) (*spec.System, error) {
	archive := txtar.Parse([]byte(text))
	return spec.ParseSystem("s.yaml", archive.Comment, func(path string) (*spec.Spec, error) {
		index := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == path })
		if index < 0 {
			return nil, fs.ErrNotExist
		}
		return spec.Parse(path, archive.Files[index].Data)
	})
}

type systemGenerator struct {
	randomSource
	groups []*group
	links  []string
	// isStrict is set if the machines handle every fact and send few messages, so that most checks pass.
	isStrict bool
}

type group struct {
	name      string
	count     int // 0 for a single instance
	isStarted bool
	// peer is the group whose member index the var `peer` holds, or nil.
	peer     *group
	inputs   []*input
	outputs  []*output
	states   []string
	hasTimer bool
	hasParam bool
	hasVar   bool
	hasGuard bool
}

// An input is an event.
type input struct {
	name, keys         string
	sender             *group // nil for the environment
	hasFlag, hasSender bool
}

// An output is a linked action.
type output struct {
	name, route string
	receiver    *group
	hasFlag     bool
	isStart     bool
}

func (g *systemGenerator) generateSystem() string {
	g.isStrict = !g.drawOneIn(4)
	for i, count := range pickItem(g.randomSource, []int{0, 2}, []int{0, 2}, []int{0, 2}, []int{0, 3}, []int{0, 0}, []int{0, 1}, []int{2}, []int{3}, []int{2, 2}, []int{0, 2, 0}) {
		g.addGroup(string(rune('a'+i)), count)
	}
	if last := g.groups[len(g.groups)-1]; len(g.groups) > 1 && g.drawOneIn(5) {
		g.addStartLink(g.groups[0], last)
	}
	for i := range g.drawInRange(1, 3) {
		from, to := g.groups[(i+1)%len(g.groups)], g.groups[i%len(g.groups)]
		if g.drawOneIn(5) {
			from, to = pickItem(g.randomSource, g.groups...), pickItem(g.randomSource, g.groups...)
		}
		g.addLink(from, to)
	}
	var instances, files []string
	for _, m := range g.groups {
		keys := "spec: " + m.name + ".yaml"
		if m.count > 0 {
			keys += fmt.Sprintf(", count: %d", m.count)
		}
		if m.hasParam && !m.isStarted && g.drawOneIn(2) {
			keys += ", params: {p: true}"
		}
		instances = append(instances, fmt.Sprintf("  %s: {%s}\n", m.name, keys))
		files = append(files, fmt.Sprintf("-- %s.yaml --\n%s", m.name, g.generateMachine(m)))
	}
	return fmt.Sprintf("system: s\ncapacity: %d\ninstances:\n%slinks:\n%s%s%s", pickItem(g.randomSource, 2, 2, 3, 1),
		strings.Join(instances, ""), strings.Join(g.links, ""), g.generateProperties(nil, g.drawInRange(1, 3)), strings.Join(files, ""))
}

func (g *systemGenerator) addGroup(name string, count int) {
	m := &group{
		name: name, count: count, states: pickPrefix(g.randomSource, 2, 3, "s0", "s1", "s2"),
		hasTimer: g.drawOneIn(3), hasParam: g.drawOneIn(6), hasVar: g.drawOneIn(4), hasGuard: g.drawOneIn(6),
	}
	for i := range pickItem(g.randomSource, 1, 1, 1, 2) {
		keys := pickItem(g.randomSource, "", "fair: true", "arrives: s0", "arrives: s0, fair: true", "arrives: true, fair: true", "arrives: not s0, fair: s1")
		m.inputs = append(m.inputs, &input{name: fmt.Sprint("e", i), keys: keys, hasFlag: g.drawOneIn(5)})
	}
	g.groups = append(g.groups, m)
}

func (g *systemGenerator) addStartLink(from, to *group) {
	out := &output{name: "spawn", route: pickItem(g.randomSource, "any", "any", "all"), receiver: to, isStart: true, hasFlag: to.hasParam && g.drawOneIn(2)}
	keys := ""
	if out.hasFlag {
		keys = ", with: {p: action.flag}"
	}
	from.outputs, to.isStarted = append(from.outputs, out), true
	g.links = append(g.links, fmt.Sprintf("  - {from: %s.spawn, starts: %s, route: %s%s}\n", from.name, to.name, out.route, keys))
}

func (g *systemGenerator) addLink(from, to *group) {
	in := &input{name: fmt.Sprint("m", len(g.links)), keys: pickItem(g.randomSource, "arrives: true", "arrives: true", ""), sender: from, hasFlag: g.drawOneIn(4)}
	if !g.isStrict && g.drawOneIn(4) {
		in.keys = pickItem(g.randomSource, "arrives: s0", "arrives: true, fair: true")
	}
	routes := []string{"all", "any"}
	if slices.ContainsFunc(from.inputs, func(in *input) bool { return in.sender == to }) {
		routes = append(routes, "reply", "reply")
	}
	if from.peer == to {
		routes = append(routes, "index", "index", "index")
	}
	out := &output{name: fmt.Sprint("send", len(g.links)), route: pickItem(g.randomSource, routes...), receiver: to, hasFlag: in.hasFlag}
	keys := "route: " + strings.Replace(out.route, "index", "{index: action.member}", 1)
	if in.hasSender = from.count > 0 && (to.peer == nil || to.peer == from) && g.drawOneIn(2+to.count); in.hasSender {
		to.peer, keys = from, keys+", with: {who: sender}"
	}
	for _, fault := range []string{"lossy", "duplicates", "unordered"} {
		if g.drawOneIn(6) {
			keys += ", " + fault + ": true"
		}
	}
	from.outputs, to.inputs = append(from.outputs, out), append(to.inputs, in)
	g.links = append(g.links, fmt.Sprintf("  - {from: %s.%s, to: %s.%s, %s}\n", from.name, out.name, to.name, in.name, keys))
}
