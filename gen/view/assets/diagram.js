// diagram.js: highlights a step in the SVG, using the ids that gen/diagram documents.

class Diagram {
  #machine; #svg;
  #container = getElement("viewport").cloneNode();
  #highlights = []; #countBadges;
  #stepElements = []; // those to keep in view, in order of priority

  // machine is undefined for the diagram of a system's links, which shows no steps.
  // onStateClick takes the index of a state.
  constructor(source, description, machine, onStateClick) {
    this.#machine = machine;
    this.#svg = document.adoptNode(new DOMParser().parseFromString(source, "image/svg+xml").documentElement);
    this.#container.append(setAttributes(this.#svg, { role: "img", "aria-label": description }));
    this.attachToPage();
    this.viewport = new Viewport(this.#container, this.#svg, (element) => {
      const [kind, index] = element.closest("[id^=state-], [id^=region-], [id^=rule-]")?.id.split("-") ?? [];
      const state = kind === "rule" ? machine.rules[index].state : Number(index);
      if (this.#svg.contains(element) && state >= 0) onStateClick(state);
    });
  }

  // attachToPage replaces the visible diagram. Each keeps its own zoom.
  attachToPage() {
    const visible = getElement("viewport"), hadFocus = document.activeElement === visible;
    if (visible === this.#container) return;
    visible.replaceWith(this.#container);
    if (hadFocus) this.#container.focus();
  }

  clearStep() {
    for (const [element, className] of this.#highlights.splice(0)) element.classList.remove(className);
    this.#stepElements = [];
  }

  showStep(instance, step) {
    this.clearStep();
    for (let index = instance.cycleStart; index < instance.length; index++) {
      for (const rule of instance.getStep(index).rules) this.#highlightRule(rule, "cycle");
    }
    for (const rule of new Set(step.rules)) this.#highlightRule(rule, "taken");
    if (step.failure) this.#highlightRule(step.failure.rule, "failing");

    for (const index of step.exited) this.#highlightElement(this.#findGroup("state", index), "exited");
    for (const leaf of step.leaves) {
      this.#highlightActiveLeaf(leaf);
      if (step.failure) this.#highlightElement(this.#findGroup("state", leaf), "failing");
    }
    // Follow the first region that the step changed.
    const previousLeaves = instance.getStep(Math.max(step.index - 1, 0)).leaves;
    const changedLeaf = step.leaves.find((leaf) => !previousLeaves.includes(leaf) || step.exited.includes(leaf));
    const labels = [...new Set([step.failure?.rule, ...step.rules])].slice(0, MAX_ITEMS).map((rule) => this.#findGroup("rule", rule)).filter(Boolean);
    const findStates = (indexes) => indexes.slice(0, MAX_ITEMS).map((index) => this.#findGroup("state", index));
    this.#stepElements = [labels[0], ...findStates([changedLeaf ?? step.leaves[0]]), ...labels, ...findStates(step.exited),
      ...labels.map((label) => label.closest(".edge")), ...findStates(step.leaves)];
    this.viewport.followElements(this.#stepElements);
  }

  // showLeaves replaces showStep for an instance whose step is unknown.
  showLeaves(leaves) {
    this.clearStep();
    for (const leaf of leaves) this.#highlightActiveLeaf(leaf);
    this.#stepElements = leaves.slice(0, MAX_ITEMS).map((leaf) => this.#findGroup("state", leaf));
    this.viewport.followElements(this.#stepElements);
  }

  // showCounts takes pairs of a state's index and a text, which it shows at the state's top right corner.
  showCounts(counts) {
    const characterWidth = 6.2, height = 16;
    this.#countBadges ??= this.#svg.querySelector(".graph").appendChild(createSVGElement("g", {}));
    setChildren(this.#countBadges, counts.map(([index, text]) => {
      const box = this.#findGroup("state", index)?.getBBox(), width = text.length * characterWidth + 8;
      return box && createSVGElement("g", { class: "count-badge", transform: `translate(${box.x + box.width - 14} ${box.y - 3})` },
        createSVGElement("rect", { x: -width / 2, y: -height / 2, width, height, rx: height / 2 }),
        createSVGElement("text", { y: 4, "text-anchor": "middle" }, text));
    }));
  }

  // selectState outlines and reveals the state at index. Without one, the view returns to the step.
  selectState(index) {
    this.#svg.querySelector(".selected")?.classList.remove("selected");
    const group = this.#findGroup("state", index);
    group?.classList.add("selected");
    this.viewport.followElements(group ? [group.querySelector("text"), group] : this.#stepElements);
    if (group) this.viewport.ensureReadableScale();
  }

  #findGroup(kind, index) { return this.#svg.getElementById(`${kind}-${index}`); }

  #highlightActiveLeaf(leaf) {
    for (const state of listAncestors(this.#machine, leaf)) this.#highlightElement(this.#findGroup("state", state), "active");
  }

  #highlightRule(index, className) {
    const label = this.#findGroup("rule", index);
    this.#highlightElement(label, className);
    this.#highlightElement(label?.closest(".edge"), className);
    for (const element of this.#svg.querySelectorAll(`.rule-${index}`)) this.#highlightElement(element, className);
  }

  #highlightElement(element, className) {
    if (!element) return;
    element.classList.add(className);
    this.#highlights.push([element, className]);
  }
}
