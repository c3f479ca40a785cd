// state_panel.js: describes a state, or lists those that match a search.

// onSelect takes a machine and the index of a state.
function renderStateDetails(machine, index, onSelect) {
  const state = machine.states[index], ancestors = listAncestors(machine, index);
  const renderLink = (other) => createButton(".link", () => onSelect(machine, other), createElement("code", machine.states[other].name));
  const renderDoc = (doc) => doc && createElement("p.muted", renderMessage(doc));
  const renderLine = (line) => renderAnnotation(`line\u00a0${line}`);
  const renderSection = (id, title, items) => items.length > 0 && [renderHeading(title), setAttributes(createElement("ul", items.map((item) => createElement("li", item))), { id: `selected-${id}` })];
  // Each state that a rule names is a link.
  const renderRule = (rule) => [
    createElement("code", rule.text.split(/([^\s,()]+)/).map((word) => {
      const other = [rule.state, ...rule.targets].find((candidate) => candidate !== index && machine.states[candidate]?.name === word);
      return other === undefined ? word : renderLink(other);
    })),
    renderLine(rule.line), rule.do.length > 0 && createElement("p", createElement("code", `do ${rule.do.join("; ")}`)), renderDoc(rule.doc)];

  const listRules = (other) => machine.rules.filter((rule) => rule.state === other);
  const ownRules = listRules(index), inheritedRules = [-1, ...ancestors.slice(0, -1)].reverse().flatMap(listRules);
  const uses = new Set([state, ...ownRules, ...inheritedRules].flatMap((user) => user.uses));
  return [
    ancestors.length > 1 && createElement("p", ancestors.slice(0, -1).map((ancestor) => [renderLink(ancestor), " › "])),
    setAttributes(createElement("p.muted", state.kind && `${state.kind}, `, machine.file, createElement("span.unbroken", `:${state.line}`)), { id: "selected-position" }),
    state.doc && setAttributes(createElement("p", renderMessage(state.doc)), { id: "selected-doc" }),
    renderSection("effects", "Statements", ["entry", "invoke", "exit"].filter((key) => state[key].length > 0).map((key) => createElement("code", `${key}: ${state[key].join("; ")}`))),
    renderSection("children", "Children", [
      ...[...machine.states.keys()].filter((other) => machine.states[other].parent === index).map(renderLink),
      ...state.histories.map(([name, doc]) => [createElement("code", name), renderAnnotation("history"), renderDoc(doc)])]),
    renderSection("transitions", "Transitions", ownRules.map(renderRule)),
    renderSection("inherited", "Inherited transitions", inheritedRules.map(renderRule)),
    renderSection("incoming", "Incoming transitions", machine.rules.filter((rule) => rule.state !== index && rule.targets.includes(index)).map(renderRule)),
    renderSection("uses", "Uses", [...uses].map((use) => machine.declarations[use]).map(({ kind, name, doc, line }) =>
      [createElement("code", name), renderAnnotation(`${kind},`), renderLine(line), renderDoc(doc)])),
  ];
}

// searchStates returns the states whose name or doc has query, best match first.
function searchStates(machines, query) {
  const rankState = ({ name, doc = "" }) => {
    const lowerName = name.toLowerCase();
    return [lowerName === query, lowerName.startsWith(query), lowerName.includes(query), doc.toLowerCase().includes(query)].indexOf(true);
  };
  return machines.flatMap((machine) => machine.states.map((state, index) => ({ machine, index, rank: rankState(state) })))
    .filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank);
}

function renderStateMatches(matches, namesMachine, onSelect) {
  return renderItems(matches, ({ machine, index }) => createElement("li",
    createButton(".link", () => onSelect(machine, index), createElement("code", machine.states[index].name)),
    renderAnnotation([namesMachine && machine.group, ...listAncestors(machine, index).slice(0, -1).map((ancestor) => machine.states[ancestor].name)].filter(Boolean).join(" › "))));
}
