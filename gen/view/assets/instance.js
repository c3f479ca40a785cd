// instance.js: reads one instance's steps from the columns that run.go writes.

const getCell = (column, row) => column.values[column.rows[row]];
const isRefusal = (text) => text.startsWith("refused");
const formatLeaves = (machine, step) => step.leaves.map((index) => machine.states[index].name).join(", ");

function splitInstances(run) {
  const skippedRows = new Set(run.skippedRows);
  const instances = run.ids.map((id, number) => new Instance(run, skippedRows, id, number));
  run.instance.forEach((number, row) => {
    const instance = instances[number];
    if (row in run.failures) instance.failures.push(instance.length);
    if (isRefusal(getCell(run.refusal, row))) instance.refusalCount++;
    instance.rows.push(row);
  });
  return instances;
}

// An Instance is the steps of one machine in a run, numbered from 0.
class Instance {
  rows = [];
  failures = [];
  refusalCount = 0;
  #skippedRows;

  constructor(run, skippedRows, id, number) {
    this.#skippedRows = skippedRows;
    this.run = run;
    this.id = id;
    this.number = number;
  }

  get length() { return this.rows.length; }
  get firstStepNumber() { return this.run.firstStepNumber; }
  get label() { return `#${this.number + 1} ${this.id}`.trim(); }
  // cycleStart equals length if the run has no cycle.
  get cycleStart() { return this.rows.findLastIndex((row) => row < this.run.line.length - this.run.cycleLength) + 1; }

  getStep(index) {
    const run = this.run, row = this.rows[index], second = getCell(run.second, row);
    return {
      index,
      number: index + run.firstStepNumber,
      line: run.line[row],
      input: getCell(run.input, row),
      refusal: getCell(run.refusal, row),
      actions: getCell(run.actions, row),
      state: getCell(run.state, row),
      assignments: getCell(run.assignments, row),
      rules: getCell(run.rules, row),
      leaves: getCell(run.leaves, row),
      exited: getCell(run.exited, row),
      answers: getCell(run.answers, row),
      tasks: getCell(run.tasks, row),
      armed: getCell(run.armed, row),
      time: second && `${second}.${String(run.nanos[row]).padStart(9, "0")}`.replace(/\.?0*$/, " UTC"),
      failure: run.failures[row],
      isSkipped: this.#skippedRows.has(row),
      inCycle: index >= this.cycleStart,
    };
  }

  // computeVars returns the vars after the step at index. A var that the step changed has a `previous` value.
  computeVars(index) {
    const getAssignments = (i) => getCell(this.run.assignments, this.rows[i]);
    const vars = new Map();
    for (const [name, value] of getAssignments(0)) vars.set(name, { name, value });
    const unresolved = new Set(vars.keys());
    for (let i = index - 1; i > 0 && unresolved.size > 0; i--) {
      for (const [name, value] of getAssignments(i)) if (unresolved.delete(name)) vars.get(name).value = value;
    }
    if (index > 0) {
      for (const [name, value] of getAssignments(index)) vars.set(name, { name, value, previous: vars.get(name).value });
    }
    return [...vars.values()];
  }
}
