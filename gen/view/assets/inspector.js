// inspector.js: displays the details of the current step.

// A step that loops has thousands of transitions and actions.
const MAX_ITEMS = 40;

function renderItems(list, render, maxItems = MAX_ITEMS) {
  return list.length === 0 ? createElement("span.muted", "none") : createElement("ul",
    list.slice(0, maxItems).map(render),
    list.length > maxItems && createElement("li.muted", `and ${list.length - maxItems} more`));
}

const renderAnnotation = (text) => text && createElement("span.muted", ` ${text}`);

// listAncestors returns the indexes of a state and its ancestors, outermost first.
const listAncestors = (machine, index) => (index < 0 ? [] : [...listAncestors(machine, machine.states[index].parent), index]);

// instance may be a SystemRun, whose steps have an id and may have a message.
// onStateClick takes machine and the index of a state.
function renderInspector(machine, instance, step, isTraceFile, onStateClick) {
  const renderEntry = (term, ...details) => [createElement("dt", term), setAttributes(createElement("dd", details), { id: `step-${term}` })];
  const renderPair = ([name, status]) => createElement("li", createElement("code", name), renderAnnotation(status));
  const renderLeaf = (index) => {
    const leaf = machine.states[index], path = listAncestors(machine, index).map((ancestor) => machine.states[ancestor].name);
    return createElement("li", createButton(".link", () => onStateClick(machine, index), createElement("code", path.join(" › "))), leaf.doc && createElement("p.muted", renderMessage(leaf.doc)));
  };

  const isVerified = !step.isSkipped, { actions, refusal } = step.failure?.expected ?? step;
  const vars = isVerified ? instance.computeVars(step.index) : step.assignments.map(([name, value]) => ({ name, value }));
  const last = instance.length - 1, cycle = instance.cycleStart === last ? `Step ${last}` : `Steps ${instance.cycleStart} to ${last}`;

  setChildren(getElement("inspector"),
    step.failure && renderFailureNotice(machine, step, isTraceFile),
    step.isSkipped && createElement("p.notice.skipped", describeSkippedStep(instance, step)),
    step.inCycle && createElement("p.notice.cycle", `${cycle} can repeat indefinitely.`),
    createElement("dl",
      step.id && renderEntry("instance", createElement("code", step.id)),
      step.message && renderEntry("from", createElement("code", instance.lanes[step.message.from].id), renderAnnotation(step.arrival)),
      renderEntry("event", createElement("code", step.input), renderAnnotation(refusal)),
      renderEntry("state", isVerified || step.leaves.length > 0 ? renderItems(step.leaves, renderLeaf) : createElement("code", step.state)),
      isVerified && machine.hasGuards && renderEntry("guards", renderItems(step.answers, renderPair)),
      isVerified && renderEntry("transitions", renderItems(step.rules, (i) => createElement("li", createElement("code", machine.rules[i].text), renderAnnotation(`line\u00a0${machine.rules[i].line}`)))),
      renderEntry("actions", renderItems(actions, (call, i) => createElement("li", createElement(i === step.failure?.actionIndex ? "code.offending-action" : "code", call)))),
      vars.length > 0 && renderEntry(isVerified ? "vars" : "changed", createElement("ul.chips", vars.map(({ name, value, previous }) => previous === undefined
        ? createElement("li", `${name} = ${value}`)
        : createElement("li.changed", `${name} = ${value}`, renderAnnotation(`was ${previous}`))))),
      isVerified && machine.hasTimers && renderEntry("armed", renderItems(step.armed, renderPair)),
      isVerified && machine.hasTasks && renderEntry("tasks", renderItems(step.tasks, renderPair)),
      isTraceFile && renderEntry("trace", `line ${step.line}`, renderAnnotation(step.time)),
      !isTraceFile && step.time && renderEntry("time", step.time)));

  getElement("announcement").textContent = `Step ${step.number}: ${step.id ? `${step.id}, ` : ""}${step.input}, now in ${formatLeaves(machine, step)}. ${step.failure?.message ?? ""}`;
}

function describeSkippedStep(instance, step) {
  const failureIndex = instance.failures.findLast((index) => index < step.index);
  const followsMismatch = failureIndex >= 0 && instance.getStep(failureIndex).failure.expected;
  const cause = followsMismatch ? `step ${instance.firstStepNumber + failureIndex} differs from the spec` : "the spec does not cover a stopped or broken instance, or a lost message";
  return `This step is shown as recorded. It is not verified, because ${cause}.`;
}

function renderFailureNotice(machine, { failure, line, id }, isTraceFile) {
  const rule = machine.rules[failure.rule];
  const subject = id ? "system" : "spec";
  let heading = `The ${subject} fails here`;
  if (failure.property) heading = `Violates “${failure.property}”`;
  else if (isTraceFile || failure.expected) heading = `${isTraceFile ? `Line ${line}` : "This step"} does not conform to the ${subject}`;
  return createElement("div.notice.failure",
    createElement("strong", heading),
    createElement("p", renderMessage(failure.message)),
    rule && createElement("p", createElement("code", rule.text), ` at ${machine.file}:${rule.line}`),
    failure.expected && createElement("p", `The diagram and the values below show the ${subject}'s step. Later steps of this ${id ? "run" : "instance"} are shown as recorded, and not verified.`));
}
