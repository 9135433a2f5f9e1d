// The two panels under the timeline: the figures of the chosen window, and the selected item.
import { describe } from "./describe.js";
import { byId, element, factList, fill } from "./dom.js";
import { formatDuration, formatPercent, shellWord } from "./format.js";

/** @param {import("./types.js").Figures} figures */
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
  return timeline.data.report.devices.flatMap((device) => {
    const figures = timeline.states.get(device.device_id)?.figures(window, device);
    return figures ? [{ ...figures, device_id: device.device_id }] : [];
  });
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showWindow(viewer) {
  const { window, timeline, page } = viewer;
  if (!window) {
    fill(
      byId("window"),
      element("p", { class: "hint" }, "Drag along the axis or the strip to measure a window."),
    );
    return;
  }
  const all = windowFigures(viewer, window);
  const parts = all.flatMap((figures) => {
    const efficiency = figures.overlap_efficiency;
    /** @type {[string, string][]} */
    const facts =
      timeline.data.clock === "simulated"
        ? [["Compute", formatDuration(figures.compute_ns)]]
        : [
            ["Transfer hidden", hiddenWords(figures)],
            ["Overlap efficiency", efficiency === null ? "–" : formatPercent(efficiency)],
            ["Transfer", formatDuration(figures.transfer_ns)],
            ["Compute", formatDuration(figures.compute_ns)],
            ["Exposed", formatDuration(figures.exposed_ns)],
            ["Idle", formatDuration(figures.idle_ns)],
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
  const command = `xferprof report ${shellWord(page.trace_name)} ${edges}`;
  fill(
    byId("window"),
    element("h3", {}, `Window of ${formatDuration(window.end_ns - window.start_ns)}`),
    ...parts,
    timeline.data.clock === "wall" && element("code", {}, command),
  );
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
