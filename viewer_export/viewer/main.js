// Starts the page, and switches between its clocks and themes.
import { showAnswer, showFindings } from "./answer.js";
import { showCharts } from "./charts.js";
import { button, byId, element, fill } from "./dom.js";
import { withoutFolders } from "./format.js";
import { showInsideCus } from "./inside_cus.js";
import { windowFigures } from "./inspector.js";
import { followKeys } from "./keyboard.js";
import { Palette } from "./palette.js";
import { followPointer } from "./pointer.js";
import { showTables } from "./tables.js";
import { Timeline } from "./timeline.js";
import { showLegend, showToolbar } from "./toolbar.js";
import { Viewer } from "./viewer.js";

/** @type {import("./types.js").PageData} */
const pageData = JSON.parse(byId("data").textContent ?? "");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const documentRead = new Promise((resume) =>
  document.readyState === "loading" ? addEventListener("DOMContentLoaded", resume) : resume(null),
);
let listeners = new AbortController();
/** @type {Viewer | null} */
let current = null;

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light" : "Dark";
  if (!current) return;
  current.palette = new Palette();
  current.redraw();
  showLegend(current);
  showCharts(current);
}

/** Lets the browser paint. It waits for no frame, since a hidden tab gets none. */
const breathe = () => new Promise((resume) => setTimeout(resume, 40));

/** @param {import("./types.js").TimelineData} data @param {AbortSignal} signal */
async function showTimeline(data, signal) {
  const timeline = await new Timeline(data, pageData.tints).load();
  if (signal.aborted) return null;
  const viewer = (current = new Viewer(pageData, timeline));
  byId("timeline").hidden = timeline.count === 0;
  showFindings(viewer);
  showToolbar(viewer);
  showLegend(viewer);
  viewer.measure(null);
  viewer.select(-1);
  viewer.resize();
  requestAnimationFrame(() => setTimeout(() => performance.mark("painted")));
  return viewer;
}

/** @param {import("./types.js").TimelineData} data */
async function showClock(data) {
  listeners.abort();
  const { signal } = (listeners = new AbortController());
  document.body.dataset.state = "loading";
  for (const each of byId("clocks").children)
    each.setAttribute("aria-pressed", String(each.id === `clock-${data.clock}`));
  showAnswer(pageData, data);
  showInsideCus(data.report.inside_cus);
  if (data.preview) {
    await showTimeline({ ...data, ...data.preview }, signal);
    await breathe();
  }
  await documentRead;
  const viewer = await showTimeline(data, signal);
  if (!viewer) return;
  // For the browser's console, and for tests.
  Object.assign(globalThis, { viewer, figures: () => viewer.window && windowFigures(viewer, viewer.window) });

  followPointer(viewer, signal);
  followKeys(viewer, signal);
  await breathe();
  await viewer.timeline.loadDetails();
  if (signal.aborted) return;
  viewer.paintNow();
  showCharts(viewer);
  showTables(viewer);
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

document.title = `${withoutFolders(pageData.trace_name)} · xferprof`;
fill(byId("subject"), element("b", {}, withoutFolders(pageData.trace_name)), " ", pageData.command);
fill(byId("footer"), `xferprof ${pageData.version}`);
const CLOCK_WORDS = { wall: "Wall", simulated: "Simulated", projected: "Projected" };
const clockButtons = pageData.timelines.map((data) =>
  button(CLOCK_WORDS[data.clock], () => showClock(data).catch(showFailure), { id: `clock-${data.clock}` }),
);
fill(byId("clocks"), ...clockButtons);
byId("clocks").hidden = clockButtons.length < 2;
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);
followWidth();
// In emulation the wall clock measures the simulator, so the page opens on the simulated one.
showClock(pageData.timelines.find(({ clock }) => clock === "simulated") ?? pageData.timelines[0]).catch(
  showFailure,
);
