// What stands round the timeline: the search box, the buttons, the legend and the word on summarising.
import { button, byId, element, fill, swatch } from "./dom.js";
import { formatCount, formatDuration, formatInstant, shellWord, tintWords } from "./format.js";
import { hasBanks } from "./layout.js";
import { prepareCanvas } from "./palette.js";
import { Search } from "./search.js";
import { drawShape } from "./shapes.js";
import { Style } from "./types.js";

/** @param {import("./viewer.js").Viewer} viewer */
function searchBox(viewer) {
  const label = "Search names, buffers, lines";
  const box = element("input", { id: "search", type: "search", placeholder: label, "aria-label": label });
  const count = element("span", { id: "matches", class: "hint", role: "status" });
  let searched = "";
  let timer = 0;
  /** @param {1 | -1 | 0} step */
  async function update(step) {
    await Promise.all(viewer.all.map((each) => each.timeline.loadDetails()));
    if (box.value !== searched) {
      searched = box.value;
      for (const each of viewer.all) each.search = searched ? new Search(each.timeline, searched) : null;
    }
    const { search } = viewer;
    if (search && step) viewer.reveal(search.move(step));
    const total = formatCount(search?.items.length ?? 0);
    fill(
      count,
      search && (search.position < 0 ? `${total} found` : `${formatCount(search.position + 1)} of ${total}`),
    );
    viewer.redraw();
  }
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, 120, 0);
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter") update(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") viewer.canvas.focus();
  });
  return [box, count];
}

/** @param {import("./viewer.js").Viewer} viewer */
export function showToolbar(viewer) {
  const { view, timeline, page } = viewer;
  /** @param {string} label @param {string} title @param {() => void} action */
  const move = (label, title, action) =>
    button(label, () => (action(), viewer.redraw()), { title, "aria-label": title });
  const banks = button(
    "By bank",
    async () => {
      await Promise.all(viewer.all.map((each) => each.timeline.loadDetails()));
      for (const each of viewer.all) each.splitBanks(!each.byBank);
      banks.setAttribute("aria-pressed", String(viewer.byBank));
    },
    { id: "by-bank", "aria-pressed": "false" },
  );
  const help = button(
    "Keys",
    () => {
      byId("help").hidden = !byId("help").hidden;
      help.setAttribute("aria-expanded", String(!byId("help").hidden));
    },
    { id: "help-button", "aria-expanded": "false", "aria-controls": "help" },
  );
  fill(
    byId("toolbar"),
    ...searchBox(viewer),
    element("span", { class: "spacer" }),
    timeline.series.some(hasBanks) && banks,
    element(
      "span",
      { class: "joined" },
      move("−", "Zoom out (S)", () => view.zoom(2)),
      move("+", "Zoom in (W)", () => view.zoom(0.5)),
      move("Fit", "Fit the operations", () => view.frame(viewer.active, 0.01)),
      move("All", "All of the recording (0)", () => view.frame(viewer.extent, 0.01)),
    ),
    help,
  );
  const grid = page.timelines.find(({ report }) => report === timeline.data.report)?.summarised;
  byId("summarised").hidden = !grid;
  if (!grid) return;
  const from = Math.max(grid.exact_until_ns, Math.round((timeline.data.start_ns + timeline.data.end_ns) / 2));
  const length = Math.ceil((timeline.data.end_ns - timeline.data.start_ns) / 100);
  fill(
    byId("summarised"),
    `This trace has ${formatCount(timeline.data.operations)} operations. ` +
      `After ${formatInstant(grid.exact_until_ns, grid.cell_ns)} ` +
      `short intervals are summarised in blocks of ${formatDuration(grid.cell_ns)}, ` +
      "and a window snaps to their edges. " +
      "All figures are exact. For every interval of a part, cut it out: ",
    element(
      "code",
      {},
      `xferprof view ${shellWord(timeline.data.trace_name)} --from ${from}ns --to ${from + length}ns -o part.html`,
    ),
  );
}

/**
 * Names only what this trace has.
 * @param {import("./viewer.js").Viewer} viewer
 */
export function showLegend({ all, timeline, palette }) {
  const lanes = all.flatMap((each) => each.lanes);
  const layers = lanes.flatMap((lane) => lane.bands).flatMap((band) => band.layers);
  const tints = [...new Set(layers.filter(({ track }) => track.items.length > 0).map(({ tint }) => tint))];
  if (timeline.states.size > 0) tints.push("state-idle");
  /** @param {string} prefix */
  const keys = (prefix) =>
    tints.filter((tint) => tint.startsWith(prefix)).map((tint) => swatch(tint, tintWords(tint)));
  let seen = 0;
  for (const { styles } of all.map((each) => each.timeline)) {
    for (let item = 0; item < styles.length; item++) seen |= styles[item];
  }
  /** @type {[number, string][]} */
  const looks = [
    [Style.inferred | Style.endInferred, "Inferred edge"],
    [Style.bound, "Ended somewhere here"],
    [Style.unfinished, "Unfinished"],
    [Style.continuous, "Continuous"],
    [Style.failed, "Failed"],
  ];
  const shapes = looks
    .filter(([style]) => seen & style)
    .map(([style, label]) => {
      const canvas = element("canvas");
      const context = prepareCanvas(canvas, 22, 13);
      context.fillStyle = palette.colour("muted");
      context.strokeStyle = palette.colour(style === Style.failed ? "failed" : "muted");
      drawShape(context, style & seen, 0, 22, 0, 13, 0);
      return element("span", { class: "key" }, canvas, label);
    });
  /** @type {[string, HTMLElement[]][]} */
  const groups = [
    ["Device state", keys("state-")],
    [timeline.data.report.sampled ? "Critical path (of a part)" : "Critical path", keys("path-")],
    ["Why a CU is idle", keys("idle-")],
    ["Shapes", shapes],
  ];
  const shown = groups.filter(([, each]) => each.length > 0);
  fill(byId("legend"), ...shown.map(([title, each]) => element("div", {}, element("b", {}, title), ...each)));
}
