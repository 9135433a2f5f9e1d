// Paints the timeline's canvas: lanes, then what is selected, then the labels and the axis over them.
import { DensePainter } from "./dense.js";
import { labelsOf } from "./describe.js";
import { formatDuration, formatInstant, roundStep } from "./format.js";
import { holdsItems, overflowWords } from "./layout.js";
import { fitText, FONT, prepareCanvas } from "./palette.js";
import { drawArrow, drawShape, LOOKS } from "./shapes.js";
import { Style } from "./types.js";
import { AXIS_HEIGHT } from "./viewport.js";

/**
 * @typedef {import("./viewer.js").Viewer} Viewer
 * @typedef {import("./layout.js").Band} Band
 * @typedef {CanvasRenderingContext2D} Context
 */

const NARROWEST_SHAPE = 7;
const NARROWEST_LABEL = 30;
const dense = new DensePainter();

/** @param {number} x */
const onPixel = (x) => Math.round(x * devicePixelRatio) / devicePixelRatio;

/**
 * Keeps far-off coordinates within what a canvas draws exactly.
 * @param {Viewer} viewer @param {number} ns
 */
const xNear = ({ view }, ns) => Math.max(view.left - 40, Math.min(view.width + 40, view.x(ns)));

/** @param {Viewer} viewer @param {Context} context @param {Band} band @param {number[][]} wide */
function paintWide(viewer, context, band, wide) {
  const { view, palette, timeline, search } = viewer;
  const top = view.y(band.top);
  const real = holdsItems(band);
  band.layers.forEach(({ tint, track, pale }, layer) => {
    const colour = (context.fillStyle = context.strokeStyle = palette.colour(tint));
    const ink = palette.ink(tint);
    for (const item of wide[layer]) {
      const left = onPixel(xNear(viewer, track.starts[item]));
      let right = onPixel(xNear(viewer, track.ends[item]));
      if (band.kind === "items" && right - left > 4) right -= 1;
      const style = real ? timeline.styles[item] : 0;
      const dimmed = search !== null && band.kind === "items" && !search.matches[item];
      let solid = true;
      if (style & LOOKS && right - left >= NARROWEST_SHAPE && !dimmed) {
        const sure = view.x(track.ends[item] - (timeline.details?.error[item] ?? Infinity));
        if (tint === "wait" || tint === "region") context.strokeStyle = palette.colour("muted");
        if (style & Style.failed) context.strokeStyle = palette.colour("failed");
        solid = drawShape(context, style, left, right, top, band.height, sure);
        context.strokeStyle = colour;
      } else if (dimmed || pale) {
        context.globalAlpha = dimmed ? 0.2 : 0.55;
        context.fillRect(left, top, right - left, band.height);
        context.globalAlpha = 1;
      } else {
        context.fillRect(left, top, right - left, band.height);
      }
      const from = Math.max(left, view.left) + (style & Style.inferred ? 8 : 5);
      if (band.kind !== "items" || band.height < 14 || dimmed || right - from < NARROWEST_LABEL) continue;
      context.fillStyle = solid ? ink : palette.colour("text");
      const room = right - from - 3;
      const labels = labelsOf(timeline, item);
      const label = labels.find((each) => context.measureText(each).width <= room);
      context.fillText(
        label ?? fitText(context, labels[labels.length - 1], room),
        from,
        top + band.height / 2 + 0.5,
      );
      context.fillStyle = colour;
    }
  });
}

/** @param {Viewer} viewer @param {Context} context */
function paintWindow(viewer, context) {
  const { view, palette, window } = viewer;
  if (!window) return;
  const [left, right] = [xNear(viewer, window.start_ns), xNear(viewer, window.end_ns)];
  context.fillStyle = palette.colour("panel");
  context.globalAlpha = 0.5;
  context.fillRect(-50, 0, left + 50, view.height);
  context.fillRect(right, 0, view.width + 50, view.height);
  context.globalAlpha = 1;
  context.fillStyle = palette.colour("accent");
  for (const x of [left, right]) context.fillRect(Math.round(x) - 0.5, 0, 1, view.height);
}

/** @param {Viewer} viewer @param {Context} context */
function paintSelection(viewer, context) {
  const { view, palette, timeline, selected } = viewer;
  if (!selected) return;
  context.fillStyle = context.strokeStyle = palette.colour("text");
  /** @param {import("./viewer.js").Placed} placed @param {number} ns */
  const point = ({ band }, ns) => [xNear(viewer, ns), view.y(band.top + band.height / 2)];
  context.lineWidth = 1.25;
  for (const { from, to, byBuffer } of viewer.arrows) {
    const leaves = byBuffer
      ? Math.min(timeline.ends[from.item], timeline.starts[to.item])
      : timeline.starts[from.item];
    context.setLineDash(byBuffer ? [4, 3] : []);
    drawArrow(context, point(from, leaves), point(to, timeline.starts[to.item]));
  }
  context.setLineDash([]);
  context.lineWidth = 2;
  const left = xNear(viewer, timeline.starts[selected.item]);
  const width = Math.max(2, xNear(viewer, timeline.ends[selected.item]) - left);
  context.strokeRect(left, view.y(selected.band.top), width, selected.band.height);
  context.lineWidth = 1;
}

