// main.js: connects the components of a page that is a file.

const data = JSON.parse(getElement("data").textContent);
const sequence = data.systemSVG && new SequenceRows();
if (sequence) {
  document.body.classList.add("system");
  getElement("side").append(getElement("inspector"));
}
initializeHeader(data);
const diagramPanel = new DiagramPanel(data);
const findings = new Findings(data, (run, timeline) => player.openStep(run, timeline));
const fragmentHistory = new FragmentHistory(getFragmentFields, restoreFragment);
const player = new Player({
  renderRow: sequence ? (step) => sequence.renderRow(step) : renderTableRow,
  onLoad: () => sequence?.loadRun(player.timeline),
  onStep(step, isJump) {
    showNotice("");
    findings.showSelected(player.run, player.timeline);
    renderInspector(step.machine ?? data.machines[0], player.timeline, step, player.run.isTraceFile, diagramPanel.selectState);
    if (sequence) showSystemStep(player.timeline, step);
    else diagramPanel.diagram.showStep(player.timeline, step);
    fragmentHistory.recordState(isJump);
  },
});

const traceFailureCount = data.trace ? findings.runs[0].failures.length : 0;
if (traceFailureCount > 0) showSummary("failed", `The trace has ${formatCount(traceFailureCount, "failing step")}. ${data.check.summary}`);
else showSummary(data.check.verdict, data.check.summary);

let isShowingLinks = false;
getElement("toggle-links").onclick = () => {
  getElement("toggle-links").ariaPressed = isShowingLinks = !isShowingLinks;
  player.goToStep(player.index);
};
bindShortcuts({ player, diagramPanel, picker: findings.picker });
fragmentHistory.restoreState();

function showSystemStep(run, step) {
  diagramPanel.showMachine(isShowingLinks ? undefined : step.machine, isShowingLinks ? data.name : step.id);
  if (!isShowingLinks) diagramPanel.diagram.showStep(...run.getOwnStep(step.index));
  sequence.revealLane(step.lane);
  renderSystemState(run, step);
}

function getFragmentFields() {
  const { run, timeline, index } = player;
  return run && {
    run: findings.runs.length > 1 ? run.key : undefined,
    instance: run.timelines.length > 1 ? run.getTimelineKey(timeline) : undefined,
    step: index,
  };
}

// restoreFragment shows the defaults for the first field that the page lacks, and for those after it.
function restoreFragment(params) {
  let missing;
  const findField = (name, find) => {
    if (missing || !params.has(name)) return undefined;
    const found = find(params.get(name));
    if (found === undefined) missing = `The URL names the ${name} “${params.get(name)}”, which is not on this page.`;
    return found;
  };
  const parseIndex = (text, limit) => (/^\d+$/.test(text) && Number(text) < limit ? Number(text) : undefined);
  const run = findField("run", (key) => findings.runs.find((other) => other.key === key)) ?? findings.runs[0];
  if (run) {
    const line = findField("line", (text) => parseIndex(text, Infinity));
    const timeline = findField("instance", (key) => run.findTimeline(key)) ?? run.defaultTimeline;
    const index = findField("step", (text) => parseIndex(text, timeline.length));
    player.openStep(run, ...(line === undefined ? [timeline, index] : run.locateStep(run.findLine(line))));
  }
  showNotice(missing ?? "");
}
