// What the charts have in common: a canvas, axes, lines and a key.
import { element, hideTooltip } from "./dom.js";
import { formatInstant, roundStep } from "./format.js";
import { prepareCanvas } from "./palette.js";

/** @typedef {import("./viewer.js").Viewer} Viewer */

export const CHART_HEIGHT = 190;

/** A canvas with a plotting area, whose coordinates run from 0 to 1, upwards and to the right. */
export class Chart {
  /** @param {Viewer} viewer @param {HTMLElement} card @param {string} words for those who cannot see it */
  constructor({ palette }, card, words, left = 62, height = CHART_HEIGHT) {
    this.card = card;
    this.palette = palette;
    this.canvas = card.appendChild(element("canvas", { role: "img", "aria-label": words }));
    this.canvas.addEventListener("pointerleave", hideTooltip);
    const width = Math.max(200, card.clientWidth - 32);
    this.context = prepareCanvas(this.canvas, width, height);
    this.box = { left, top: 8, width: width - left - 4, height: height - 30 };
  }

  /** @param {number} share */
  x(share) {
    return this.box.left + share * this.box.width;
  }

  /** @param {number} share */
  y(share) {
    return this.box.top + (1 - share) * this.box.height;
  }

  /** @param {[number, string][]} across @param {[number, string][]} up */
  axes(across, up) {
    const { context, box, palette } = this;
    context.fillStyle = palette.colour("rule");
    for (const [share] of up) context.fillRect(box.left, Math.round(this.y(share)), box.width, 1);
    for (const [share] of across) context.fillRect(Math.round(this.x(share)), this.y(0), 1, 5);
    context.fillStyle = palette.colour("muted");
    context.textAlign = "right";
    for (const [share, label] of up) context.fillText(label, box.left - 6, this.y(share));
    context.textAlign = "center";
    for (const [share, label] of across) {
      context.fillText(
        label,
        Math.min(this.x(share), this.x(1) + 4 - context.measureText(label).width / 2),
        this.y(0) + 14,
      );
    }
    context.textAlign = "left";
  }

  /** @param {import("./types.js").Span} span @returns {[number, string][]} */
  timeTicks({ start_ns, end_ns }) {
    const step = roundStep(((end_ns - start_ns) * 55) / this.box.width);
    /** @type {[number, string][]} */
    const ticks = [];
    for (let ns = Math.ceil(start_ns / step) * step; ns <= end_ns; ns += step) {
      ticks.push([(ns - start_ns) / (end_ns - start_ns), formatInstant(ns, step)]);
    }
    return ticks;
  }

  /** @param {string} tint @param {number[][]} points */
  line(tint, points) {
    this.context.strokeStyle = this.palette.colour(tint);
    this.context.beginPath();
    for (const [x, y] of points) this.context.lineTo(this.x(x), this.y(y));
    this.context.stroke();
  }

  /** @param {import("./dom.js").Child[]} children */
  keys(...children) {
    this.card.append(element("div", { class: "keys" }, ...children));
  }
}
