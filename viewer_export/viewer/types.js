// The shape of the data that page.cpp embeds, and the flags of an item's style (page/items.h).

export const Style = {
  tint: 63,
  inferred: 1 << 6,
  bound: 1 << 7,
  unfinished: 1 << 8,
  failed: 1 << 9,
  continuous: 1 << 10,
  block: 1 << 11,
  clipped: 1 << 12,
  spacing: 1 << 13,
  endInferred: 1 << 14,
};

/**
 * @typedef {{start_ns: number, end_ns: number}} Span
 *
 * @typedef {object} PageData
 * @property {string} version
 * @property {boolean} in_notebook
 * @property {boolean} opens_projected
 * @property {string[]} tints
 * @property {TimelineData[]} timelines one for each clock; in a comparison, one for each trace
 * @property {{doubts: string[], headline: string, changes: string[][]} | null} comparison
 *
 * @typedef {object} TimelineData The numbers under `columns`, `arguments` and `buffer_facts` name blobs.
 * @property {"wall" | "simulated" | "projected"} clock
 * @property {string} trace_name
 * @property {string} command
 * @property {boolean} selected whether it holds only a part of the trace
 * @property {number} start_ns
 * @property {number} end_ns
 * @property {number} operations
 * @property {{exact_until_ns: number, cell_ns: number} | null} summarised
 * @property {SeriesData[]} series each takes the next `count` items of the columns
 * @property {Record<string, number>} columns
 * @property {StatesData[]} states
 * @property {Record<string, number>} arguments
 * @property {Record<string, number>} buffer_facts
 * @property {string[]} texts
 * @property {Partial<TimelineData> | null} preview a large timeline's lanes and states in coarse blocks
 * @property {Cut<Timing>} calls
 * @property {Cut<Timing>} regions
 * @property {Cut<Timing>} kernels
 * @property {Cut<BufferRow>} buffers
 * @property {{kind: string, count: number, bytes: number, rate: number}[]} rates
 * @property {{device: number, bank: string, peak_bytes: number, points: [number, number][]}[]} memory
 * @property {Report} report
 * @property {{count: number, phase_id: number, number: number, start_ns: number, end_ns: number,
 *   slowest: (Span & {phase_id: number, number: number, slow_because: string})[]}} iterations
 * @property {SourceFile[] | null} source
 *
 * @typedef {{path: string, state: "current" | "changed" | "missing" | "refused", text: string[],
 *   lines: SourceLine[]}} SourceFile
 * @typedef {Span & {line: number, call_id: number, calls?: number, call_ns?: number, run_ns?: number,
 *   exposed_ns?: number, idle_ns?: number}} SourceLine its span is that of its longest call
 * @typedef {Span & {id: number, name: string, iterations: number | null, limited_by: string,
 *   loop: {period_ns: number, p50_ns: number | null, p99_ns: number | null, max_ns: number | null,
 *     slowest: (Span & {number: number}) | null} | null}} Phase
 *
 * @typedef {{kind: string, name: string, group: string, process: number, device: number, cu: number,
 *   count: number}} SeriesData
 * @typedef {{device: number, start_ns: number, count: number, length: number, state: number}} StatesData
 * @typedef {Span & {name: string, site: string, count: number, total_ns: number}} Timing
 * @typedef {Span & {id: number, name: string, bank: string, bytes: number, transfers: number,
 *   in_bytes: number, out_bytes: number}} BufferRow
 */

/**
 * @template Row
 * @typedef {{count: number, rows: Row[]}} Cut the largest of `count` rows
 */

/**
 * @typedef {object} Report What the page uses of `report --format json`.
 * @property {Record<string, string>} trace_info
 * @property {{limit: string, headline: string, notes: string[]}} verdict
 * @property {{added_ns: number | null}} disturbance
 * @property {Record<string, number>} recording
 * @property {ReportDevice[]} devices
 * @property {import("./inside_cus.js").InsideCu[]} inside_cus
 * @property {Phase[]} phases
 * @property {Finding[]} findings
 * @property {{severity: string, kind: string, count: number, message: string}[]} diagnostics
 * @property {string[]} opening the doubts, and what failed or never finished
 * @property {import("./flame.js").FlameBox[]} flame
 * @property {{sampled_ns: number, scope: string} | null} host
 * @property {string[]} assumptions
 * @property {string[]} warnings
 * @property {{kind: string, phase_id: number, predicted_ns: number}[]} plan
 * @property {boolean} sampled
 * @property {{total_ns: Record<string, number>} | null} critical_path
 *
 * @typedef {object} Figures
 * @property {number} span_ns
 * @property {number} transfer_ns
 * @property {number} compute_ns
 * @property {number} overlap_ns
 * @property {number} exposed_ns
 * @property {number} idle_ns
 * @property {number | null} hidden_fraction
 * @property {number | null} hidden_fraction_min
 * @property {number | null} hidden_fraction_max
 * @property {number | null} overlap_efficiency
 * @property {string | null} reason
 *
 * @typedef {{[Key in keyof Figures]: Figures[Key] | null}} WindowFigures
 * @typedef {Figures & Span & {device_id: number, name: string | null, mode: string, stream_ns: number,
 *   cache_ns: number, directions: Traffic[], banks: Traffic[], compute_units: Unit[], link_fits: Fit[],
 *   idle_causes: (Span & {cause: string, total_ns: number, place: Place | null})[]}} ReportDevice
 * @typedef {{kind: string, direction: string, bank: string | null, count: number, bytes: number | null,
 *   busy_ns: number | null, median_ns: number | null, bytes_per_second: number | null,
 *   rate_is_a_bound: boolean}} Traffic
 * @typedef {{cu_id: number | null, name: string | null, kernel: string | null, runs: number,
 *   continuous_runs: number, unseen_runs: number,
 *   free_running: boolean, busy_ns: number | null, median_ns: number | null,
 *   utilisation: number | null, sim_busy_ns: number | null, idle_ns: Record<string, number> | null}} Unit
 * @typedef {{direction: string, latency_ns: number, bytes_per_second: number}} Fit
 * @typedef {{call_id: number, name: string | null, file: string | null, line: number | null,
 *   caller: string | null}} Place
 * @typedef {Span & {title: string, saving_ns: number, evidence: string, fix: string, whatif: string | null,
 *   kind: string, phase_id: number, requires: string, code: string | null, whatif_python: string | null,
 *   place: Place | null}} Finding
 */
