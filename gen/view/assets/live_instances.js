// live_instances.js: lists the live instances of a machine by state and age.

// The keys are the values of `problem` in live_status.go.
const PROBLEM_LABELS = new Map([["slow", "blocked by a slow hook"], ["failed", "failed"]]);

class LiveInstances {
  picker;
  #now; #onStateSelect;
  #counts = setAttributes(createElement("ul"), { id: "state-counts" });
  #rowsByState = new Map();
  #buttonsByProblem;
  #note = setAttributes(createElement("p.muted.hint"), { id: "instance-note" });

  // onStateSelect takes the name of a state, onProblemSelect a key of PROBLEM_LABELS, and onInstanceSelect an instance's key.
  constructor({ machines, onMachineSelect, onStateSelect, onProblemSelect, onInstanceSelect, onFilter }) {
    this.#onStateSelect = onStateSelect;
    this.#buttonsByProblem = new Map([...PROBLEM_LABELS].map(([problem, label]) =>
      [problem, setAttributes(createButton("", () => onProblemSelect(problem), createElement("span", label), createElement("b")), { hidden: "" })]));
    const problemCounts = setAttributes(createElement("div", [...this.#buttonsByProblem.values()]), { id: "problem-counts" });
    this.picker = new InstancePicker({
      placeholder: "Filter instances by id",
      getText: ({ id }) => id,
      renderDetails: (instance) => this.#describeInstance(instance),
      onSelect: ({ key }) => onInstanceSelect(key),
      onFilter,
    });
    const machineSelect = setAttributes(createElement("select", machines.map(({ name }) => createElement("option", name))), { id: "machine", "aria-label": "Machine" });
    machineSelect.hidden = machines.length === 1;
    machineSelect.onchange = () => {
      onMachineSelect(machines[machineSelect.selectedIndex]);
      focusSteps();
    };
    setChildren(getElement("findings"), machineSelect, getElement("doc"),
      createElement("div", problemCounts, renderHeading("States"), this.#counts), createElement("div", renderHeading("Instances"), this.picker.elements, this.#note));
  }

  showStatus({ counts, problemCounts, instances, total }, now, selection) {
    this.#now = now;
    for (const [problem, button] of this.#buttonsByProblem) {
      button.ariaPressed = problem === selection.problem;
      button.hidden = problemCounts[problem] === 0 && problem !== selection.problem;
      button.lastChild.textContent = problemCounts[problem];
    }
    // The buttons are updated in place, so that they keep the focus and a click in progress.
    const previousRows = this.#rowsByState;
    this.#rowsByState = new Map();
    if (selection.state && !counts.some(({ state }) => state === selection.state)) counts = [...counts, { state: selection.state, count: 0 }];
    for (const { state, count, since } of counts) {
      const row = previousRows.get(state) ?? createElement("li",
        createButton("", () => this.#onStateSelect(state), createElement("code", state), createElement("span.muted"), createElement("b")));
      const button = row.firstChild, [, age, number] = button.children;
      button.ariaPressed = state === selection.state;
      age.textContent = since ? `oldest ${formatAge(since, now)}` : "";
      number.textContent = count;
      this.#rowsByState.set(state, row);
    }
    for (const [state, row] of previousRows) if (!this.#rowsByState.has(state)) row.remove();
    [...this.#rowsByState.values()].forEach((row, i) => row.isConnected || this.#counts.insertBefore(row, this.#counts.children[i] ?? null));

    const listed = instances.map((instance) => ({ ...instance, id: instance.id ?? `#${instance.key}` }));
    this.picker.setInstances(listed, listed.find(({ key }) => key === selection.key));
    this.#note.textContent = total === 0 ? (selection.state || selection.problem || selection.idPart ? "No instance matches." : "None has started.")
      : total > listed.length ? `These are the first ${listed.length} of ${total}, longest in their state first. Choose a state or filter by id to find others.` : "";
  }

  #describeInstance({ status, state, leaves = [], hook, ended }) {
    if (ended) return createElement(status === "failed" ? "b.failure" : "span", `${status} ${formatAge(ended, this.#now)} ago${state ? ` in ${state}` : ", never started"}`);
    const [since] = leaves.map((leaf) => leaf.since).sort((a, b) => Date.parse(a) - Date.parse(b));
    return [hook?.slow && createElement("b.failure", "slow hook, "), since ? `${formatAge(since, this.#now)} in ${leaves.map(({ name }) => name).join(", ")}` : status];
  }
}
