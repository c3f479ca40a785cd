// run.js: a trace or a counterexample, and the searches over all of its steps.

// A Run has a timeline for each instance, or one for a system. A position numbers
// the steps of all timelines in turn, so a search finishes one instance before the next.
class Run {
  #columns; #rows; // by position
  #offsets = [0]; // by timeline: the position of its first step
  #timelinesById;
  #searchColumns;

  // key identifies the run in the URL.
  constructor({ key, title, isTraceFile }, columns, machines) {
    Object.assign(this, { key, title, isTraceFile });
    this.#columns = columns;
    this.timelines = columns.sequence ? [new SystemRun(columns, machines)] : splitInstances(columns);
    this.defaultTimeline = this.timelines.find(({ failures }) => failures.length > 0) ?? this.timelines[0];
    this.#rows = this.timelines.flatMap(({ rows }) => rows);
    for (const { length } of this.timelines) this.#offsets.push(this.#offsets.at(-1) + length);
    this.#timelinesById = Map.groupBy(this.timelines, ({ id }) => id);
    this.failures = this.#listPositions((row) => row in columns.failures);
    this.refusals = this.#listPositions((row) => isRefusal(getCell(columns.refusal, row)));
  }

  getPosition(timeline, index) { return this.#offsets[timeline.number] + index; }

  // locateStep returns the timeline and the index of the step at position.
  locateStep(position) {
    const number = this.#columns.sequence ? 0 : this.#columns.instance[this.#rows[position]];
    return [this.timelines[number], position - this.#offsets[number]];
  }

  // findLine returns the position of the first step at or after a trace line, or else that of the last line.
  findLine(line) {
    const row = this.#columns.line.findIndex((other) => other >= line);
    return this.#rows.indexOf(row < 0 ? this.#rows.length - 1 : row);
  }

  // getTimelineKey returns the id of timeline or, if that is ambiguous, "#" and its number.
  getTimelineKey({ id, number }) { return /^(#\d+)?$/.test(id) || this.#timelinesById.get(id).length > 1 ? `#${number + 1}` : id; }

  // findTimeline is the inverse of getTimelineKey. It also takes an ambiguous id, or a number without "#".
  findTimeline(key) { return (/^#\d+$/.test(key) ? undefined : this.#timelinesById.get(key)?.[0]) ?? this.timelines[key.match(/^#?(\d+)$/)?.[1] - 1]; }

  // searchSteps returns the positions of the steps whose text has every word of query, in any case.
  searchSteps(query) {
    const words = query.toLowerCase().match(/\S+/g);
    if (!words) return [];
    this.#searchColumns ??= this.#buildSearchColumns();
    const { failures } = this.#columns;
    const tests = [...new Set(words)].map((word) => {
      // Each distinct value is tested once.
      const columns = this.#searchColumns.map(({ texts, rows }) => ({ rows, matches: texts.map((text) => text.includes(word)) })).filter(({ matches }) => matches.includes(true));
      return (row) => columns.some(({ rows, matches }) => matches[rows[row]]) || failures[row]?.message.toLowerCase().includes(word);
    });
    return this.#listPositions((row) => tests.every((test) => test(row)));
  }

  #buildSearchColumns() {
    const { input, refusal, actions, state, entered, assignments, sequence } = this.#columns;
    const formatValue = (value) => (Array.isArray(value) ? value.map((item) => (Array.isArray(item) ? item.join("=") : item)).join(" ") : value);
    const ids = sequence ? [{ values: sequence.lanes.map(({ id }) => id), rows: sequence.lane }] : [];
    return [input, refusal, actions, state, entered, assignments, ...ids].map(({ values, rows }) => ({ rows, texts: values.map((value) => formatValue(value).toLowerCase()) }));
  }

  #listPositions(matchesRow) {
    const positions = [];
    this.#rows.forEach((row, position) => matchesRow(row) && positions.push(position));
    return positions;
  }
}
