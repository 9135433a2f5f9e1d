// The two panels under the timeline: the figures of the chosen window, and the selected item.
import { describe } from "./describe.js";
import { byId, element, factList, fill } from "./dom.js";
import { formatDuration, formatPercent, shellWord, sideName } from "./format.js";

/** @param {number | null} ns */
const timeWords = (ns) => (ns === null ? "–" : formatDuration(ns));

/** @param {import("./types.js").WindowFigures} figures */
export function hiddenWords({
  hidden_fraction: fraction,
  hidden_fraction_min: low,
  hidden_fraction_max: high,
}) {
  if (fraction !== null) return formatPercent(fraction);
  return low === null || high === null ? "–" : `${Math.floor(100 * low)}–${Math.ceil(100 * high)}%`;
}

/** @param {import("./viewer.js").Viewer} viewer @param {import("./types.js").Span} window */
export function windowFigures({ timeline }, window) {
  const simulated = timeline.data.clock === "simulated";
  return timeline.data.report.devices.flatMap((device) => {
    const figures = timeline.states.get(device.device_id)?.figures(window, device, simulated);
    return figures ? [{ ...figures, device_id: device.device_id }] : [];
  });
}

/** @param {import("./viewer.js").Viewer} viewer */
function windowFacts(viewer) {
  const { window, timeline, page } = viewer;
  if (!window) return [];
  const all = windowFigures(viewer, window);
  const parts = all.flatMap((figures) => {
    const efficiency = figures.overlap_efficiency;
    /** @type {[string, string][]} */
    const facts =
      timeline.data.clock === "simulated"
        ? [["Compute", timeWords(figures.compute_ns)]]
        : [
            ["Transfer hidden", hiddenWords(figures)],
            ["Overlap efficiency", efficiency === null ? "–" : formatPercent(efficiency)],
            ["Transfer", timeWords(figures.transfer_ns)],
            ["Compute", timeWords(figures.compute_ns)],
            ["Exposed", timeWords(figures.exposed_ns)],
            ["Idle", timeWords(figures.idle_ns)],
          ];
    return [
      all.length > 1 && element("h4", {}, `Device ${figures.device_id}`),
      factList(facts),
      figures.reason &&
        timeline.data.clock !== "simulated" &&
        element("p", { class: "hint" }, `No ratio: ${figures.reason}.`),
    ];
  });
  const edges = `--from ${window.start_ns}ns --to ${window.end_ns}ns`;
  const command = `xferprof report ${shellWord(timeline.data.trace_name)} ${edges}`;
  const title = `Window of ${formatDuration(window.end_ns - window.start_ns)}`;
  return [
    element("h3", {}, page.comparison ? `${title} in ${sideName(page, timeline.data)}` : title),
    ...parts,
    timeline.data.clock === "wall" && element("code", {}, command),
  ];
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showWindow(viewer) {
  const facts = viewer.all.flatMap(windowFacts);
  const hint = element("p", { class: "hint" }, "Drag along the axis or the strip to measure a window.");
  fill(byId("window"), ...facts, facts.length === 0 && hint);
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showItem({ selected, timeline }) {
  if (!selected) {
    fill(
      byId("item"),
      element("p", { class: "hint" }, "Click an interval to follow its call and its buffers."),
    );
    return;
  }
  const { title, facts } = describe(timeline, selected.item);
  fill(byId("item"), element("h3", {}, title), factList(facts));
}
