// The mouse, the touchpad and fingers on the timeline.
import { describe } from "./describe.js";
import { hideTooltip, showTooltip } from "./dom.js";
import { formatPercent, tintWords } from "./format.js";
import { holdsItems, overflowWords } from "./layout.js";
import { AXIS_HEIGHT } from "./viewport.js";

const CLICK_PIXELS = 3;

/** @param {import("./viewer.js").Viewer} viewer @param {number} x @param {number} y */
function measuresAt(viewer, x, y) {
  return x >= viewer.view.left && (y < AXIS_HEIGHT || viewer.hit(x, y).band?.kind === "strip");
}

/** @param {import("./viewer.js").Viewer} viewer @param {PointerEvent} event */
function hover(viewer, event) {
  const { offsetX: x, offsetY: y } = event;
  const { view } = viewer;
  const { lane, band, near } = viewer.hit(x, y);
  const item = band && near && holdsItems(band) ? near.item : -1;
  viewer.canvas.style.cursor = item >= 0 ? "pointer" : measuresAt(viewer, x, y) ? "col-resize" : "default";
  if (item >= 0) {
    const { title, facts } = describe(viewer.timeline, item);
    showTooltip(event, title, facts);
  } else if (band?.kind === "strip" && near) {
    /** @type {[string, string][]} */
    const shares = [];
    for (const { tint, track } of band.layers) {
      const share = (track.busyUntil(view.ns(x + 1)) - track.busyUntil(view.ns(x))) / view.nsPerPixel;
      if (share > 0.0005) shares.push([tintWords(tint), formatPercent(Math.round(share * 1000) / 1000)]);
    }
    showTooltip(event, "At this point", shares);
  } else if (band?.kind === "overflow" && near) {
    showTooltip(event, overflowWords(band), [["Why", "the lane has no free row for them"]]);
  } else if (lane && x < view.left && lane.label.length > 16) {
    showTooltip(event, lane.label, []);
  } else {
    hideTooltip();
  }
}

/** @param {import("./viewer.js").Viewer} viewer @param {WheelEvent} event */
function turnWheel(viewer, event) {
  const { view } = viewer;
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const [across, down] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
    view.pan(across || down);
  } else if (event.offsetX < view.left || (down > 0 && view.showsAll && !event.ctrlKey)) {
    return; // the lanes or the page scroll
  } else {
    // A touchpad's pinch comes as a wheel with Ctrl, in small steps.
    view.zoom(Math.exp(Math.max(-0.7, Math.min(0.7, down * (event.ctrlKey ? 0.01 : 0.003)))), event.offsetX);
  }
  event.preventDefault();
  hideTooltip();
  viewer.redraw();
}

/** @param {import("./viewer.js").Viewer} viewer @param {AbortSignal} signal */
export function followPointer(viewer, signal) {
  const { canvas, view, scroller } = viewer;
  /** @type {Map<number, {x: number, y: number}>} */
  const held = new Map();
  let press = { x: 0, y: 0, ns: 0, measures: false, moved: false };

  /** @param {PointerEvent} event */
  function down(event) {
    if (event.button !== 0) return;
    const { offsetX: x, offsetY: y } = event;
    held.set(event.pointerId, { x, y });
    canvas.setPointerCapture(event.pointerId);
    press = {
      x,
      y,
      ns: view.ns(x),
      measures: event.shiftKey || measuresAt(viewer, x, y),
      moved: held.size > 1,
    };
  }

  /** @param {PointerEvent} event */
  function move(event) {
    const last = held.get(event.pointerId);
    if (!last) return hover(viewer, event);
    const { offsetX: x, offsetY: y } = event;
    press.moved ||= Math.hypot(x - press.x, y - press.y) > CLICK_PIXELS;
    if (!press.moved) return;
    hideTooltip();
    const other = [...held.values()].find((each) => each !== last);
    if (other) {
      view.zoom(Math.max(10, Math.abs(last.x - other.x)) / Math.max(10, Math.abs(x - other.x)), other.x);
    } else if (press.measures) {
      viewer.measure({ start_ns: press.ns, end_ns: view.ns(x) });
    } else {
      canvas.style.cursor = "grabbing";
      view.pan(last.x - x);
      scroller.scrollTop += last.y - y;
    }
    held.set(event.pointerId, { x, y });
    viewer.redraw();
  }

  /** @param {PointerEvent} event */
  function up(event) {
    if (!held.delete(event.pointerId) || press.moved) return;
    const { band, near } = viewer.hit(press.x, press.y);
    const item = band && near && holdsItems(band) ? near.item : -1;
    if (item < 0 && (press.measures || !viewer.selected)) viewer.measure(null);
    else viewer.select(item);
  }

  canvas.addEventListener("pointerdown", down, { signal });
  canvas.addEventListener("pointermove", move, { signal });
  canvas.addEventListener("pointerup", up, { signal });
  canvas.addEventListener("pointercancel", (event) => held.delete(event.pointerId), { signal });
  canvas.addEventListener("pointerleave", hideTooltip, { signal });
  canvas.addEventListener("wheel", (event) => turnWheel(viewer, event), { signal, passive: false });
  scroller.addEventListener("scroll", () => viewer.redraw(), { signal });
}
