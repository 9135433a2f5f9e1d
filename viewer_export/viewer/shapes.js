// Draws one item, in the look that says how well its times are known.
import { Style } from "./types.js";

export const LOOKS =
  Style.inferred | Style.endInferred | Style.bound | Style.unfinished | Style.continuous | Style.failed;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} left @param {number} right @param {number} top @param {number} height
 */
function hatch(context, left, right, top, height) {
  context.save();
  context.beginPath();
  context.rect(left, top, right - left, height);
  context.clip();
  context.beginPath();
  for (let x = left - height; x < right; x += 6) {
    context.moveTo(x, top + height);
    context.lineTo(x + height, top);
  }
  context.stroke();
  context.restore();
}

/**
 * Uses the context's colours. Returns whether the inside is solid enough for the fill's own ink.
 * @param {CanvasRenderingContext2D} context @param {number} style
 * @param {number} left @param {number} right @param {number} top @param {number} height
 * @param {number} sure up to where an item with a bound end is known to have lasted
 */
export function drawShape(context, style, left, right, top, height, sure) {
  const width = right - left;
  if (style & (Style.bound | Style.unfinished | Style.continuous | Style.failed)) {
    context.globalAlpha = 0.22;
    context.fillRect(left, top, width, height);
    context.globalAlpha = 1;
    if (style & Style.continuous) {
      context.fillRect(left, top, width, 2);
      context.fillRect(left, top + height - 2, width, 2);
    } else if (style & (Style.unfinished | Style.failed)) {
      context.setLineDash(style & Style.unfinished ? [4, 3] : []);
      context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
      context.setLineDash([]);
    } else {
      sure = Math.max(left, Math.min(sure, right));
      context.fillRect(left, top, sure - left, height);
      hatch(context, sure, right, top, height);
      return sure - left > 40;
    }
    return false;
  }
  const point = Math.min(height / 4, width / 3);
  const [start, end] = [style & Style.inferred ? point : 0, style & Style.endInferred ? point : 0];
  context.beginPath();
  context.moveTo(left, top + height / 2);
  context.lineTo(left + start, top);
  context.lineTo(right - end, top);
  context.lineTo(right, top + height / 2);
  context.lineTo(right - end, top + height);
  context.lineTo(left + start, top + height);
  context.fill();
  return true;
}

/** @param {CanvasRenderingContext2D} context @param {number[]} from @param {number[]} to */
export function drawArrow(context, [x, y], [toX, toY]) {
  const bend = Math.max(18, Math.min(60, Math.abs(toX - x) / 2));
  context.beginPath();
  context.moveTo(x, y);
  context.bezierCurveTo(x + bend, y, toX - bend, toY, toX - 4, toY);
  context.stroke();
  context.beginPath();
  context.moveTo(toX + 1, toY);
  context.lineTo(toX - 7, toY - 4);
  context.lineTo(toX - 7, toY + 4);
  context.moveTo(x, y);
  context.arc(x, y, 2.5, 0, 2 * Math.PI);
  context.fill();
}
