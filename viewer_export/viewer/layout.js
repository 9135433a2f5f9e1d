// Arranges a timeline's items in lanes. A lane is a stack of bands, and a band is tracks that share a row.
import { formatCount } from "./format.js";
import { sequence, Track, TrackBuilder } from "./track.js";
import { Style } from "./types.js";

/**
 * @typedef {import("./timeline.js").Timeline} Timeline
 * @typedef {{tint: string, track: Track, pale?: boolean}} Layer
 * @typedef {object} Band
 * @property {"items" | "gaps" | "strip" | "overflow"} kind the tracks of the last two hold no items
 * @property {Layer[]} layers
 * @property {number} height
 * @property {number} top
 * @property {import("./types.js").Span} [span] of a strip: what none of its tracks covers in it is idle
 * @property {number} [hidden] how many items an overflow stands for
 * @typedef {object} Lane
 * @property {string} label
 * @property {Band[]} bands none for a heading
 * @property {number} top
 * @property {number} height
 * @property {import("./timeline.js").Series} [series]
 */

const MOST_ROWS = 32;
const DOUBTFUL = Style.bound | Style.unfinished | Style.continuous | Style.failed;
const LAYERS_FOR_ROW = 2 * (Style.tint + 1);
const LANE_PADDING = 3;
const HEADING_HEIGHT = 22;

/**
 * Gives each item the first row that is free; with `rows` of 0 they all share one.
 * @param {Timeline} timeline @param {Uint32Array} items in order of start @param {number} rows
 */
function packRows({ starts, ends, styles, idle, tints }, items, rows) {
  const freeFrom = new Float64Array(rows).fill(-Infinity);
  const keys = new Uint16Array(items.length);
  const counts = new Uint32Array((rows + 1) * LAYERS_FOR_ROW);
  for (let at = 0; at < items.length; at++) {
    const item = items[at];
    let row = 0;
    while (row < rows && freeFrom[row] > starts[item]) row++;
    if (row < rows) freeFrom[row] = ends[item];
    const layer = 2 * (styles[item] & Style.tint) + (styles[item] & DOUBTFUL ? 1 : 0);
    counts[(keys[at] = row * LAYERS_FOR_ROW + (rows > 0 && row === rows ? 0 : layer))]++;
  }
  /** @type {Uint32Array[]} */
  const members = new Array(counts.length);
  counts.forEach((count, key) => count > 0 && (members[key] = new Uint32Array(count)));
  for (let at = items.length - 1; at >= 0; at--) members[keys[at]][--counts[keys[at]]] = items[at];
  const overflow = rows > 0 ? members[rows * LAYERS_FOR_ROW] : undefined;
  /** @type {Layer[][]} */
  const layers = [];
  members.forEach((each, key) => {
    if (each === overflow) return;
    const tint = tints[(key % LAYERS_FOR_ROW) >> 1];
    const track = new Track(starts, ends, each, idle);
    (layers[Math.floor(key / LAYERS_FOR_ROW)] ??= []).push({ tint, track, pale: key % 2 === 1 });
  });
  return { layers, overflow };
}

/** @param {Timeline} timeline @param {Uint32Array} items @param {number} height @returns {Band[]} */
function itemBands(timeline, items, height) {
  const { layers, overflow } = packRows(timeline, items, MOST_ROWS);
  height = Math.min(height, layers.length > 16 ? 4 : layers.length > 6 ? 8 : layers.length > 3 ? 14 : height);
  /** @type {Band[]} */
  const bands = layers.map((each) => ({ kind: "items", layers: each, height, top: 0 }));
  if (overflow) {
    const union = new TrackBuilder(overflow.length);
    for (const item of overflow) union.add(timeline.starts[item], timeline.ends[item]);
    const rest = [{ tint: timeline.tintOf(overflow[0]), track: union.finish(), pale: true }];
    bands.push({ kind: "overflow", layers: rest, height: 14, top: 0, hidden: overflow.length });
  }
  return bands;
}

/**
 * @param {Timeline} timeline @param {import("./timeline.js").Series} series @param {number} height
 * @returns {Band}
 */
function causeBand(timeline, series, height) {
  const layers = packRows(timeline, sequence(series.first, series.count), 0).layers[0] ?? [];
  return { kind: "gaps", layers, height, top: 0 };
}

/** @param {Timeline} timeline @param {Uint32Array} items @returns {[string, Uint32Array][]} */
function splitByBank({ details, data }, items) {
  /** @type {Map<number, number[]>} */
  const banks = new Map();
  for (const item of items) {
    const bank = details?.note[item] ?? 0;
    (banks.get(bank) ?? banks.set(bank, []).get(bank))?.push(item);
  }
  /** @type {[string, Uint32Array][]} */
  const parts = [...banks].map(([bank, each]) => [data.texts[bank] || "other", Uint32Array.from(each)]);
  return parts.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
}

