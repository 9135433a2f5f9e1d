// The sortable tables at the foot of the page.
import { button, byId, element, fill } from "./dom.js";
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatPercent,
  formatPlace,
  formatRate,
  tintWords,
} from "./format.js";

/**
 * @typedef {string | number | null} Cell
 * @typedef {{cells: Cell[], place?: import("./types.js").Span | false, call?: number}} Row
 * @typedef {[string, ((value: number) => string)?]} TableColumn one with a format holds numbers
 * @typedef {{title: string, columns: TableColumn[], rows: Row[], count?: number, jump?: string}} Table
 */

/**
 * @param {string} title @param {import("./types.js").Cut<import("./types.js").Timing>} timings
 * @returns {Table}
 */
function timingTable(title, { rows, count }) {
  return {
    title,
    count,
    jump: "Show the longest",
    columns: [
      ["Name"],
      ["Source"],
      ["Count", formatCount],
      ["Total", formatDuration],
      ["Mean", formatDuration],
      ["Longest", formatDuration],
    ],
    rows: rows.map((row) => ({
      cells: [
        row.name,
        row.site || null,
        row.count,
        row.total_ns,
        row.total_ns / row.count,
        row.end_ns - row.start_ns,
      ],
      place: row,
    })),
  };
}

/** @param {import("./types.js").TimelineData} data @returns {Table[]} */
function tablesOf({ report, kernels, calls, regions, buffers, memory, clock, iterations }) {
  /** @param {number} id */
  const device = (id) => (report.devices.length > 1 ? id : null);
  /** @param {(each: import("./types.js").ReportDevice) => Row[]} rowsOf */
  const byDevice = (rowsOf) =>
    report.devices.flatMap((each) =>
      rowsOf(each).map((row) => ({ ...row, cells: [device(each.device_id), ...row.cells] })),
    );
  /** @param {Record<string, number> | null} idle */
  const mainCause = (idle) => {
    const [cause, ns] = Object.entries(idle ?? {}).sort((a, b) => b[1] - a[1])[0] ?? ["", 0];
    return ns > 0 ? tintWords(`idle-${cause}`) : null;
  };
  const timed = clock === "simulated" || report.devices.every((each) => each.mode === "hw");
  const path = Object.entries(report.critical_path?.total_ns ?? {}).filter(([, ns]) => ns > 0);
  const pathNs = path.reduce((sum, [, ns]) => sum + ns, 0);
  return [
    {
      title: "Compute units",
      columns: [
        ["Device", String],
        ["CU"],
        ["Kernel"],
        ["Runs", formatCount],
        ["Busy", formatDuration],
        ["Simulated", formatDuration],
        ["Utilisation", formatPercent],
        ["Median run", formatDuration],
        ["Mostly idle for"],
      ],
      rows: byDevice((each) =>
        each.compute_units.map((unit) => ({
          cells: [
            unit.name,
            unit.kernel,
            unit.runs + unit.unseen_runs,
            unit.busy_ns,
            unit.sim_busy_ns,
            unit.utilisation,
            unit.median_ns,
            unit.free_running
              ? "Unobserved: free-running"
              : unit.continuous_runs > 0
                ? "Unobserved: continuous"
                : unit.unseen_runs > 0
                  ? "Unobserved: ends not seen"
                  : mainCause(unit.idle_ns),
          ],
        })),
      ),
    },
    {
      title: "Transfers",
      columns: [
        ["Device", String],
        ["Direction"],
        ["Kind"],
        ["Bank"],
        ["Count", formatCount],
        ["Bytes", formatBytes],
        ["Busy", formatDuration],
        ["Median", formatDuration],
        ["Rate", formatRate],
      ],
      rows: byDevice((each) =>
        each.banks.map((bank) => ({
          cells: [
            tintWords(bank.direction),
            bank.kind,
            bank.bank,
            bank.count,
            bank.bytes || null,
            bank.busy_ns,
            bank.median_ns,
            bank.rate_is_a_bound ? null : bank.bytes_per_second,
          ],
        })),
      ),
    },
    {
      title: "No CU running",
      jump: "Show the longest",
      columns: [
        ["Device", String],
        ["Cause"],
        ["Call"],
        ["Source"],
        ["Total", formatDuration],
        ["Longest", formatDuration],
      ],
      rows: byDevice((each) =>
        each.idle_causes.map((idle) => ({
          cells: [
            tintWords(`idle-${idle.cause}`),
            idle.place?.name ?? null,
            formatPlace(idle.place) || null,
            idle.total_ns,
            idle.end_ns - idle.start_ns,
          ],
          place: idle,
          call: idle.place?.call_id,
        })),
      ),
    },
    {
      title: "Phases",
      jump: "Show the phase",
      columns: [
        ["Id", String],
        ["Name"],
        ["Lasts", formatDuration],
        ["Iterations", formatCount],
        ["Period", formatDuration],
        ["Median", formatDuration],
        ["p99", formatDuration],
        ["Limited by"],
      ],
      rows: (clock === "simulated" ? [] : report.phases).map((phase) => ({
        cells: [
          phase.id,
          phase.name,
          phase.end_ns - phase.start_ns,
          phase.iterations,
          phase.loop?.period_ns ?? null,
          phase.loop?.p50_ns ?? null,
          phase.loop?.p99_ns ?? null,
          phase.limited_by,
        ],
        place: phase,
      })),
    },
    {
      title: "Slowest iterations",
      jump: "Show the iteration",
      columns: [["Phase", String], ["Iteration", String], ["Takes", formatDuration], ["Slow in"]],
      rows: iterations.slowest.map((row) => ({
        cells: [row.phase_id, row.number, row.end_ns - row.start_ns, row.slow_because || null],
        place: row,
      })),
    },
    {
      title: "Critical path",
      columns: [["Part"], ["Total", formatDuration], ["Share", formatPercent]],
      rows:
        clock === "simulated"
          ? []
          : path.map(([kind, ns]) => ({ cells: [tintWords(`path-${kind}`), ns, ns / pathNs] })),
    },
    ...(timed ? [timingTable("Kernels", kernels)] : []),
    timingTable("Calls", calls),
    timingTable("Regions", regions),
    {
      title: "Buffers",
      count: buffers.count,
      jump: "Show its first transfer",
      columns: [
        ["Id", String],
        ["Name"],
        ["Bank"],
        ["Size", formatBytes],
        ["Transfers", formatCount],
        ["In", formatBytes],
        ["Out", formatBytes],
      ],
      rows: buffers.rows.map((row) => ({
        cells: [
          row.id,
          row.name || null,
          row.bank || null,
          row.bytes < 0 ? null : row.bytes,
          row.transfers,
          row.in_bytes,
          row.out_bytes,
        ],
        place: row.transfers > 0 && row,
      })),
    },
    {
      title: "Memory",
      columns: [["Device", String], ["Bank"], ["Peak in use", formatBytes]],
      rows: memory.map((bank) => ({ cells: [device(bank.device), bank.bank || "Memory", bank.peak_bytes] })),
    },
    {
      title: "Diagnostics",
      columns: [["Severity"], ["Kind"], ["Count", formatCount], ["Message"]],
      rows: report.diagnostics.map((each) => ({
        cells: [each.severity, each.kind, each.count, each.message],
      })),
    },
  ];
}

