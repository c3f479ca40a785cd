// live_details.js: displays what a live instance is doing now.

// formatDuration keeps the two largest units, as "3m 20s".
function formatDuration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const parts = [[Math.floor(seconds / 86400), "d"], [Math.floor(seconds / 3600) % 24, "h"], [Math.floor(seconds / 60) % 60, "m"], [seconds % 60, "s"]];
  return parts.slice(parts.findIndex(([count]) => count > 0)).slice(0, 2).map((part) => part.join("")).join(" ");
}

// now is the program's time, in milliseconds.
const formatAge = (since, now) => formatDuration(now - Date.parse(since));
const formatHook = ({ kind, name }) => (name ? `${kind} ${name}` : kind);

// renderLiveDetails replaces only the entries whose text has changed, so that a selection in another survives.
function renderLiveDetails(instance, now) {
  const { status, leaves = [], hook, queued, started, ended, error, params, vars, timers, tasks } = instance;
  const renderNamed = (name, annotation) => createElement("li", createElement("code", name), renderAnnotation(annotation));
  const renderChips = (pairs) => pairs.length > 0 && createElement("ul.chips", pairs.map(([name, value]) => createElement("li", `${name} = ${value}`)));
  const formatDeadline = (remaining) => (remaining >= 0 ? `fires in ${formatDuration(remaining)}` : `overdue by ${formatDuration(-remaining)}`);
  const entries = {
    status: [status, renderAnnotation(ended ? `${formatAge(ended, now)} ago` : started && `for ${formatAge(started, now)}`), error && createElement("p", createElement("b.failure", error))],
    state: renderItems(leaves, ({ name, since }) => renderNamed(name, !ended && since && `for ${formatAge(since, now)}`)),
    hook: hook && createElement(hook.slow ? "b.failure" : "span", `${formatHook(hook)} has run for ${formatAge(hook.since, now)}`),
    queued: queued && String(queued),
    timers: timers.length > 0 && renderItems(timers, ({ name, deadline }) => renderNamed(name, formatDeadline(Date.parse(deadline) - now))),
    tasks: tasks.length > 0 && renderItems(tasks, (name) => renderNamed(name)),
    vars: renderChips(vars),
    params: renderChips(params),
  };
  for (const [term, content] of Object.entries(entries)) {
    const details = setAttributes(createElement("dd", content), { id: `live-${term}` }), previous = getElement(details.id);
    if (!previous) getElement("live-details").append(createElement("dt", term), details);
    else if (!previous.isEqualNode(details)) previous.replaceWith(details);
  }
}
