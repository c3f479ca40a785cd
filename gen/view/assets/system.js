// system.js: displays every instance and queue of a system after the current step.

// A system has at most this many instances.
const MAX_SYSTEM_ITEMS = 1024;

function renderSystemState(run, step) {
  if (step.isSkipped) {
    setChildren(getElement("members"), createElement("p.muted", "The instances and queues are unknown in a step that is not verified."));
    setChildren(getElement("queues"));
    return;
  }
  const renderMember = ({ id, machine }, lane) => {
    const row = run.findLatestRow(lane, step.index);
    const state = row === undefined ? "" : formatLeaves(machine, run.getStep(row));
    const vars = state ? run.computeVars(row) : [];
    return createElement(lane === step.lane ? "li.acting" : "li",
      createElement("code.id", id), " ", state ? createElement("code.state", state) : createElement("span.muted", "not started"),
      vars.length > 0 && createElement("ul.chips", vars.map(({ name, value, previous }) =>
        createElement(row === step.index && previous !== undefined ? "li.changed" : "li", `${name} = ${value}`))));
  };
  const renderQueue = (messages) => createElement("li",
    createElement("code.id", `${run.lanes[messages[0].from].id} → ${run.lanes[messages[0].to].id}`),
    setAttributes(renderItems(messages, ({ label, sentAt }) =>
      setAttributes(createElement(sentAt === step.index ? "li.changed" : "li", label), { title: `sent in step ${sentAt}` })), { class: "chips" }));

  setChildren(getElement("members"), createElement("h2", "Instances"), renderItems(run.lanes, renderMember, MAX_SYSTEM_ITEMS));
  setChildren(getElement("queues"), createElement("h2", "Queues, oldest first"), renderItems(run.listQueues(step.index), renderQueue, MAX_SYSTEM_ITEMS));
}