/**
 * What is unknown sorts as least.
 * @param {Cell} a @param {Cell} b
 */
function compareCells(a, b) {
  if (a === null || b === null) return Number(b === null) - Number(a === null);
  return typeof a === "number" ? a - Number(b) : a.localeCompare(String(b), "en", { numeric: true });
}

/** @param {import("./viewer.js").Viewer} viewer @param {Table} table */
function showTable(viewer, { columns, rows, count = 0, jump = "" }) {
  const shown = [...columns.keys()].filter((at) => rows.some((row) => row.cells[at] !== null));
  /** @param {number} at */
  const kind = (at) => ({ class: columns[at][1] ? "number" : "" });
  const body = element("tbody");
  const lines = rows.map(({ cells, place, call }) => {
    const texts = shown.map((at) => {
      const cell = cells[at];
      return element("td", kind(at), cell === null ? "–" : (columns[at][1]?.(Number(cell)) ?? String(cell)));
    });
    const go = place && button("Show", () => viewer.visit(place, call), { title: jump, class: "quiet" });
    return { cells, node: element("tr", {}, ...texts, jump && element("td", { class: "number" }, go)) };
  });
  const heads = shown.map((at) => {
    const head = element("th", { ...kind(at), scope: "col" });
    head.append(
      button(columns[at][0], () => {
        const now = head.getAttribute("aria-sort");
        const sign = (now ? now === "ascending" : columns[at][1]) ? -1 : 1;
        for (const each of heads) each.removeAttribute("aria-sort");
        head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        fill(
          body,
          ...lines.sort((a, b) => sign * compareCells(a.cells[at], b.cells[at])).map(({ node }) => node),
        );
      }),
    );
    return head;
  });
  fill(body, ...lines.map(({ node }) => node));
  fill(
    byId("table"),
    element("table", {}, element("thead", {}, element("tr", {}, ...heads, jump && element("th"))), body),
    count > rows.length &&
      element("p", { class: "hint" }, `The largest ${rows.length} of ${formatCount(count)}.`),
  );
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showTables(viewer) {
  const tables = tablesOf(viewer.timeline.data).filter(({ rows }) => rows.length > 0);
  const tabs = tables.map((table, at) =>
    button(
      table.title,
      () => {
        tabs.forEach((tab, each) => tab.setAttribute("aria-pressed", String(each === at)));
        showTable(viewer, table);
      },
      { "data-table": table.title },
    ),
  );
  byId("tables").hidden = tabs.length === 0;
  fill(byId("tabs"), ...tabs);
  tabs[0]?.click();
}
