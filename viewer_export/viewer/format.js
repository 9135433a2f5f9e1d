// Numbers and codes in words, as the text report has them.

/** @param {number} value @param {string[]} units each 1000 of the last */
function scaled(value, units) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  const digits = size >= 99.95 || (unit === 0 && Number.isInteger(value)) ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

/** @param {number} ns */
export const formatDuration = (ns) => scaled(ns, ["ns", "µs", "ms", "s"]);
/** @param {number} bytes */
export const formatBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);
/** @param {number} bytesPerSecond */
export const formatRate = (bytesPerSecond) => `${formatBytes(bytesPerSecond)}/s`;
/** @param {number} count */
export const formatCount = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/** @param {number} fraction */
export function formatPercent(fraction) {
  if (fraction === 0 || fraction === 1) return `${100 * fraction}%`;
  return fraction < 0.0005 ? "<0.1%" : fraction >= 0.9995 ? ">99.9%" : `${(100 * fraction).toFixed(1)}%`;
}

/**
 * An instant, with the digits that tell it from one `stepNs` away.
 * @param {number} ns @param {number} stepNs
 */
export function formatInstant(ns, stepNs) {
  if (ns === 0) return "0";
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(ns)) / 3)));
  const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(1, stepNs))));
  return `${(ns / 1000 ** power).toFixed(digits)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * The smallest of 1, 2, 5, 10, ... that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {string} path */
export const withoutFolders = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * A trace's name in a comparison.
 * @param {import("./types.js").PageData} page @param {import("./types.js").TimelineData} data
 */
export function sideName(page, data) {
  const name = withoutFolders(data.trace_name);
  const changes = data.report.trace_info.prediction;
  return `${page.timelines.indexOf(data) === 0 ? "A" : "B"}: ${changes ? `${name} (${changes})` : name}`;
}

/** @param {import("./types.js").Place | null} place */
export function formatPlace(place) {
  if (!place?.file) return place?.caller ?? "";
  return withoutFolders(place.file) + (place.line === null ? "" : `:${place.line}`);
}

/** @param {string} word */
export const shellWord = (word) => (/^(~\/)?[\w./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @type {Record<string, string>} */
const TINT_WORDS = {
  h2d: "Host to device",
  d2h: "Device to host",
  d2d: "Device to device",
  "idle-input": "Waiting for input",
  "idle-output": "Output being read",
  "idle-kernel": "Another kernel",
  "idle-host": "Host's own work",
  "idle-late_wait": "Late wait",
  "idle-launch": "Launch latency",
  "idle-setup": "Set-up",
  "idle-mpi": "MPI",
  "idle-unrecorded": "Not recorded",
  "idle-stuck": "Failed or hung",
  "idle-profiler": "The profiler",
  "path-profiler": "The profiler",
  "path-host": "Host's own work",
  "path-call": "In the runtime",
  "state-transfer": "Transfer only",
  "state-compute": "Compute only",
  "state-both": "Both",
  "state-other": "Stream, copy or cache sync",
  "state-unselected": "Not selected",
};

/** @param {string} tint */
export function tintWords(tint) {
  return TINT_WORDS[tint] ?? tint.replace(/^(\w+-)?(.)/, (_, __, letter) => letter.toUpperCase());
}
