// Maps time to the canvas, in CSS pixels.

export const AXIS_HEIGHT = 26;
const LEAST_VISIBLE_NS = 20;

/**
 * The time that is shown, and its limits, from an origin. Two viewports that share one move together.
 * @typedef {{least: number, most: number, from: number, to: number}} Axis
 */

/** @param {import("./types.js").Span} extent @returns {Axis} */
export function axisOver({ start_ns, end_ns }) {
  const margin = Math.max(LEAST_VISIBLE_NS, (end_ns - start_ns) / 100);
  return { least: start_ns - margin, from: start_ns - margin, most: end_ns + margin, to: end_ns + margin };
}

export class Viewport {
  /** @param {Axis} axis @param {number} origin the trace's time at the axis' 0 */
  constructor(axis, origin) {
    this.axis = axis;
    this.origin = origin;
    this.left = 0; // the width of the labels
    this.width = 1;
    this.height = 1;
    this.scroll = 0;
  }

  get from() {
    return this.axis.from + this.origin;
  }

  get to() {
    return this.axis.to + this.origin;
  }

  get nsPerPixel() {
    return (this.to - this.from) / (this.width - this.left);
  }

  get showsAll() {
    return this.to - this.from >= (this.axis.most - this.axis.least) * 0.9999;
  }

  /** @param {number} ns */
  x(ns) {
    return this.left + (ns - this.from) / this.nsPerPixel;
  }

  /** @param {number} x */
  ns(x) {
    return this.from + (x - this.left) * this.nsPerPixel;
  }

  /** @param {number} top of a lane or band */
  y(top) {
    return AXIS_HEIGHT + top - this.scroll;
  }

  /** @param {number} from @param {number} length */
  place(from, length) {
    const { axis } = this;
    length = Math.max(LEAST_VISIBLE_NS, Math.min(length, axis.most - axis.least));
    axis.from = Math.max(axis.least, Math.min(from - this.origin, axis.most - length));
    axis.to = axis.from + length;
  }

  /** @param {import("./types.js").Span} span @param {number} margin on each side, as a share of the span */
  frame({ start_ns, end_ns }, margin) {
    const length = Math.max(LEAST_VISIBLE_NS, (end_ns - start_ns) * (1 + 2 * margin));
    this.place((start_ns + end_ns - length) / 2, length);
  }

  /** @param {number} factor above 1 shows more @param {number} x stays where it is */
  zoom(factor, x = (this.left + this.width) / 2) {
    factor = Math.max(factor, LEAST_VISIBLE_NS / (this.to - this.from));
    const anchor = this.ns(x);
    this.place(anchor - (anchor - this.from) * factor, (this.to - this.from) * factor);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.place(this.from + pixels * this.nsPerPixel, this.to - this.from);
  }
}
