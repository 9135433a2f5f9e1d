// The keys: Perfetto's for zooming and panning, and the arrows for walking from item to item.
import { byId, hideTooltip } from "./dom.js";
import { holdsItems, nearestIn } from "./layout.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

/** @param {Viewer} viewer @param {1 | -1} step */
function walkAlong(viewer, step) {
  if (!viewer.selected) return walkAcross(viewer, 1);
  const { item, band } = viewer.selected;
  const { starts } = viewer.timeline;
  /** @param {number} a @param {number} b */
  const order = (a, b) => step * (starts[a] - starts[b] || a - b);
  const near = band.layers.flatMap(({ track }) => [
    ...track.items.subarray(
      Math.max(0, track.firstFrom(starts[item]) - 1),
      track.firstFrom(starts[item] + 1) + 1,
    ),
  ]);
  const [next] = near.filter((each) => order(each, item) > 0).sort(order);
  if (next !== undefined && holdsItems(band)) viewer.reveal(next);
}

/** @param {Viewer} viewer @param {1 | -1} step */
function walkAcross(viewer, step) {
  const { selected, view } = viewer;
  const bands = viewer.lanes.flatMap((lane) => lane.bands);
  const ns = selected ? viewer.timeline.starts[selected.item] + 1 : view.from;
  for (let at = selected ? bands.indexOf(selected.band) + step : 0; bands[at]; at += step) {
    const near = holdsItems(bands[at]) && nearestIn(bands[at], ns, Infinity);
    if (near) return viewer.reveal(near.item);
  }
}

/**
 * @param {Viewer} viewer @param {AbortSignal} signal
 * @param {boolean} leads whether it also takes the keys that are pressed on no canvas
 */
export function followKeys(viewer, signal, leads) {
  const { view, canvas } = viewer;
  /** @type {number | undefined} */
  let pointerX;
  canvas.addEventListener("pointermove", (event) => (pointerX = Math.max(view.left, event.offsetX)), {
    signal,
  });
  canvas.addEventListener("pointerleave", () => (pointerX = undefined), { signal });
  const chosen = () => (viewer.selected ? viewer.timeline.spanOf(viewer.selected.item) : null);
  /** @type {Record<string, () => void>} */
  const actions = {
    w: () => view.zoom(1 / 1.4, pointerX),
    s: () => view.zoom(1.4, pointerX),
    a: () => view.pan(-view.width / 8),
    d: () => view.pan(view.width / 8),
    f: () => view.frame(chosen() ?? viewer.window ?? viewer.active, 0.1),
    0: () => view.frame(viewer.extent, 0.01),
    m: () => viewer.measure(chosen() ?? { start_ns: view.from, end_ns: view.to }),
    "/": () => byId("search").focus(),
    "[": () => document.getElementById("previous-iteration")?.click(),
    "]": () => document.getElementById("next-iteration")?.click(),
    "?": () => byId("help-button").click(),
    escape: () => (viewer.selected ? viewer.select(-1) : viewer.measure(null)),
    arrowleft: () => walkAlong(viewer, -1),
    arrowright: () => walkAlong(viewer, 1),
    arrowup: () => walkAcross(viewer, -1),
    arrowdown: () => walkAcross(viewer, 1),
  };
  /** @param {KeyboardEvent} event */
  function press(event) {
    const key = event.key.toLowerCase();
    const { target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return;
    if (viewer.all.some((each) => each.canvas === target) ? target !== canvas : !leads) return;
    // Elsewhere the arrows scroll the page.
    if (!actions[key] || (key.startsWith("arrow") && target !== canvas)) return;
    event.preventDefault();
    actions[key]();
    hideTooltip();
    viewer.redraw();
  }
  document.addEventListener("keydown", press, { signal });
}
