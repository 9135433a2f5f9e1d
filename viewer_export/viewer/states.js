// A device's time as stretches of one state each (page/strip.h): the strip, and the figures of a window.
import { readColumn } from "./columns.js";
import { TrackBuilder } from "./track.js";

const State = {
  transfer: 1,
  compute: 2,
  other: 4,
  unseenRun: 8,
  unselected: 16,
  sureTransfer: 32,
  possibleTransfer: 64,
  sureCompute: 128,
  possibleCompute: 256,
};
const IN_FLIGHT = State.transfer | State.compute | State.other;
const WIDEST_USEFUL_RANGE = 0.05;
const STRIP_TINTS = ["state-both", "state-compute", "state-transfer", "state-other", "state-unselected"];
// By a state's low three bits, its position in STRIP_TINTS.
const STRIP_LAYER = [-1, 2, 1, 0, 3, 2, 1, 0];

export class DeviceStates {
  /** @param {import("./types.js").StatesData} data */
  constructor(data) {
    this.data = data;
    this.lengths = new Float64Array(data.count);
    this.states = new Int32Array(data.count);
  }

  async load() {
    await Promise.all([readColumn(this.data.length, this.lengths), readColumn(this.data.state, this.states)]);
  }

  /** @param {import("./types.js").TimelineData["summarised"]} summarised */
  strip(summarised) {
    const { lengths, states } = this;
    const builders = STRIP_TINTS.map(() => new TrackBuilder(lengths.length));
    const exactUntil = summarised?.exact_until_ns ?? Infinity;
    const cell = summarised?.cell_ns ?? 1;
    const busy = STRIP_TINTS.map(() => 0);
    let now = this.data.start_ns;
    for (let at = 0; at < lengths.length; at++) {
      const layer = states[at] & State.unselected ? 4 : STRIP_LAYER[states[at] & 7];
      const start = now;
      now += lengths[at];
      if (start < exactUntil) {
        if (layer >= 0) builders[layer].add(start, now);
        continue;
      }
      // Within a cell only the totals are true, not the order.
      if (layer >= 0) busy[layer] += lengths[at];
      const cellStart = start - ((start - exactUntil) % cell);
      if (now < cellStart + cell && at + 1 < lengths.length) continue;
      for (let each = 0; each < busy.length; each++) {
        if (busy[each] > 0) builders[each].add(cellStart, now, now - cellStart - busy[each]);
      }
      busy.fill(0);
    }
    return builders.map((builder, at) => ({ tint: STRIP_TINTS[at], track: builder.finish() }));
  }

  /**
   * The time in each state within a window, without the idle time at its edges.
   * @param {import("./types.js").Span} window
   */
  totals({ start_ns, end_ns }) {
    const { lengths, states } = this;
    const totals = new Float64Array(512);
    let edges = 0;
    let trailing = 0;
    let begun = false;
    for (let at = 0, now = this.data.start_ns; at < lengths.length && now < end_ns; now += lengths[at++]) {
      const length = Math.min(now + lengths[at], end_ns) - Math.max(now, start_ns);
      const state = states[at];
      if (length <= 0 || state & State.unselected) continue;
      totals[state] += length;
      begun ||= (state & (IN_FLIGHT | State.unseenRun)) !== 0;
      if (!begun) edges += length;
      else trailing = state & IN_FLIGHT ? 0 : trailing + length;
    }
    return { totals, edges: edges + trailing };
  }

  /**
   * What `report --from --to` gives for the window.
   * @param {import("./types.js").Span} window @param {import("./types.js").ReportDevice} whole
   * @param {boolean} simulated whether the states are a simulator's, which sees every run
   * @returns {import("./types.js").WindowFigures}
   */
  figures(window, whole, simulated) {
    const { totals, edges } = this.totals(window);
    /** @param {number} all @param {number} none */
    const time = (all, none = 0) =>
      totals.reduce((sum, ns, state) => ((state & all) === all && !(state & none) ? sum + ns : sum), 0);
    const transfer = time(State.transfer);
    const compute = time(State.compute);
    const overlap = time(State.transfer | State.compute);
    // A 0 would say that nothing of the kind happened, where nothing of the kind can be seen.
    const streams = time(State.other) > 0 && whole.stream_ns > 0;
    const syncs = time(State.other) > 0 && whole.cache_ns > 0;
    const unwatched = whole.compute_units.some((unit) => unit.free_running || unit.continuous_runs > 0);
    const noLink = whole.transfer_ns === null || (transfer === 0 && (streams || syncs));
    const noCompute =
      !simulated &&
      (whole.compute_ns === null || (compute === 0 && (streams || unwatched || time(State.unseenRun) > 0)));
    const figures = {
      span_ns: time(0) - edges,
      transfer_ns: noLink ? null : transfer,
      compute_ns: noCompute ? null : compute,
      overlap_ns: noLink || noCompute ? null : overlap,
      exposed_ns: noLink || noCompute ? null : transfer - overlap,
      idle_ns: noCompute && (!streams || whole.mode !== "hw") ? null : time(0, IN_FLIGHT) - edges,
      hidden_fraction: null,
      hidden_fraction_min: null,
      hidden_fraction_max: null,
      overlap_efficiency: null,
      reason: whole.reason,
    };
    if (whole.hidden_fraction_min === null) return figures;
    if (transfer === 0 || compute === 0) {
      return { ...figures, reason: `no ${transfer === 0 ? "transfer" : "run"} in this window` };
    }
    /** @param {number} transferring @param {number} computing @param {number} exposed */
    const hiddenShare = (transferring, computing, exposed) => {
      const hidden = time(transferring | computing);
      return hidden === 0 ? 0 : hidden / (hidden + time(exposed, computing));
    };
    const low = hiddenShare(State.sureTransfer, State.sureCompute, State.possibleTransfer);
    const high = hiddenShare(State.possibleTransfer, State.possibleCompute, State.sureTransfer);
    const sure = high - low <= WIDEST_USEFUL_RANGE;
    return {
      ...figures,
      hidden_fraction: sure ? overlap / transfer : null,
      hidden_fraction_min: Math.min(low, overlap / transfer),
      hidden_fraction_max: Math.max(high, overlap / transfer),
      overlap_efficiency: sure ? overlap / Math.min(transfer, compute) : null,
      reason: sure ? null : "the ends of the operations are too uncertain for one figure",
    };
  }
}
