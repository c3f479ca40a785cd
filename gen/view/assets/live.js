// live.js: connects the components of a page that follows a program, and polls live.go for its status.

const POLL_INTERVAL = 1000;

const data = JSON.parse(getElement("data").textContent);
// key is that of an instance. started tells it from an instance with the same key in a later process.
let selection = { machine: data.machines[0] };
let selected; // the latest details of that instance
let shownStepCount; // of the run in the player
let shownLeafNames; // set while the diagram shows the current leaves instead of a step
let cancelPoll, lastUpdateTime;

document.body.classList.add("live");
getElement("toggle-findings").textContent = "Instances";
getElement("findings").ariaLabel = "Instances";
initializeHeader(data);
const diagramPanel = new DiagramPanel(data);
const fragmentHistory = new FragmentHistory(
  () => ({ machine: data.machines.length > 1 ? selection.machine.name : undefined, state: selection.state, problem: selection.problem, instance: selection.key }),
  (params) => changeSelection({
    machine: data.machines.find(({ name }) => name === params.get("machine")) ?? data.machines[0],
    state: params.get("state") ?? undefined,
    problem: PROBLEM_LABELS.has(params.get("problem")) ? params.get("problem") : undefined,
    key: params.get("instance") ?? undefined,
  }));
const liveInstances = new LiveInstances({
  machines: data.machines,
  onMachineSelect: (machine) => changeSelection({ machine, state: undefined, problem: undefined, key: undefined }),
  onStateSelect: (state) => changeSelection({ state: state === selection.state ? undefined : state, problem: undefined }),
  onProblemSelect: (problem) => changeSelection({ problem: problem === selection.problem ? undefined : problem, state: undefined }),
  onInstanceSelect: (key) => changeSelection({ key }),
  onFilter: (idPart) => changeSelection({ idPart }),
});
const player = new Player({
  renderRow: renderTableRow,
  onStep(step) {
    renderInspector(selection.machine, player.timeline, step, false, diagramPanel.selectState);
    shownLeafNames = undefined;
    if (isFollowingBlockedStep()) showCurrentLeaves();
    else diagramPanel.diagram.showStep(player.timeline, step);
    getElement("follow").hidden = isFollowing();
  },
});
getElement("follow").onclick = () => {
  player.jumpToStep(Infinity);
  showRecentSteps();
  focusSteps();
};
bindShortcuts({ player, diagramPanel, picker: liveInstances.picker });
document.addEventListener("visibilitychange", pollStatus);
fragmentHistory.restoreState();

// The timeline is paused while the user looks at an earlier step.
function isFollowing() { return !player.run || player.index === player.timeline.length - 1; }

// A step that a hook blocks is not in the timeline, and may have exited the last recorded state.
function isFollowingBlockedStep() { return isFollowing() && selected.hook?.slow; }

// showCurrentLeaves does nothing if the leaves are unchanged, so that a poll does not undo a pan.
function showCurrentLeaves() {
  const names = (selected.leaves ?? []).map(({ name }) => name);
  if (names.join() === shownLeafNames) return;
  shownLeafNames = names.join();
  diagramPanel.diagram.showLeaves(names.map((name) => selection.machine.states.findIndex((state) => state.name === name)));
}

function changeSelection(changes) {
  const previous = selection;
  selection = { ...selection, ...changes };
  if ("key" in changes && (selection.key !== previous.key || !selected) || selection.machine !== previous.machine) {
    selection.started = undefined;
    clearInstance();
  }
  if (selection.machine !== previous.machine) diagramPanel.closeState();
  diagramPanel.showMachine(selection.machine);
  getElement("machine").selectedIndex = data.machines.indexOf(selection.machine);
  if (!("idPart" in changes)) fragmentHistory.recordState(true);
  pollStatus();
}

function clearInstance() {
  selected = shownStepCount = shownLeafNames = undefined;
  player.closeRun();
  diagramPanel.diagram.clearStep();
  getElement("player").classList.add("loading");
}

// pollStatus replaces any poll in progress, and repeats while the page is visible.
async function pollStatus() {
  cancelPoll?.();
  if (document.hidden) return;
  const controller = new AbortController();
  let timer;
  cancelPoll = () => {
    controller.abort();
    clearTimeout(timer);
  };
  const query = new URLSearchParams({
    machine: selection.machine.name, state: selection.state ?? "", problem: selection.problem ?? "", id: selection.idPart ?? "", instance: selection.key ?? "",
  });
  const status = await fetch(`status?${query}`, { signal: controller.signal }).then((response) => response.json())
    .catch(() => ({ error: "`ordain view` has stopped; run it again, and open the URL that it prints" }));
  if (controller.signal.aborted) return;
  timer = setTimeout(pollStatus, POLL_INTERVAL);
  document.body.classList.toggle("stale", Boolean(status.error));
  if (status.error) {
    showSummary("disconnected", lastUpdateTime ? `Showing the instances as of ${lastUpdateTime.toLocaleTimeString()}, and retrying` : "Retrying");
    showNotice(`The connection is lost: ${status.error}.`);
  } else {
    lastUpdateTime = new Date();
    showStatus(status);
  }
}

function showStatus(status) {
  const now = Date.parse(status.time);
  showSummary("live", `Following ${selection.machine.name} at ${data.registryURL}`);
  liveInstances.showStatus(status, now, selection);
  diagramPanel.showCounts(selection.machine, status.counts.map(({ index, count, since }) => [index, `${count} · ${formatAge(since, now).split(" ")[0]}`]));

  selection.started ??= status.selected?.started;
  const isGone = selection.key !== undefined && (!status.selected || status.selected.started !== selection.started);
  showNotice(status.warning ?? (isGone ? "The program no longer has the selected instance: it has ended and been evicted, or the program has restarted." : ""));
  if (isGone || !status.selected) {
    clearInstance();
    getElement("player").hidden = true;
    return;
  }
  selected = status.selected;
  getElement("player").hidden = false;
  getElement("player").classList.remove("loading");
  renderLiveDetails(selected, now);
  showRecentSteps();
}

function showRecentSteps() {
  const { id, key, run, steps } = selected, title = id ?? `#${key}`;
  getElement("player").classList.toggle("no-steps", !run);
  if (!run) {
    player.closeRun();
    shownStepCount = undefined;
    getElement("run-title").textContent = title;
  } else if (isFollowing() && steps !== shownStepCount) {
    shownStepCount = steps;
    player.openStep(new Run({ title }, run, data.machines), undefined, Infinity);
  }
  if (!run || isFollowingBlockedStep()) showCurrentLeaves();
  getElement("follow").textContent = `Paused. Follow ${steps > shownStepCount ? `(${formatCount(steps - shownStepCount, "new step")})` : ""}`;
}
