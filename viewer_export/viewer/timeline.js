// One clock's items in columns. An item is a position in them. What drawing needs is read first.
import { addUp, readColumn } from "./columns.js";
import { DeviceStates } from "./states.js";
import { Style } from "./types.js";

/** @typedef {import("./types.js").SeriesData & {first: number}} Series */
/** @typedef {Awaited<ReturnType<typeof readDetails>>} Details */

/** @param {import("./types.js").TimelineData} data @param {Series[]} series @param {number} count */
async function readDetails({ columns, arguments: args, buffer_facts: facts }, series, count) {
  /** @param {number} blob */
  const numbers = (blob, length = count) => readColumn(blob, new Int32Array(length));
  /** @param {number} blob */
  const large = (blob) => readColumn(blob, new Float64Array(count));
  /** @param {number} blob */
  const ids = async (blob) => {
    const steps = await numbers(blob);
    for (const each of series) addUp(steps.subarray(each.first, each.first + each.count));
    return steps;
  };
  return {
    name: await numbers(columns.name),
    note: await numbers(columns.note),
    site: await numbers(columns.site),
    id: await ids(columns.id),
    call: await ids(columns.call),
    buffer: await ids(columns.buffer),
    bytes: await large(columns.bytes),
    count: await large(columns.count),
    error: await large(columns.error),
    source: await numbers(columns.source),
    argumentRun: addUp(await numbers(args.run, args.count)),
    argumentBuffer: addUp(await numbers(args.buffer, args.count)),
    argumentName: await numbers(args.name, args.count),
    argumentAccess: await numbers(args.access, args.count),
    bufferId: addUp(await numbers(facts.id, facts.count)),
    bufferName: await numbers(facts.name, facts.count),
    bufferParent: addUp(await numbers(facts.parent, facts.count)),
  };
}

export class Timeline {
  /** @param {import("./types.js").TimelineData} data @param {string[]} tints */
  constructor(data, tints) {
    this.data = data;
    this.tints = tints;
    let count = 0;
    /** @type {Series[]} */
    this.series = data.series.map((each) => ({ ...each, first: (count += each.count) - each.count }));
    this.count = count;
    this.starts = new Float64Array(count);
    this.ends = new Float64Array(count);
    this.styles = new Int32Array(count);
    this.idle = data.summarised ? new Float64Array(count) : null;
    this.states = new Map(data.states.map((each) => [each.device, new DeviceStates(each)]));
    /** @type {Details | null} */
    this.details = null;
  }

  async load() {
    const { starts, ends } = this;
    const { columns } = this.data;
    await Promise.all([
      readColumn(columns.start, starts),
      readColumn(columns.length, ends),
      readColumn(columns.style, this.styles),
      this.idle && readColumn(columns.idle, this.idle),
      ...[...this.states.values()].map((each) => each.load()),
    ]);
    for (const { first, count } of this.series) {
      // A start is stored as its distance from the last end.
      for (let item = first, last = 0; item < first + count; item++) {
        starts[item] += last;
        last = ends[item] += starts[item];
      }
    }
    return this;
  }

  async loadDetails() {
    this.details ??= await readDetails(this.data, this.series, this.count);
  }

  /** @param {number} item */
  seriesOf(item) {
    return /** @type {Series} */ (this.series.find((each) => item < each.first + each.count));
  }

  /** @param {number} item */
  tintOf(item) {
    return this.tints[this.styles[item] & Style.tint];
  }

  /** @param {number} item @returns {import("./types.js").Span} */
  spanOf(item) {
    return { start_ns: this.starts[item], end_ns: this.ends[item] };
  }

  /**
   * The item of a transfer, run or call; -1 if the page does not hold it.
   * @param {number} id
   */
  itemOf(id) {
    return id === 0 || !this.details ? -1 : this.details.id.indexOf(id);
  }

  /**
   * The positions of a run's arguments.
   * @param {number} item
   */
  argumentsOf(item) {
    const found = [];
    const id = this.details?.id[item] ?? 0;
    const runs = this.details?.argumentRun ?? new Int32Array();
    for (let at = runs.indexOf(id); runs[at] === id; at++) found.push(at);
    return found;
  }

  /** @param {number} id */
  bufferName(id) {
    const at = this.details?.bufferId.indexOf(id) ?? -1;
    return (this.details && at >= 0 && this.data.texts[this.details.bufferName[at]]) || `buffer ${id}`;
  }

  /**
   * The nearest instant up to which the figures are exact.
   * @param {number} ns
   */
  snap(ns) {
    const grid = this.data.summarised;
    if (!grid || ns <= grid.exact_until_ns) return Math.round(ns);
    return grid.exact_until_ns + grid.cell_ns * Math.round((ns - grid.exact_until_ns) / grid.cell_ns);
  }

  /**
   * From the first operation to the last, or else the whole recording.
   * @returns {import("./types.js").Span}
   */
  activeSpan() {
    let [start_ns, end_ns] = [Infinity, -Infinity];
    for (const { device, kind, first, count } of this.series) {
      if (device === 0 || kind === "programming" || kind === "gaps" || count === 0) continue;
      start_ns = Math.min(start_ns, this.starts[first]);
      for (let item = first; item < first + count; item++) end_ns = Math.max(end_ns, this.ends[item]);
    }
    return end_ns > start_ns ? { start_ns, end_ns } : this.data;
  }
}
