// Starts the page, and switches between its clocks, its traces and its themes.
import { showAnswer, showFindings } from "./answer.js";
import { showCharts } from "./charts.js";
import { showComparison } from "./comparison.js";
import { button, byId, element, fill } from "./dom.js";
import { showFlame } from "./flame.js";
import { sideName, withoutFolders } from "./format.js";
import { showInsideCus } from "./inside_cus.js";
import { windowFigures } from "./inspector.js";
import { followKeys } from "./keyboard.js";
import { showLoops } from "./loops.js";
import { Palette } from "./palette.js";
import { makeViewers } from "./panes.js";
import { followPointer } from "./pointer.js";
import { showSource } from "./source.js";
import { showTables } from "./tables.js";
import { Timeline } from "./timeline.js";
import { showLegend, showToolbar } from "./toolbar.js";

/** @type {import("./types.js").PageData} */
const pageData = JSON.parse(byId("data").textContent ?? "");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const documentRead = new Promise((resume) =>
  document.readyState === "loading" ? addEventListener("DOMContentLoaded", resume) : resume(null),
);
let listeners = new AbortController();
/** @type {import("./viewer.js").Viewer | null} */
let current = null;

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light" : "Dark";
  if (!current) return;
  for (const viewer of current.all) viewer.palette = new Palette();
  current.redraw();
  showLegend(current);
  showCharts(current);
}

/** Lets the browser paint. It waits for no frame, since a hidden tab gets none. */
const breathe = () => new Promise((resume) => setTimeout(resume, 40));

/** @param {import("./types.js").TimelineData} data @param {AbortSignal} signal */
async function showTimeline(data, signal) {
  const drawn = pageData.comparison ? pageData.timelines : [data];
  const timelines = await Promise.all(drawn.map((each) => new Timeline(each, pageData.tints).load()));
  if (signal.aborted) return null;
  const viewer = (current = makeViewers(pageData, timelines)[drawn.indexOf(data)]);
  byId("timeline").hidden = timelines.every(({ count }) => count === 0);
  showFindings(viewer);
  showToolbar(viewer);
  showLegend(viewer);
  viewer.measure(null);
  viewer.select(-1);
  for (const each of viewer.all) each.resize();
  requestAnimationFrame(() => setTimeout(() => performance.mark("painted")));
  return viewer;
}

/** @param {import("./types.js").TimelineData} data */
async function showClock(data) {
  listeners.abort();
  const { signal } = (listeners = new AbortController());
  document.body.dataset.state = "loading";
  switches.forEach((each, at) => each.setAttribute("aria-pressed", String(pageData.timelines[at] === data)));
  showAnswer(pageData, data);
  showInsideCus(data.report.inside_cus);
  showFlame(data.report.flame, data.report.host);
  if (data.preview && !pageData.comparison) {
    await showTimeline({ ...data, ...data.preview }, signal);
    await breathe();
  }
  await documentRead;
  const viewer = await showTimeline(data, signal);
  if (!viewer) return;
  // For the browser's console, and for tests.
  Object.assign(globalThis, { viewer, figures: () => viewer.window && windowFigures(viewer, viewer.window) });

  for (const each of viewer.all) {
    followPointer(each, signal);
    followKeys(each, signal, each === viewer);
  }
  await breathe();
  await Promise.all(viewer.all.map((each) => each.timeline.loadDetails()));
  if (signal.aborted) return;
  await showLoops(viewer);
  viewer.paintNow();
  showCharts(viewer);
  showTables(viewer);
  showSource(viewer);
  document.body.dataset.state = "ready";
  performance.mark("ready");
}

function followWidth() {
  let width = document.body.clientWidth;
  new ResizeObserver(() => {
    if (!current || width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    requestAnimationFrame(() => current && (current.resize(), showCharts(current)));
  }).observe(document.body);
}

/** @param {unknown} error */
function showFailure(error) {
  byId("answer").append(element("p", { class: "warning" }, `The timeline could not be drawn: ${error}`));
  throw error;
}

const [first] = pageData.timelines;
const traces = pageData.comparison ? pageData.timelines : [first];
const subject = traces.map((data) => withoutFolders(data.trace_name)).join(" and ");
document.title = `${subject} · xferprof`;
fill(byId("subject"), element("b", {}, subject), " ", first.command);
fill(byId("footer"), `xferprof ${pageData.version}`);
const CLOCK_WORDS = { wall: "Wall", simulated: "Simulated", projected: "Projected" };
const switches = pageData.timelines.map((data, at) => {
  const show = () => showClock(data).catch(showFailure);
  if (!pageData.comparison) return button(CLOCK_WORDS[data.clock], show, { id: `clock-${data.clock}` });
  const title = `Show the verdict, iterations and tables of ${sideName(pageData, data)}`;
  return button("AB"[at], show, { id: `side-${"ab"[at]}`, title });
});
fill(byId("clocks"), ...switches);
byId("clocks").hidden = switches.length < 2;
showComparison(pageData);
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
followWidth();
// In emulation the wall clock measures the simulator, so the page opens on the simulated one, unless a size or a
// board was asked for.
const firstClock = pageData.opens_projected ? "projected" : "simulated";
showClock(pageData.timelines.find(({ clock }) => clock === firstClock) ?? first).catch(showFailure);
