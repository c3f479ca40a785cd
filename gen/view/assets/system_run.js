// system_run.js: reads the columns that system.go writes.

// Messages are indexed by blocks of this many rows.
const BLOCK_LENGTH = 256;

// A SystemRun is every line of a system's run. The timeline and the inspector read it as they do an Instance.
class SystemRun {
  id = "";
  number = 0;
  firstStepNumber = 0;
  #run; #instances; #messagesByBlock;
  #indexes = []; // by row: the index among its instance's steps
  #rowsByLane;

  constructor(run, machines) {
    this.#run = run;
    this.#instances = splitInstances(run);
    this.length = run.line.length;
    this.rows = [...run.line.keys()];
    this.cycleStart = this.length - run.cycleLength;
    this.failures = Object.keys(run.failures).map(Number);
    this.lanes = run.sequence.lanes.map(({ id, machine }) => ({ id, machine: machines[machine] }));

    const stepCounts = this.#instances.map(() => 0);
    this.#rowsByLane = this.lanes.map(() => []);
    run.instance.forEach((number, row) => {
      this.#indexes.push(stepCounts[number]++);
      this.#rowsByLane[run.sequence.lane[row]].push(row);
    });

    this.#messagesByBlock = Array.from({ length: Math.ceil(this.length / BLOCK_LENGTH) }, () => []);
    const { sentAt, removedAt } = run.sequence.messages;
    sentAt.forEach((row, index) => {
      const lastRow = removedAt[index] < 0 ? this.length - 1 : removedAt[index];
      for (let block = Math.floor(row / BLOCK_LENGTH); block * BLOCK_LENGTH <= lastRow; block++) this.#messagesByBlock[block].push(index);
    });
  }

  // getOwnStep returns the instance that acts in row, and the step as that instance numbers it.
  getOwnStep(row) {
    const instance = this.#instances[this.#run.instance[row]];
    return [instance, instance.getStep(this.#indexes[row])];
  }

  getStep(row) {
    const { lane, taken, arrival } = this.#run.sequence;
    return {
      ...this.getOwnStep(row)[1],
      ...this.lanes[lane[row]],
      index: row,
      number: row,
      inCycle: row >= this.cycleStart,
      lane: lane[row],
      message: taken[row] >= 0 ? this.#getMessage(taken[row]) : undefined,
      arrival: getCell(arrival, row),
    };
  }

  computeVars(row) { return this.#instances[this.#run.instance[row]].computeVars(this.#indexes[row]); }

  isLost(row) { return getCell(this.#run.refusal, row) === "lost"; }

  // listMessages returns the messages that row sends or removes, and those queued during it, oldest first.
  listMessages(row) {
    const { sentAt, removedAt } = this.#run.sequence.messages;
    return this.#messagesByBlock[Math.floor(row / BLOCK_LENGTH)]
      .filter((index) => sentAt[index] <= row && (removedAt[index] < 0 || removedAt[index] >= row))
      .map((index) => this.#getMessage(index));
  }

  // listQueues returns the messages of each queue that has any after row.
  listQueues(row) {
    const queued = this.listMessages(row).filter(({ removedAt }) => removedAt !== row);
    return [...Map.groupBy(queued.sort((a, b) => a.from - b.from || a.to - b.to), ({ from, to }) => `${from} ${to}`).values()];
  }

  // findLatestRow returns the last row of lane from the start of row's run up to row, or undefined.
  findLatestRow(lane, row) {
    const findLastUpToRow = (rows) => rows.findLast((other) => other <= row);
    const latest = findLastUpToRow(this.#rowsByLane[lane]);
    return latest < findLastUpToRow(this.#run.sequence.runStarts) ? undefined : latest;
  }

  #getMessage(index) {
    const { label, from, to, sentAt, takenAt, removedAt } = this.#run.sequence.messages;
    return { label: getCell(label, index), from: from[index], to: to[index], sentAt: sentAt[index], takenAt: takenAt[index], removedAt: removedAt[index] };
  }
}
