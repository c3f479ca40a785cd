// findings.js: lists the trace, the verdicts, the warnings and the assumptions.

const renderHeading = (text) => createElement("h2", text);

class Findings {
  runs = []; // in the order of their cards
  picker; // of the trace's instances, if it has several
  #machines; #onSelect;
  #cardsByRun = new Map();
  #lastTimelines = new Map(); // by run

  // onSelect takes a run, and may take one of its timelines.
  constructor({ check, trace, machines }, onSelect) {
    this.#machines = machines;
    this.#onSelect = onSelect;
    const renderDiagnostics = (texts) => createElement("ul.diagnostics", texts.map((text) => createElement("li", renderMessage(text))));
    // Failures precede the properties, whose list may be long.
    const hasOtherFailures = check.others?.some(({ verdict }) => verdict === "failed");
    setChildren(getElement("findings"),
      getElement("doc"),
      check.unfinished && setAttributes(createElement("p.notice.unfinished", renderMessage(check.unfinished)), { id: "unfinished" }),
      trace && this.#renderTraceSection(trace),
      hasOtherFailures && [renderHeading("Failures"), this.#renderCards(check.others)],
      check.properties && [renderHeading("Properties"), this.#renderCards(check.properties)],
      check.others && !hasOtherFailures && [renderHeading("Other checks"), this.#renderCards(check.others)],
      check.warnings && [renderHeading("Warnings"), renderDiagnostics(check.warnings)],
      check.assumptions && createElement("details", createElement("summary", `Assumptions (${check.assumptions.length})`), renderDiagnostics(check.assumptions)),
      this.runs.length === 0 && createElement("p.muted.hint", renderMessage("There is no run to step through. To see one of your program's, use `ordain view SPEC TRACE`.")));
  }

  showSelected(run, timeline) {
    for (const [other, card] of this.#cardsByRun) card.setAttribute("aria-current", other === run);
    this.#lastTimelines.set(run, timeline);
    this.picker?.showSelected(timeline);
  }

  // A card with a run to show is a button.
  #renderCard({ verdict, title, sentence, notes = [] }, run) {
    const refusalBadge = run?.isTraceFile && run.refusals.length > 0 && [createElement("span.badge.refused", `${run.refusals.length} refused`), " "];
    const children = [
      createElement("span.title", createElement("span", title), " ", refusalBadge, renderBadge(verdict)),
      sentence && createElement("code.sentence", sentence),
      notes.map((note) => createElement("span.note", renderMessage(note)))];
    if (!run) return createElement("div.card", children);
    this.runs.push(run);
    return this.#cardsByRun.set(run, createButton(".card", () => this.#onSelect(run, this.#lastTimelines.get(run)), children)).get(run);
  }

  #renderCards(findings) {
    const failedFirst = findings.toSorted((a, b) => (b.verdict === "failed") - (a.verdict === "failed"));
    return createElement("ul", failedFirst.map((finding) => createElement("li",
      this.#renderCard(finding, finding.run && new Run({ key: finding.key, title: `Counterexample: ${finding.title}` }, finding.run, this.#machines)))));
  }

  #renderTraceSection({ name, summary, notes = [], run: columns }) {
    const run = new Run({ key: "trace", title: name, isTraceFile: true }, columns, this.#machines);
    if (run.timelines.length > 1) {
      this.picker = new InstancePicker({
        placeholder: "Filter instances by id",
        getText: ({ label }) => label,
        renderDetails: ({ number, length, failures, refusalCount }) => [
          `#${number + 1}:`,
          failures.length > 0 && createElement("b.failure", ` ${failures.length} failing,`),
          refusalCount > 0 && createElement("b.refused", ` ${refusalCount} refused,`),
          ` ${formatCount(length, "step")}`],
        onSelect: (instance) => this.#onSelect(run, instance),
      });
      // Failing instances come first, so that they are visible without scrolling.
      this.picker.setInstances(run.timelines.toSorted((a, b) => Math.sign(b.failures.length) - Math.sign(a.failures.length)));
    }
    const card = this.#renderCard({ verdict: run.failures.length > 0 ? "failed" : "ok", title: name, notes: [summary] }, run);
    return [renderHeading("Trace"), card, this.picker?.elements, createElement("ul.diagnostics.trace-notes", notes.map((note) => createElement("li", renderMessage(note))))];
  }
}
