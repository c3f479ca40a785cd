// diagram_panel.js: switches between the diagrams, and binds the zoom buttons and the state search.

const ZOOM_FACTOR = 1.3;

class DiagramPanel {
  diagram; // the visible one
  #data; #diagrams = new Map();
  #stepMachine; // whose diagram shows while no state is selected
  #selectedDiagram;

  constructor(data) {
    this.#data = data;
    this.showMachine(data.systemSVG ? undefined : data.machines[0]);
    getElement("zoom-in").onclick = () => this.diagram.viewport.zoomToTargets(ZOOM_FACTOR);
    getElement("zoom-out").onclick = () => this.diagram.viewport.zoomToTargets(1 / ZOOM_FACTOR);
    getElement("zoom-fit").onclick = () => this.diagram.viewport.fitToContainer();
    getElement("close-state").onclick = () => this.closeState();

    const search = getElement("state-search"), getQuery = () => search.value.trim().toLowerCase();
    search.oninput = () => {
      if (!getQuery()) return this.closeState();
      const matches = searchStates(data.machines, getQuery());
      this.#showPanel(`${formatCount(matches.length, "state")} found`, renderStateMatches(matches, data.machines.length > 1, this.selectState));
    };
    search.onkeydown = (event) => {
      if (event.key === "Escape") this.closeState();
      const [best] = event.key === "Enter" && getQuery() ? searchStates(data.machines, getQuery()) : [];
      if (best) this.selectState(best.machine, best.index);
    };
  }

  // showMachine shows the diagram of machine or, without one, of the system's links.
  showMachine(machine, name = machine?.group ?? "") {
    this.#stepMachine = [machine, name];
    this.#attachDiagram(machine, name);
  }

  showCounts(machine, counts) { if (this.diagram === this.#diagrams.get(machine)) this.diagram.showCounts(counts); }

  closeState() {
    getElement("state-search").value = "";
    getElement("state-panel").hidden = true;
    this.#attachDiagram(...this.#stepMachine);
    this.#selectedDiagram?.selectState();
    this.#selectedDiagram = undefined;
  }

  selectState = (machine, index) => {
    this.#showPanel(machine.states[index].name, renderStateDetails(machine, index, this.selectState));
    const [stepMachine, stepName] = this.#stepMachine;
    this.#attachDiagram(machine, machine === stepMachine ? stepName : machine.group);
    if (this.#selectedDiagram !== this.diagram) this.#selectedDiagram?.selectState();
    (this.#selectedDiagram = this.diagram).selectState(index);
    focusSteps();
  };

  #showPanel(title, content) {
    getElement("state-panel").hidden = false;
    getElement("state-title").textContent = title;
    setChildren(getElement("state-details"), content);
    getElement("state-panel").scrollTop = 0;
  }

  #attachDiagram(machine, name) {
    getElement("diagram-name").textContent = name;
    this.diagram = this.#diagrams.get(machine) ?? (machine
      ? new Diagram(machine.svg, `The states and transitions of ${machine.name}`, machine, (index) => this.selectState(machine, index))
      : new Diagram(this.#data.systemSVG, `The instances and links of ${this.#data.name}`));
    this.#diagrams.set(machine, this.diagram);
    this.diagram.attachToPage();
  }
}
