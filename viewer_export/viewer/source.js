// The host's source files, with each line's times beside it.
import { button, byId, element, fill } from "./dom.js";
import { formatCount, formatDuration, withoutFolders } from "./format.js";

/** @typedef {import("./types.js").SourceFile} SourceFile @typedef {import("./types.js").SourceLine} SourceLine */

/** @type {["calls" | "call_ns" | "run_ns" | "exposed_ns" | "idle_ns", string, string][]} */
const COLUMNS = [
  ["calls", "Calls", "The calls to the runtime that this line made, itself or through your functions"],
  ["call_ns", "In calls", "The host's time in those calls"],
  ["run_ns", "Runs", "The time of the runs that they started"],
  ["exposed_ns", "Exposed", "The time of their transfers with no kernel running"],
  ["idle_ns", "CUs idle", "The time with no kernel running that is due to them, or to the host's work before them"],
];
const STATE_WORDS = {
  current: "",
  changed: "This file was changed after the recording, so its lines may have moved.",
  missing: "This file could not be read when the page was written. Only its times are shown.",
  refused: "This is no C, C++ or Python file of under 1 MB. Only its times are shown.",
};

/** @param {SourceLine} line */
const weightOf = (line) => Math.max(line.call_ns ?? 0, line.idle_ns ?? 0) || (line.calls ?? 0);
/** @param {SourceFile} file */
const heaviestOf = ({ lines }) => lines.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));

/** @param {import("./viewer.js").Viewer} viewer @param {SourceFile} file @param {HTMLElement} place */
function showFile(viewer, file, place) {
  const timed = new Map(file.lines.map((line) => [line.line, line]));
  const heaviest = heaviestOf(file);
  const columns = COLUMNS.filter(([key]) => file.lines.some((line) => line[key]));
  const numbers = [...new Set([...file.text.map((_, at) => at + 1), ...timed.keys()])];
  const rows = numbers.map((number) => {
    const line = timed.get(number);
    const cells = columns.map(([key]) => {
      const value = line?.[key];
      return element("td", { class: "number" }, value ? (key === "calls" ? formatCount : formatDuration)(value) : "");
    });
    // The spans are of wall time.
    const label =
      line && viewer.timeline.data.clock !== "simulated"
        ? button(String(number), () => viewer.visit(line, line.call_id), { class: "quiet", title: "Show its longest call" })
        : String(number);
    const share = line ? (100 * weightOf(line)) / Math.max(1, weightOf(heaviest)) : 0;
    return element(
      "tr",
      line ? { class: "timed", "data-line": String(number), style: `--share: ${share}%` } : {},
      ...cells,
      element("td", { class: "number hint" }, label),
      element("td", {}, file.text[number - 1]),
    );
  });
  const heads = columns.map(([, name, title]) => element("th", { class: "number", title }, name));
  const head = element("tr", {}, ...heads, element("th", { class: "number" }, "Line"), element("th", {}, file.path));
  const body = element("tbody");
  for (const row of rows) body.append(row);
  const listing = element("div", { class: "listing" }, element("table", {}, element("thead", {}, head), body));
  fill(place, STATE_WORDS[file.state] && element("p", { class: "warning" }, STATE_WORDS[file.state]), listing);
  listing.scrollTop = rows[numbers.indexOf(heaviest.line)].offsetTop - listing.clientHeight / 2;
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showSource(viewer) {
  const { source } = viewer.timeline.data;
  byId("source").hidden = !source;
  if (!source) return;
  const files = [...source].sort((a, b) => weightOf(heaviestOf(b)) - weightOf(heaviestOf(a)));
  const place = element("div");
  const tabs = files.map((file, at) =>
    button(
      withoutFolders(file.path),
      () => {
        tabs.forEach((tab, each) => tab.setAttribute("aria-pressed", String(each === at)));
        showFile(viewer, file, place);
      },
      { "data-file": withoutFolders(file.path) },
    ),
  );
  const none = element("p", { class: "hint" }, "The trace names no source line. Build the host with -g, and record again.");
  fill(byId("source"), tabs.length > 0 ? element("div", { class: "tabs" }, ...tabs) : none, place);
  tabs[0]?.click();
}
