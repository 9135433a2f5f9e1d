// The top of the page: the report's verdict, key figures, split of the recording, and findings.
import { button, byId, element, fill, swatch } from "./dom.js";
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatPercent,
  formatPlace,
  shellWord,
  sideName,
} from "./format.js";
import { hiddenWords } from "./inspector.js";

const MOST_WARNINGS = 3;
const SPLIT = [
  ["setup_ns", "idle-setup", "Set-up"],
  ["host_ns", "idle-host", "Host work"],
  ["profiler_ns", "idle-profiler", "The profiler"],
  ["waiting_ns", "wait", "Asleep, or waiting for input"],
  ["unrecorded_ns", "idle-unrecorded", "Not recorded"],
  ["stuck_ns", "idle-stuck", "Waiting for what failed or hung"],
  ["unseen_ns", "idle-kernel", "Waiting for unseen work"],
  ["mpi_ns", "mpi", "MPI"],
  ["cache_ns", "cache", "Cache syncs"],
  ["stream_ns", "stream", "Streaming"],
  ["exposed_transfer_ns", "h2d", "Exposed transfer"],
  ["compute_ns", "run", "Compute"],
];

/** @param {string} label @param {string} value @param {string} note */
function tile(label, value, note) {
  return element(
    "div",
    { class: "tile" },
    element("span", {}, label),
    element("strong", {}, value),
    element("small", {}, note),
  );
}

/** @param {import("./types.js").ReportDevice} device @param {number} addedNs to its span, by the profiler */
function deviceTiles(device, addedNs) {
  /** @param {string} label @param {string} direction */
  const moved = (label, direction) => {
    const all = device.directions.filter((each) => each.direction === direction);
    const count = all.reduce((sum, each) => sum + each.count, 0);
    const bytes = all.reduce((sum, each) => sum + (each.bytes ?? 0), 0);
    if (count > 0 && bytes === 0) return tile(label, formatCount(count), "transfers of unknown size");
    return (
      count > 0 &&
      tile(label, formatBytes(bytes), `in ${formatCount(count)} transfer${count === 1 ? "" : "s"}`)
    );
  };
  const traffic = [moved("To the device", "h2d"), moved("To the host", "d2h")];
  if (device.mode !== "hw") {
    const runs = device.compute_units.reduce((sum, unit) => sum + unit.runs + unit.unseen_runs, 0);
    const simulated = device.compute_units.reduce((sum, unit) => sum + (unit.sim_busy_ns ?? 0), 0);
    return [
      simulated > 0 && tile("Simulated CU time", formatDuration(simulated), "summed over the runs"),
      tile("Runs", formatCount(runs), `in ${device.mode}`),
      ...traffic,
    ];
  }
  /** @param {string} label @param {number | null} ns */
  const part = (label, ns) =>
    ns !== null && tile(label, formatDuration(ns), `${formatPercent(ns / device.span_ns)} of span`);
  const efficiency = device.overlap_efficiency;
  const rated = device.hidden_fraction_min !== null;
  return [
    rated && tile("Transfer hidden", hiddenWords(device), `of ${formatDuration(device.transfer_ns)}`),
    efficiency !== null && tile("Overlap efficiency", formatPercent(efficiency), "100% is perfect"),
    rated
      ? part("Exposed transfer", device.exposed_ns)
      : device.transfer_ns > 0 && part("Transfer", device.transfer_ns),
    device.stream_ns > 0 && part("Data in flight", device.stream_ns),
    device.cache_ns > 0 && part("Cache syncs", device.cache_ns),
    device.compute_ns > 0 && part("Compute", device.compute_ns),
    part("Nothing in flight", device.idle_ns),
    tile(
      "Span",
      formatDuration(device.span_ns),
      // The headline leaves that out, and would seem to differ.
      addedNs >= device.span_ns / 1000 ? `with ${formatDuration(addedNs)} of the profiler` : "of all operations",
    ),
    ...(rated ? [] : traffic),
  ];
}

/** @param {import("./types.js").ReportDevice[]} devices too many for tiles */
function deviceTable(devices) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) =>
    element("tr", {}, ...cells.map((cell, at) => element(tag, { class: at ? "number" : "" }, cell)));
  const head = row("th", [
    "Device",
    "Transfer hidden",
    "Exposed transfer",
    "Compute",
    "Nothing in flight",
    "Span",
  ]);
  const rows = devices.map((each) =>
    row("td", [
      `${each.device_id}: ${each.name ?? ""}`,
      hiddenWords(each),
      ...[each.exposed_ns, each.compute_ns, each.idle_ns, each.span_ns].map(formatDuration),
    ]),
  );
  return element("div", { class: "devices" }, element("table", {}, head, ...rows));
}

