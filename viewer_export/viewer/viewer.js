// The timeline's state: what is shown, and what is selected.
import { byId } from "./dom.js";
import { showItem, showWindow } from "./inspector.js";
import { bandOf, layOut, nearestIn } from "./layout.js";
import { linksOf } from "./links.js";
import { paint } from "./paint.js";
import { Palette } from "./palette.js";
import { AXIS_HEIGHT } from "./viewport.js";

/**
 * @typedef {import("./types.js").Span} Span
 * @typedef {{item: number, band: import("./layout.js").Band}} Placed
 * @typedef {{scroller: HTMLElement, canvas: HTMLCanvasElement, view: import("./viewport.js").Viewport,
 *   active: Span, extent: Span}} Pane `active` has every operation on the axis, and `extent` all of it
 */

const MOST_HEIGHT = 620;
const REACH_PIXELS = 3;

export class Viewer {
  /**
   * @param {import("./types.js").PageData} page @param {import("./timeline.js").Timeline} timeline
   * @param {Pane} pane
   */
  constructor(page, timeline, pane) {
    this.page = page;
    this.timeline = timeline;
    this.scroller = pane.scroller;
    this.canvas = pane.canvas;
    this.view = pane.view;
    this.active = pane.active;
    this.extent = pane.extent;
    /** @type {Viewer[]} this one, and any other on its axis */
    this.all = [this];
    this.palette = new Palette();
    this.byBank = false;
    this.lanes = layOut(timeline, false);
    /** @type {Placed | null} */
    this.selected = null;
    /** @type {{from: Placed, to: Placed, byBuffer: boolean}[]} */
    this.arrows = [];
    /** @type {Span | null} */
    this.window = null;
    /** @type {import("./search.js").Search | null} */
    this.search = null;
    this.frameRequest = 0;
    this.view.frame(this.active, 0.01);
  }

  resize() {
    const last = this.lanes[this.lanes.length - 1];
    const whole = AXIS_HEIGHT + (last ? last.top + last.height : 0);
    const { view } = this;
    view.height = Math.min(whole, MOST_HEIGHT / this.all.length);
    this.scroller.style.height = `${view.height}px`;
    /** @type {HTMLElement} */ (this.canvas.parentElement).style.height = `${whole}px`;
    // Only one of two may have a scroll bar, and an instant must lie at the same place in both.
    const width = Math.max(240, Math.min(...this.all.map(({ scroller }) => scroller.clientWidth)));
    for (const each of this.all) Object.assign(each.view, { width, left: width < 700 ? 112 : 148 });
    this.paintNow();
  }

  paintNow() {
    cancelAnimationFrame(this.frameRequest);
    this.frameRequest = 0;
    for (const each of this.all) {
      each.view.scroll = Math.round(each.scroller.scrollTop);
      paint(each);
    }
  }

  redraw() {
    this.frameRequest ||= requestAnimationFrame(() => this.paintNow());
  }

  /** @param {boolean} byBank */
  splitBanks(byBank) {
    this.lanes = layOut(this.timeline, (this.byBank = byBank));
    this.select(this.selected?.item ?? -1);
    this.resize();
  }

  /**
   * What lies at a point of the canvas.
   * @param {number} x @param {number} y
   */
  hit(x, y) {
    const { view } = this;
    /** @param {{top: number, height: number}} each */
    const under = ({ top, height }) => y >= Math.max(AXIS_HEIGHT, view.y(top)) && y <= view.y(top + height);
    const lane = this.lanes.find(under);
    const band = x >= view.left ? lane?.bands.find(under) : undefined;
    return { lane, band, near: band ? nearestIn(band, view.ns(x), REACH_PIXELS * view.nsPerPixel) : null };
  }

  /** @param {number} item @returns {Placed | null} */
  place(item) {
    const band = item < 0 ? undefined : bandOf(this.timeline, this.lanes, item);
    return band ? { item, band } : null;
  }

  /** @param {number} item -1 for none */
  select(item) {
    for (const each of this.all) each.selected = null;
    this.selected = this.place(item);
    this.arrows = (this.selected ? linksOf(this.timeline, item) : []).flatMap((link) => {
      const [from, to] = [this.place(link.from), this.place(link.to)];
      return from && to ? [{ from, to, byBuffer: link.byBuffer }] : [];
    });
    showItem(this);
    this.redraw();
  }

  /**
   * Selects an item and brings it into view.
   * @param {number} item
   */
  reveal(item) {
    this.select(item);
    if (!this.selected) return;
    const { view, scroller } = this;
    const span = this.timeline.spanOf(item);
    const length = span.end_ns - span.start_ns;
    if (length > 0 && length < 4 * view.nsPerPixel) {
      view.frame(span, 10);
    } else if (span.end_ns < view.from || span.start_ns > view.to) {
      view.place(span.start_ns - (view.to - view.from) / 4, view.to - view.from);
    }
    const { top, height } = this.selected.band;
    const lowest = top + height + 8 + AXIS_HEIGHT - view.height;
    scroller.scrollTop = Math.max(lowest, Math.min(scroller.scrollTop, top - 8));
  }

  /**
   * In a comparison, the same part of the axis is measured in both traces.
   * @param {Span | null} window
   */
  measure(window) {
    for (const each of this.all) {
      const { timeline } = each;
      const [start_ns, end_ns] = [window?.start_ns ?? 0, window?.end_ns ?? 0]
        .map((ns) => ns - this.view.origin + each.view.origin)
        .map((ns) => timeline.snap(Math.max(timeline.data.start_ns, Math.min(ns, timeline.data.end_ns))))
        .sort((a, b) => a - b);
      each.window = end_ns > start_ns ? { start_ns, end_ns } : null;
    }
    showWindow(this);
    this.redraw();
  }

  /**
   * Goes to a place that a finding, a table or a chart names.
   * @param {Span} span @param {number} call
   */
  visit(span, call = 0) {
    this.measure(span);
    this.select(this.timeline.itemOf(call));
    if (span.end_ns > span.start_ns) this.view.frame(span, 0.25);
    else
      this.view.frame(
        {
          start_ns: span.start_ns - 50 * this.view.nsPerPixel,
          end_ns: span.end_ns + 50 * this.view.nsPerPixel,
        },
        0,
      );
    this.canvas.focus({ preventScroll: true });
    byId("timeline").scrollIntoView({ block: "nearest" });
  }
}
