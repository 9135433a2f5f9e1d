// The charts under the timeline: bandwidth against size, the CUs' utilisation, and memory in use.
import { Chart, CHART_HEIGHT } from "./chart.js";
import { byId, element, fill, hideTooltip, showTooltip, swatch } from "./dom.js";
import {
  formatBytes,
  formatCount,
  formatInstant,
  formatPercent,
  formatRate,
  roundStep,
  tintWords,
} from "./format.js";
import { fitText } from "./palette.js";
import { TrackBuilder } from "./track.js";
import { Style } from "./types.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

const MOST_BANKS = 6;
const BANK_TINTS = ["h2d", "run", "state-both", "idle-host", "d2h", "idle-late_wait"];

/** @param {string} label */
const withoutZeros = (label) => label.replace(/\.0+ /, " ").replace(/(\.\d)0 /, "$1 ");

/** @param {Viewer} viewer @param {HTMLElement} card */
function bandwidthChart(viewer, card) {
  const { rates, report } = viewer.timeline.data;
  const chart = new Chart(
    viewer,
    card,
    "Each transfer's rate against its size; the Transfers table has the totals",
  );
  const logs = rates.map((dot) => Math.log10(dot.bytes));
  const [low, high] = [Math.floor(Math.min(...logs) - 0.1), Math.ceil(Math.max(...logs) + 0.1)];
  const step = roundStep(Math.max(...rates.map((dot) => dot.rate)) / 6);
  const steps = Math.ceil((Math.max(...rates.map((dot) => dot.rate)) * 1.02) / step);
  const decades = Array.from({ length: high - low + 1 }, (_, at) => at).filter(
    (at) => high - low < 6 || at % 2 === 0,
  );
  chart.axes(
    decades.map((at) => [at / (high - low), withoutZeros(formatBytes(10 ** (low + at)))]),
    Array.from({ length: steps + 1 }, (_, at) => [
      at / steps,
      at ? withoutZeros(formatRate(at * step)) : "0",
    ]),
  );
  const { context } = chart;
  const fits = report.devices.length === 1 ? report.devices[0].link_fits : [];
  context.setLineDash([3, 3]);
  for (const fit of fits) {
    const curve = Array.from({ length: 61 }, (_, at) => {
      const bytes = 10 ** (low + ((high - low) * at) / 60);
      return [at / 60, bytes / (fit.latency_ns / 1e9 + bytes / fit.bytes_per_second) / (steps * step)];
    });
    chart.line(
      fit.direction,
      curve.filter(([, y]) => y <= 1),
    );
  }
  context.setLineDash([]);
  const most = Math.max(...rates.map((dot) => dot.count));
  /** @param {string} kind */
  const tintOf = (kind) => (kind.startsWith("stream") ? "stream" : kind);
  const dots = rates.map((dot, at) => ({
    ...dot,
    x: chart.x((logs[at] - low) / (high - low)),
    y: chart.y(dot.rate / (steps * step)),
  }));
  context.globalAlpha = 0.85;
  context.lineWidth = 1.5;
  for (const { kind, x, y, count } of dots) {
    const radius = 2 + 3 * Math.sqrt(count / most);
    context.fillStyle = context.strokeStyle = viewer.palette.colour(tintOf(kind));
    context.beginPath();
    // The two directions often coincide, so one is a ring round the other.
    context.arc(x, y, radius + (kind === "d2h" ? 1.5 : 0), 0, 2 * Math.PI);
    if (kind === "d2h") context.stroke();
    else context.fill();
  }
  chart.canvas.addEventListener("pointermove", (event) => {
    const away = (/** @type {{x: number, y: number}} */ dot) =>
      Math.hypot(dot.x - event.offsetX, dot.y - event.offsetY);
    const dot = dots.reduce((best, each) => (away(each) < away(best) ? each : best));
    if (away(dot) > 12) return hideTooltip();
    showTooltip(event, tintWords(tintOf(dot.kind)), [
      ["Transfers", formatCount(dot.count)],
      ["Mean size", formatBytes(dot.bytes)],
      ["Mean rate", formatRate(dot.rate)],
    ]);
  });
  const tints = [...new Set(rates.map((dot) => tintOf(dot.kind)))];
  chart.keys(...tints.map((tint) => swatch(tint, tintWords(tint))), fits.length > 0 && "Dashed: the fit");
}