/** @param {Viewer} viewer @param {Context} context @param {import("./layout.js").Lane[]} lanes */
function paintLabels({ view, palette }, context, lanes) {
  context.fillStyle = palette.colour("panel");
  context.fillRect(0, 0, view.left, view.height);
  for (const { label, bands, top, height } of lanes) {
    const heading = bands.length === 0;
    context.fillStyle = palette.colour(heading ? "well" : "rule");
    context.fillRect(0, view.y(heading ? top : top + height - 1), view.width, heading ? height : 1);
    context.fillStyle = palette.colour("text");
    context.font = `${heading ? "600 " : ""}${height < 20 ? 10 : 12}px ${FONT}`;
    const middle = heading ? top + height / 2 : bands[0].top + Math.max(10, bands[0].height) / 2;
    context.fillText(
      fitText(context, label, (heading ? view.width : view.left) - 20),
      12,
      view.y(middle) + 0.5,
    );
    const last = bands[bands.length - 1];
    if (last?.kind !== "overflow") continue;
    context.font = `10px ${FONT}`;
    context.fillStyle = palette.colour("muted");
    context.fillText(
      fitText(context, overflowWords(last), view.left - 20),
      12,
      view.y(last.top + last.height / 2),
    );
  }
  context.font = `11px ${FONT}`;
}

/** @param {import("./viewport.js").Viewport} view */
function ticksOf(view) {
  const digits = formatInstant(view.axis.to, view.nsPerPixel * 50).length;
  const step = roundStep(view.nsPerPixel * (30 + 7 * digits));
  const ticks = [];
  const first = Math.ceil(Math.max(view.axis.from, -view.origin) / step) * step + view.origin;
  for (let ns = first; ns < view.to; ns += step) ticks.push(ns);
  return { step, ticks };
}

/** @param {Viewer} viewer @param {Context} context */
function paintAxis(viewer, context) {
  const { view, palette, window, search, timeline } = viewer;
  context.fillStyle = palette.colour("panel");
  context.fillRect(0, 0, view.width, AXIS_HEIGHT);
  context.fillStyle = palette.colour("rule");
  context.fillRect(0, AXIS_HEIGHT - 1, view.width, 1);
  context.fillStyle = palette.colour("muted");
  const clock = { wall: "Wall time", simulated: "Simulated time", projected: "Projected time" }[
    timeline.data.clock
  ];
  const predicted = timeline.data.report.trace_info.origin === "predicted" && timeline.data.clock === "wall";
  context.fillText(viewer.page.comparison ? "From first operation" : predicted ? "Predicted time" : clock, 12, 12);
  const { step, ticks } = ticksOf(view);
  for (const ns of ticks) {
    const x = Math.round(view.x(ns));
    context.fillRect(x, AXIS_HEIGHT - 7, 1, 6);
    const text = formatInstant(ns - view.origin, step);
    if (x + context.measureText(text).width + 4 < view.width) context.fillText(text, x + 3, 12);
  }
  if (search) {
    context.fillStyle = palette.colour("accent");
    for (let x = view.left; x < view.width; x++) {
      const [from, to] = [view.ns(x), view.ns(x + 1)];
      const starts = search.track.firstFrom(to) > search.track.firstFrom(from);
      if (starts || search.track.busyUntil(to) > search.track.busyUntil(from))
        context.fillRect(x, AXIS_HEIGHT - 5, 1, 4);
    }
  }
  if (!window || window.end_ns < view.from || window.start_ns > view.to) return;
  const left = Math.max(view.left, xNear(viewer, window.start_ns));
  const right = Math.min(view.width, xNear(viewer, window.end_ns));
  const text = formatDuration(window.end_ns - window.start_ns);
  const width = Math.max(right - left, context.measureText(text).width + 10);
  context.fillStyle = palette.colour("accent");
  context.fillRect((left + right - width) / 2, 2, width, AXIS_HEIGHT - 6);
  context.fillStyle = palette.ink("accent");
  context.textAlign = "center";
  context.fillText(text, (left + right) / 2, 12);
}

/** @param {Viewer} viewer */
export function paint(viewer) {
  const { view, palette } = viewer;
  const context = prepareCanvas(viewer.canvas, view.width, view.height);
  const lanes = viewer.lanes.filter(
    ({ top, height }) => view.y(top + height) > 0 && view.y(top) < view.height,
  );
  const bands = lanes.flatMap((lane) => lane.bands);
  context.fillStyle = palette.colour("grid");
  for (const ns of ticksOf(view).ticks) context.fillRect(Math.round(view.x(ns)), 0, 1, view.height);
  context.fillStyle = palette.colour("state-idle");
  for (const band of bands.filter((each) => each.kind === "strip")) {
    const [left, right] = [band.span?.start_ns ?? 0, band.span?.end_ns ?? 0].map((ns) => xNear(viewer, ns));
    context.fillRect(left, view.y(band.top), right - left, band.height);
  }
  dense.begin(view.width - view.left, view.height);
  const wide = bands.map((band) => dense.band(band, view.y(band.top), view, palette));
  dense.finish(context, view.left);
  bands.forEach((band, at) => paintWide(viewer, context, band, wide[at]));
  paintWindow(viewer, context);
  paintLabels(viewer, context, lanes);
  context.save();
  context.beginPath();
  context.rect(view.left, 0, view.width, view.height);
  context.clip();
  paintSelection(viewer, context);
  context.restore();
  paintAxis(viewer, context);
}
