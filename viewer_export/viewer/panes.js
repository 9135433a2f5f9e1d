// Makes the viewers of one timeline, or of two on one axis, and their canvases.
import { byId, element, fill } from "./dom.js";
import { sideName } from "./format.js";
import { Viewer } from "./viewer.js";
import { axisOver, Viewport } from "./viewport.js";

const KEYS = "The arrow keys select intervals, W and S zoom, A and D pan.";

/** @param {import("./types.js").Span[]} spans @param {number[]} origins */
const hullOf = (spans, origins) => ({
  start_ns: Math.min(...spans.map((span, at) => span.start_ns - origins[at])),
  end_ns: Math.max(...spans.map((span, at) => span.end_ns - origins[at])),
});

/**
 * Two traces have set-ups of different lengths, so their axis begins at the first operation of each.
 * @param {import("./types.js").PageData} page @param {import("./timeline.js").Timeline[]} timelines
 */
export function makeViewers(page, timelines) {
  const actives = timelines.map((timeline) => timeline.activeSpan());
  const origins = actives.map((active) => (page.comparison ? active.start_ns : 0));
  const extents = timelines.map(({ data }) => data);
  const extent = hullOf(extents, origins);
  const active = hullOf(actives, origins);
  const axis = axisOver(extent);
  fill(byId("panes"));
  const viewers = timelines.map((timeline, at) => {
    const title = page.comparison && sideName(page, timeline.data);
    const label = `Timeline${title ? ` of ${title}` : ""}. ${KEYS}`;
    const canvas = element("canvas", { tabindex: "0", role: "application", "aria-label": label });
    const scroller = element("div", { class: "lanes" }, element("div", {}, canvas));
    byId("panes").append(...(title ? [element("h3", {}, title)] : []), scroller);
    /** @param {import("./types.js").Span} span */
    const own = (span) => ({ start_ns: span.start_ns + origins[at], end_ns: span.end_ns + origins[at] });
    const pane = { scroller, canvas, view: new Viewport(axis, origins[at]), active: own(active), extent: own(extent) };
    return new Viewer(page, timeline, pane);
  });
  for (const viewer of viewers) viewer.all = viewers;
  return viewers;
}