/** @param {Record<string, number>} split @param {string} title */
function splitBar(split, title) {
  const parts = SPLIT.filter(([key]) => split[key] > 0);
  const bars = parts.map(([key, tint]) =>
    element("i", { style: `flex: ${split[key]}; background: var(--${tint})` }),
  );
  const keys = parts.map(([key, tint, label]) =>
    swatch(tint, `${label} ${formatPercent(split[key] / split.total_ns)}`),
  );
  return element(
    "div",
    { class: "split" },
    element("div", { class: "bar" }, ...bars),
    element(
      "div",
      { class: "keys" },
      element("b", {}, `${title}, ${formatDuration(split.total_ns)}`),
      ...keys,
    ),
  );
}

/** @param {import("./types.js").PageData} page @param {import("./types.js").TimelineData} data */
export function showAnswer(page, data) {
  const { report, clock } = data;
  const used = report.devices.filter((device) => device.span_ns > 0 || device.mode !== "hw");
  const timed = used.length > 0 && used.every((device) => device.mode === "hw");
  const unrated = used.filter((device) => device.mode === "hw" && device.reason);
  const notes = [...report.verdict.notes, ...report.assumptions];
  for (const { reason } of unrated) notes.push(`No hidden fraction (${reason}).`);
  const projected = !page.comparison && clock !== "projected" && page.timelines.find((each) => each.clock === "projected");
  const warnings = report.warnings.slice(0, MOST_WARNINGS).map((each) => `Warning: ${each}`);
  if (report.warnings.length > MOST_WARNINGS) warnings.push("The Diagnostics table has more.");
  const tabled = timed && used.length > 2;
  fill(
    byId("answer"),
    page.comparison && element("h3", {}, sideName(page, data)),
    ...report.opening.map((each) => element("span", { class: "badge" }, each)),
    element("h1", {}, report.verdict.headline),
    notes.length > 0 && element("p", { class: "notes" }, notes.join(" ")),
    warnings.length > 0 &&
      element("div", { class: "warning" }, ...warnings.map((each) => element("p", {}, each))),
    tabled && deviceTable(used),
    ...(tabled ? [] : used).flatMap((device) => [
      used.length > 1 && element("h3", {}, `Device ${device.device_id}: ${device.name ?? ""}`),
      element("div", { class: "tiles" }, ...deviceTiles(device, used.length > 1 ? 0 : (report.disturbance.added_ns ?? 0))),
    ]),
    projected &&
      element(
        "p",
        { class: "projected" },
        element("span", {}, element("b", {}, "Projected onto hardware. "), projected.report.verdict.headline),
        button("Show", () => byId("clock-projected").click(), { "aria-label": "Show the projection" }),
      ),
    timed && splitBar(report.recording, data.selected ? "Selected part" : "Whole recording"),
  );
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showFindings(viewer) {
  const { findings, plan } = viewer.timeline.data.report;
  const rows = findings.map((finding) => {
    const show = () => viewer.visit(finding, finding.place?.call_id);
    const command =
      finding.whatif &&
      (viewer.page.in_notebook
        ? `trace.whatif(${finding.whatif_python})`
        : `xferprof whatif ${shellWord(viewer.timeline.data.trace_name)} ${finding.whatif}`);
    const summary = element(
      "summary",
      {},
      element("strong", {}, finding.title),
      " ",
      element("span", { class: "hint" }, formatPlace(finding.place)),
    );
    return element(
      "div",
      { class: "finding" },
      element(
        "details",
        {},
        summary,
        element("p", {}, element("b", {}, finding.requires)),
        element("p", {}, finding.evidence.charAt(0).toUpperCase() + finding.evidence.slice(1)),
        element("p", {}, element("b", {}, "Fix: "), finding.fix),
        finding.code && element("pre", {}, finding.code),
        command && element("code", {}, command),
      ),
      finding.saving_ns > 0 &&
        element("span", { class: "saving" }, `may save ${formatDuration(finding.saving_ns)}`),
      finding.end_ns > finding.start_ns &&
        button("Show", show, { "aria-label": `Show in the timeline: ${finding.title}` }),
    );
  });
  const steps = plan.map(({ kind, phase_id, predicted_ns }, at) => {
    const title = findings.find((each) => each.kind === kind && each.phase_id === phase_id)?.title;
    return `${at + 1}. ${title}: ${formatDuration(predicted_ns)}`;
  });
  byId("findings").hidden = rows.length === 0;
  fill(
    byId("findings"),
    ...rows,
    rows.length > 1 && element("p", { class: "notes" }, `Plan, with the time after each step: ${steps.join("; ")}.`),
  );
}