/**
 * The time in which a CU had a run that counts.
 * @param {import("./timeline.js").Timeline} timeline @param {import("./timeline.js").Series} series
 */
function busyTrack({ starts, ends, styles, idle, details }, { first, count }) {
  const union = new TrackBuilder(count);
  for (let item = first; item < first + count; item++) {
    const unseen = styles[item] & Style.bound && (details?.error[item] ?? 0) >= ends[item] - starts[item];
    if (unseen || styles[item] & (Style.unfinished | Style.continuous | Style.failed)) continue;
    union.add(starts[item], ends[item], idle?.[item]);
  }
  return union.finish();
}

/** @param {Viewer} viewer @param {HTMLElement} card */
function utilisationChart(viewer, card) {
  const { timeline, palette, active } = viewer;
  const units = timeline.series
    .filter(({ kind }) => kind === "cu")
    .map((series) => ({ series, track: busyTrack(timeline, series) }))
    .filter(({ track }) => track.items.length > 0);
  const names = units.map(
    ({ series }) => (timeline.states.size > 1 ? `${series.device}: ` : "") + series.name,
  );
  const alone = card.parentElement?.children.length === 1;
  const height = Math.max(alone ? 70 : CHART_HEIGHT, 30 + (alone ? 20 : 11) * units.length);
  const chart = new Chart(
    viewer,
    card,
    "Each CU's utilisation over time; the Compute units table has the totals",
    Math.min(150, 12 + 7 * Math.max(...names.map((name) => name.length))),
    height,
  );
  const { context, box } = chart;
  const rowHeight = box.height / units.length;
  const { top } = box;
  const cells = Math.floor(box.width / 7);
  /** @param {number} cell */
  const edge = (cell) => active.start_ns + ((active.end_ns - active.start_ns) * cell) / cells;
  /** @param {number} row @param {number} cell */
  const share = (row, cell) =>
    (units[row].track.busyUntil(edge(cell + 1)) - units[row].track.busyUntil(edge(cell))) /
    (edge(cell + 1) - edge(cell));
  const [cold, hot] = [palette.channels("heat-low"), palette.channels("heat-high")];
  chart.axes(chart.timeTicks(active), []);
  names.forEach((name, row) => {
    context.fillStyle = palette.colour("muted");
    context.fillText(fitText(context, name, box.left - 6), 0, top + (row + 0.5) * rowHeight);
    for (let cell = 0; cell < cells; cell++) {
      const heat = share(row, cell);
      context.fillStyle = `rgb(${cold.map((channel, at) => Math.round(channel + heat * (hot[at] - channel)))})`;
      const [left, right] = [cell, cell + 1].map((each) => Math.round(chart.x(each / cells)));
      context.fillRect(left, top + row * rowHeight, right - left, rowHeight - 1);
    }
  });
  /** @param {MouseEvent} event */
  const cellAt = ({ offsetX, offsetY }) => {
    const [row, cell] = [(offsetY - top) / rowHeight, ((offsetX - box.left) / box.width) * cells].map(
      Math.floor,
    );
    return units[row] && cell >= 0 && cell < cells ? { row, cell } : null;
  };
  chart.canvas.addEventListener("pointermove", (event) => {
    const at = cellAt(event);
    if (!at) return hideTooltip();
    showTooltip(event, names[at.row], [
      ["From", formatInstant(edge(at.cell), (edge(1) - edge(0)) / 10)],
      ["Busy", formatPercent(Math.round(1000 * share(at.row, at.cell)) / 1000)],
    ]);
  });
  chart.canvas.addEventListener("click", (event) => {
    const at = cellAt(event);
    if (at) viewer.visit({ start_ns: edge(at.cell), end_ns: edge(at.cell + 1) });
  });
  chart.keys("Idle", element("i", { class: "ramp" }), "Busy");
}

