// sequence.js: draws a system's timeline as a sequence diagram. Each row draws its own part
// of every arrow, from the row that sends a message to the row that takes it.

// The width in lanes of an arrow that is never taken, or that returns to its sender.
const STUB_LENGTH = 0.3;

class SequenceRows {
  #run;

  constructor() {
    getElement("steps").addEventListener("scroll", () => { getElement("lanes").scrollLeft = getElement("steps").scrollLeft; });
  }

  loadRun(run) {
    this.#run = run;
    getElement("player").style.setProperty("--lane-count", run.lanes.length);
    const parts = run.lanes.map(({ id }) => id.match(/^(.*?)(\[\d+\])?$/s)), renderName = createNameRenderer(parts.map(([, group]) => group));
    setChildren(getElement("lanes"), createElement("div", parts.map(([id, group, member]) =>
      createElement("div.lane", setAttributes(createElement("div", setAttributes(renderName(group), { title: id }), member), { title: id })))));
  }

  // revealLane highlights a lifeline's name, and scrolls to it.
  revealLane(lane) {
    const names = getElement("lanes").querySelectorAll(".lane"), steps = getElement("steps");
    names.forEach((name, index) => name.classList.toggle("acting", index === lane));
    const laneWidth = names[lane].getBoundingClientRect().width;
    const visibleWidth = laneWidth * names.length - (steps.scrollWidth - steps.clientWidth);
    steps.scrollLeft = clampNumber(steps.scrollLeft, (lane + 1) * laneWidth - visibleWidth, lane * laneWidth);
  }

  renderRow(step) {
    const row = step.index, { kind, icon, description } = describeRow(step);
    const result = step.refusal || `→ ${step.state}`;
    const text = [step.id, step.input, step.arrival, ...step.actions.slice(0, MAX_ITEMS), result].filter(Boolean).join(", ");
    const label = createElement("span.label", step.input, createElement("span.result", ` ${result.replace(/^refused: /, "")}`));
    const svg = createSVGElement("svg", { "aria-hidden": true },
      this.#run.listMessages(row).flatMap((message) => this.#drawMessage(message, row)),
      !step.message && createSVGElement("circle", { class: "input", cx: `${this.#getPosition(step.lane)}%`, cy: "50%", r: 4 }));
    const element = createElement(`div.row${kind}`, createElement("span.number", createElement("b", icon), String(row)), createElement("div.lifelines", svg), label);
    return setAttributes(element, { title: text, "aria-label": [`Step ${row}`, description, text].filter(Boolean).join(", ") });
  }

  // getPosition returns the distance of lane from the left edge, in percent.
  #getPosition(lane) { return (lane + 0.5) / this.#run.lanes.length * 100; }

  #drawMessage({ from, to, sentAt, takenAt }, row) {
    const getY = (other) => (other - row + 0.5) * ROW_HEIGHT;
    const drawLine = (className, tailLane, tailRow, headLane, headRow) => createSVGElement("line", {
      class: className, x1: `${this.#getPosition(tailLane)}%`, y1: getY(tailRow), x2: `${this.#getPosition(headLane)}%`, y2: getY(headRow),
    });
    const stubLane = from + (to < from ? -STUB_LENGTH : STUB_LENGTH);
    if (takenAt.length === 0) return row === sentAt ? [drawLine("undelivered", from, row, stubLane, row + 0.3)] : [];
    // Only the next few duplicates are drawn, since there is no limit to their number.
    const first = takenAt.findIndex((other) => other >= row);
    return first < 0 ? [] : takenAt.slice(first, first + MAX_ITEMS).flatMap((takenRow) => {
      const className = this.#run.isLost(takenRow) ? "lost" : takenRow === takenAt[0] ? "delivered" : "delivered duplicate";
      if (from !== to) return drawLine(className, from, sentAt, to, takenRow);
      const middleRow = (sentAt + takenRow) / 2;
      return [drawLine("", from, sentAt, stubLane, middleRow), drawLine(className, stubLane, middleRow, to, takenRow)];
    });
  }
}