/** @param {Timeline} timeline @param {boolean} byBank @returns {Lane[]} */
export function layOut(timeline, byBank) {
  /** @type {Lane[]} */
  const lanes = [];
  /** @param {string} label @param {Band[]} bands @param {import("./timeline.js").Series} [series] */
  const add = (label, bands, series) => lanes.push({ label, bands, series, top: 0, height: 0 });
  for (const [device, states] of timeline.states) {
    const layers = states.strip(timeline.data.summarised);
    const label = timeline.states.size > 1 ? `Device ${device} state` : "Device state";
    const span = {
      start_ns: states.data.start_ns,
      end_ns: Math.max(0, ...layers.map(({ track }) => track.ends[track.items.length - 1] ?? 0)),
    };
    add(label, [{ kind: "strip", layers, span, height: 22, top: 0 }]);
  }
  const crowded = timeline.series.filter((each) => each.kind !== "gaps").length > 14;
  const height = crowded ? 14 : 22;
  let group = "";
  for (const series of timeline.series.filter((each) => each.kind === "path")) {
    add(series.name, [causeBand(timeline, series, 12)], series);
  }
  for (const series of timeline.series.filter((each) => each.kind !== "path")) {
    if (series.group !== group) add((group = series.group), []);
    const last = lanes[lanes.length - 1];
    if (series.kind === "gaps") {
      const band = causeBand(timeline, series, crowded ? 4 : 7);
      if (last.series?.kind === "cu" && last.series.cu === series.cu) last.bands.push(band);
      else add(series.name, [{ kind: "items", layers: [], height: height / 2, top: 0 }, band], series);
      continue;
    }
    const items = sequence(series.first, series.count);
    if (!byBank || !hasBanks(series)) {
      const label =
        series.kind === "regions" ? series.name.replace(/^Thread (\d+) regions/, "Regions $1") : series.name;
      add(label, itemBands(timeline, items, height), series);
      continue;
    }
    const banks = splitByBank(timeline, items);
    const word = { h2d: "To", d2h: "From" }[series.kind] ?? `${series.name},`;
    for (const [bank, each] of banks) {
      add(`${word} ${bank}`, itemBands(timeline, each, banks.length > 4 ? 10 : height), series);
    }
  }
  stack(lanes);
  return lanes;
}

/** @param {import("./types.js").SeriesData} series */
export const hasBanks = ({ kind }) =>
  ["h2d", "d2h", "d2d", "stream_in", "stream_out", "cache"].includes(kind);

/** @param {Band} band */
export const overflowWords = (band) => `${formatCount(band.hidden ?? 0)} more, merged`;

/** @param {Lane[]} lanes */
function stack(lanes) {
  let top = 0;
  for (const lane of lanes) {
    lane.top = top;
    top += lane.bands.length > 0 ? LANE_PADDING : HEADING_HEIGHT;
    for (const band of lane.bands) {
      band.top = top;
      top += band.height + 1;
    }
    if (lane.bands.length > 0) top += LANE_PADDING;
    lane.height = top - lane.top;
  }
}

/** @param {Band} band */
export const holdsItems = (band) => band.kind === "items" || band.kind === "gaps";

/**
 * The interval of a band that is nearest to an instant; null if the band has none within `reach`.
 * @param {Band} band @param {number} ns @param {number} reach
 */
export function nearestIn(band, ns, reach) {
  let best = null;
  for (const layer of band.layers) {
    const { starts, ends, items } = layer.track;
    const next = layer.track.firstFrom(ns);
    for (const item of items.subarray(Math.max(0, next - 1), next + 1)) {
      const distance = Math.max(0, starts[item] - ns, ns - ends[item]);
      if (distance > reach) continue;
      reach = distance;
      best = { layer, item };
    }
  }
  return best;
}

/**
 * The band that draws an item.
 * @param {Timeline} timeline @param {Lane[]} lanes @param {number} item
 */
export function bandOf(timeline, lanes, item) {
  for (const band of lanes.flatMap((lane) => lane.bands).filter(holdsItems)) {
    for (const { track } of band.layers) {
      const start = timeline.starts[item];
      const same = track.items.subarray(track.firstFrom(start), track.firstFrom(start + 1));
      if (same.includes(item)) return band;
    }
  }
  const series = timeline.seriesOf(item);
  const overflows = lanes.filter((lane) => lane.series === series).flatMap((lane) => lane.bands);
  return overflows.find((band) => band.kind === "overflow");
}