/**
 * Many banks are added up by their kind, as HBM[0] to HBM[31].
 * @param {import("./types.js").TimelineData} data
 */
function bankCurves({ memory }) {
  const devices = new Set(memory.map((bank) => bank.device)).size;
  /** @type {Map<string, typeof memory>} */
  const groups = new Map();
  for (const each of memory) {
    const bank = (memory.length > MOST_BANKS ? each.bank.replace(/\W*\d+\W*$/, "") : each.bank) || "Memory";
    const name = devices > 1 ? `${each.device}: ${bank}` : bank;
    groups.set(name, [...(groups.get(name) ?? []), each]);
  }
  return [...groups].map(([name, banks]) => {
    const changes = banks.flatMap(({ points }) =>
      points.map(([ns, bytes], at) => [ns, bytes - (points[at - 1]?.[1] ?? 0)]),
    );
    let bytes = 0;
    const points = changes
      .sort((a, b) => a[0] - b[0] || a[1] - b[1])
      .map(([ns, change]) => [ns, (bytes += change)]);
    if (banks.length === 1)
      return { name: banks[0].bank && devices === 1 ? banks[0].bank : name, points: banks[0].points };
    return { name: `${name}, ${banks.length} banks`, points };
  });
}

/** @param {Viewer} viewer @param {HTMLElement} card */
function memoryChart(viewer, card) {
  const { data } = viewer.timeline;
  const chart = new Chart(
    viewer,
    card,
    "Bytes allocated in each bank over time; the Memory table has the peaks",
  );
  const curves = bankCurves(data);
  const peak = Math.max(
    ...curves.map(({ points }) => points.reduce((most, [, bytes]) => Math.max(most, bytes), 1)),
  );
  const step = roundStep(peak / 4);
  const steps = Math.ceil((peak * 1.02) / step);
  chart.axes(
    chart.timeTicks(data),
    Array.from({ length: steps + 1 }, (_, at) => [
      at / steps,
      at ? withoutZeros(formatBytes(at * step)) : "0",
    ]),
  );
  chart.context.lineWidth = 2;
  curves.forEach(({ points }, at) => {
    const corners = [[0, 0]];
    for (const [ns, bytes] of points) {
      const x = Math.min(1, (ns - data.start_ns) / Math.max(1, data.end_ns - data.start_ns));
      corners.push([x, corners[corners.length - 1][1]], [x, bytes / (steps * step)]);
    }
    // Banks are often filled alike, and one solid line would hide another.
    chart.context.setLineDash(at === 0 ? [] : [6, 2 + 3 * at]);
    chart.line(BANK_TINTS[at % MOST_BANKS], [...corners, [1, corners[corners.length - 1][1]]]);
  });
  chart.keys(...curves.map(({ name }, at) => swatch(BANK_TINTS[at % MOST_BANKS], name)));
}

/** @param {Viewer} viewer */
export function showCharts(viewer) {
  const { data, series } = viewer.timeline;
  const timed = data.clock === "simulated" || data.report.devices.every((device) => device.mode === "hw");
  const runs = data.report.devices.some((device) => device.compute_units.some((unit) => unit.runs > 0));
  /** @type {[string, boolean, (viewer: Viewer, card: HTMLElement) => void][]} */
  const charts = [
    ["Bandwidth by transfer size", data.rates.length > 0, bandwidthChart],
    ["Utilisation over time", timed && runs && series.some(({ kind }) => kind === "cu"), utilisationChart],
    ["Device memory in use", data.memory.length > 0, memoryChart],
  ];
  const shown = charts.filter(([, wanted]) => wanted);
  const cards = shown.map(([title]) => element("section", { class: "card" }, element("h2", {}, title)));
  fill(byId("charts"), ...cards);
  shown.forEach(([, , draw], at) => draw(viewer, cards[at]));
}
