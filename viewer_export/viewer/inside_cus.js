// The card on what went on inside the CUs: how long each waited, and what its ports moved.
import { byId, element, fill, swatch } from "./dom.js";
import { formatBytes, formatCount, formatPercent, formatRate } from "./format.js";

/**
 * @typedef {{port: string, bank: string | null, direction: string, bursts: number | null,
 *   bytes: number | null, burst_bytes: number | null, bytes_per_second: number | null,
 *   peak_fraction: number | null, active_fraction: number | null}} KernelPort
 * @typedef {{name: string, cycles_per_run: number | null, stalled_fraction: Record<string, number | null>,
 *   stalls_inferred: boolean, starved_by: string | null, ports: KernelPort[]}} InsideCu
 */

const STALL_KINDS = [
  ["memory", "idle-launch", "Waits for memory"],
  ["stream", "stream", "Waits for streams"],
  ["dataflow", "idle-kernel", "Waits for its own FIFOs"],
];

/** @type {[string, (port: KernelPort) => number | null, (value: number) => string][]} */
const PORT_FIGURES = [
  ["Bursts", (port) => port.bursts, formatCount],
  ["Burst size", (port) => port.burst_bytes, formatBytes],
  ["Bytes", (port) => port.bytes, formatBytes],
  ["Rate", (port) => port.bytes_per_second, formatRate],
  ["Of peak", (port) => port.peak_fraction, formatPercent],
  ["Active", (port) => port.active_fraction, formatPercent],
];

/**
 * Stalls of several kinds may fall in the same cycle, so the bar shows only the longest.
 * @param {InsideCu} cu
 */
function stallBar(cu) {
  const stalls = STALL_KINDS.map(([kind, tint, label]) => ({ kind, tint, label, share: cu.stalled_fraction[kind] ?? -1 }))
    .filter(({ share }) => share >= 0)
    .sort((a, b) => b.share - a.share);
  const keys = stalls
    .filter(({ share }, at) => at === 0 || share > 0)
    .map(({ kind, tint, label, share }) =>
      swatch(tint, `${label} ${formatPercent(share)}${kind === "memory" && cu.stalls_inferred ? " (inferred)" : ""}`),
    );
  const title = cu.cycles_per_run === null ? cu.name : `${cu.name}, ${formatCount(cu.cycles_per_run)} cycles a run`;
  const [longest] = stalls;
  return element(
    "div",
    { class: "split" },
    element("div", { class: "keys" }, element("b", {}, title), ...keys, !longest && "Its stalls were not counted"),
    longest &&
      element(
        "div",
        { class: "bar" },
        element("i", { style: `flex: ${longest.share}; background: var(--${longest.tint})` }),
        element("i", { style: `flex: ${1 - longest.share}; background: var(--run)` }),
      ),
  );
}

/** @param {InsideCu[]} cus */
function portTable(cus) {
  const number = { class: "number" };
  const head = element(
    "tr",
    {},
    ...["CU", "Port", "Direction", "Bank"].map((title) => element("th", { scope: "col" }, title)),
    ...PORT_FIGURES.map(([title]) => element("th", { ...number, scope: "col" }, title)),
  );
  const rows = cus.flatMap((cu) =>
    cu.ports.map((port) =>
      element(
        "tr",
        {},
        ...[cu.name, port.port, port.direction, port.bank ?? "–"].map((text) => element("td", {}, text)),
        ...PORT_FIGURES.map(([, figure, format]) => {
          const value = figure(port);
          return element("td", number, value === null ? "–" : format(value));
        }),
      ),
    ),
  );
  return rows.length > 0 && element("table", {}, head, ...rows);
}

/** @param {InsideCu[]} cus */
export function showInsideCus(cus) {
  byId("inside-cus").hidden = cus.length === 0;
  fill(byId("inside-cus"), element("h2", {}, "Inside the CUs while they run"), ...cus.map(stallBar), portTable(cus));
}
