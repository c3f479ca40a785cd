// timeline.js: the list of steps, and its navigation controls.

// describeRow returns the classes, the icon and the description of a step's row.
function describeRow(step) {
  const markers = [
    step.failure && [".failure", "✕", "failed"],
    isRefusal(step.refusal) && [".refused", "⊘", ""],
    step.inCycle && [".cycle", "↻", "in the cycle"],
    step.isSkipped && [".skipped", "", "not verified"],
  ].filter(Boolean);
  const kind = step.failure ? ".failure" : markers.map(([className]) => className).join("");
  return { kind: kind + (step.refusal ? ".has-reason" : ""), icon: markers[0]?.[1], description: markers.map(([, , text]) => text).filter(Boolean).join(", ") };
}

function renderTableRow(step) {
  const { kind, icon, description } = describeRow(step);
  const texts = step.refusal ? [step.input, step.refusal] : [step.input, step.actions.slice(0, MAX_ITEMS).join(", "), step.state];
  const row = createElement(`div.row${kind}`, createElement("span.number", createElement("b", icon), String(step.number)), texts.map((text) => setAttributes(createElement("span", text), { title: text })));
  return setAttributes(row, { "aria-label": [`Step ${step.number}`, description, ...texts].filter(Boolean).join(", ") });
}

// A Player shows one step of one timeline of a Run.
class Player {
  run; timeline; index = 0;
  #onStep; #onLoad; #list;

  // renderRow takes a step. onStep takes the step, and whether the user jumped to it instead of stepping.
  // onLoad is called before the first row of another timeline is rendered.
  constructor({ renderRow, onStep, onLoad }) {
    this.#onStep = onStep;
    this.#onLoad = onLoad;
    this.#list = new VirtualList(getElement("steps"), (index) => {
      const row = renderRow(this.timeline.getStep(index));
      row.classList.toggle("match", this.matches.hasPosition(this.run.getPosition(this.timeline, index)));
      return row;
    }, (index) => this.goToStep(index));

    const jumpToPosition = (position) => this.openStep(this.run, ...this.run.locateStep(position));
    this.failures = new Marks("failures", (count) => `${count} failing`, jumpToPosition);
    this.refusals = new Marks("refusals", (count) => `${count} refused`, jumpToPosition);
    this.matches = new Marks("matches", (count) => (count === 1 ? "1 match" : `${count} matches`), jumpToPosition);

    getElement("first").onclick = () => this.jumpToStep(0);
    getElement("previous").onclick = () => this.goToPreviousStep();
    getElement("next").onclick = () => this.goToNextStep();
    getElement("last").onclick = () => this.jumpToStep(Infinity);
    // A drag of the slider is one jump.
    let isDragging = false;
    getElement("slider").oninput = (event) => {
      this.openStep(this.run, this.timeline, Number(event.target.value), !isDragging);
      isDragging = true;
    };
    getElement("slider").onchange = () => { isDragging = false; };
    this.#bindNumberInput("position", (number) => this.jumpToStep(number - this.timeline.firstStepNumber));
    this.#bindNumberInput("line", (line) => jumpToPosition(this.run.findLine(line)));
    getElement("search").oninput = () => {
      this.#updateMatches();
      this.#list.updateRows();
    };
    getElement("search").onkeydown = (event) => {
      if (event.key === "Enter") event.shiftKey ? this.matches.goToPrevious() : this.matches.goToNext();
    };
  }

  // openStep shows a step of run. The defaults are the first failing step, or else the start.
  openStep(run, timeline = run.defaultTimeline, index = timeline.failures[0] ?? 0, isJump = true) {
    if (run !== this.run) this.#loadRun(run);
    if (timeline !== this.timeline) this.#loadTimeline(timeline);
    this.index = getElement("slider").value = clampNumber(index, 0, timeline.length - 1);
    const step = timeline.getStep(this.index);
    this.#setNumberInput("position", step.number);
    this.#setNumberInput("line", step.line);
    for (const marks of [this.failures, this.refusals, this.matches]) marks.setCurrent(run.getPosition(timeline, this.index));
    this.#onStep(step, isJump);
    this.#list.selectRow(this.index);
  }

  closeRun() {
    this.run = this.timeline = undefined;
    this.#list.resetRows(0);
    for (const marks of [this.failures, this.refusals, this.matches]) marks.setPositions([]);
  }

  jumpToStep(index) { if (this.run) this.openStep(this.run, this.timeline, index); }

  goToStep(index) { if (this.run) this.openStep(this.run, this.timeline, index, false); }

  goToPreviousStep() { this.goToStep(this.index - 1); }

  // goToNextStep wraps from the end of a cycle to its start.
  goToNextStep() { this.goToStep(this.index + 1 === this.timeline?.length ? this.timeline.cycleStart : this.index + 1); }

  turnPage(direction) { this.#list.moveSelection(direction * this.#list.countPageRows()); }

  #loadRun(run) {
    this.run = run;
    getElement("player").hidden = false;
    getElement("line").parentElement.hidden = !run.isTraceFile;
    this.failures.setPositions(run.failures);
    this.refusals.setPositions(run.refusals);
    this.#updateMatches();
  }

  #loadTimeline(timeline) {
    this.timeline = timeline;
    const isNamed = this.run.isTraceFile && (this.run.timelines.length > 1 || timeline.id);
    getElement("run-title").textContent = isNamed ? `${this.run.title}: ${timeline.label}` : this.run.title;
    getElement("slider").max = timeline.length - 1;
    getElement("length").textContent = timeline.firstStepNumber + timeline.length - 1;
    getElement("player").style.setProperty("--digits", String(timeline.firstStepNumber + timeline.length).length);
    this.#onLoad?.();
    this.#list.resetRows(timeline.length);
  }

  #updateMatches() {
    const query = getElement("search").value;
    this.matches.setPositions(this.run.searchSteps(query), query.trim() !== "");
  }

  // bindNumberInput calls onCommit when a changed number is entered or loses the focus. Other text is discarded.
  #bindNumberInput(id, onCommit) {
    const input = getElement(id);
    input.onfocus = () => input.select();
    input.onblur = () => {
      const text = input.value.replace(/[\s,_]/g, "");
      input.value = input.dataset.current;
      if (/^\d+$/.test(text) && text !== input.dataset.current) onCommit(Number(text));
    };
    input.onkeydown = (event) => { if (event.key === "Enter") focusSteps(); };
  }

  // setNumberInput keeps a number that is being typed.
  #setNumberInput(id, number) {
    const input = getElement(id), isBeingTyped = input === document.activeElement && input.value !== input.dataset.current;
    if (input.dataset.current !== String(number) && !isBeingTyped) input.value = number;
    input.dataset.current = number;
  }
}

// focusSteps takes the focus from a text input, so that keys are shortcuts again.
function focusSteps() {
  document.activeElement?.blur();
  getElement("steps").focus({ preventScroll: true });
}
