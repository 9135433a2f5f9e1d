// Finds the arrows of a selected item: from a call to what it asked for, and along the buffers involved.
import { hasBanks } from "./layout.js";

/** @typedef {{from: number, to: number, byBuffer: boolean}} Link */

const MOST_LINKS = 24;

/**
 * The transfers and runs that use a buffer just before and after an operation, with it, in the host's order.
 * @param {import("./timeline.js").Timeline} timeline @param {import("./timeline.js").Details} details
 * @param {number} buffer @param {number} id @param {number} reach how many on each side
 */
function usesAround(timeline, details, buffer, id, reach) {
  const family = new Set([buffer]);
  details.bufferParent.forEach((parent, at) => {
    if (parent === buffer) family.add(details.bufferId[at]);
    if (parent > 0 && details.bufferId[at] === buffer) family.add(parent);
  });
  const ids = [id];
  for (const { first, count } of timeline.series.filter(hasBanks)) {
    for (let item = first; item < first + count; item++) {
      if (family.has(details.buffer[item])) ids.push(details.id[item]);
    }
  }
  details.argumentBuffer.forEach((each, at) => family.has(each) && ids.push(details.argumentRun[at]));
  const sorted = Int32Array.from(ids).sort();
  const unique = sorted.filter((each, at) => each !== sorted[at - 1]);
  const own = unique.indexOf(id);
  const near = [...unique.subarray(Math.max(0, own - reach), own + reach + 1)];
  // Where items are summarised, the next one that the page holds need not be the next use.
  const exactUntil = timeline.data.summarised?.exact_until_ns ?? Infinity;
  return near.map((each) => timeline.itemOf(each)).filter((item) => timeline.starts[item] < exactUntil);
}

/** @param {import("./timeline.js").Timeline} timeline @param {number} item @returns {Link[]} */
export function linksOf(timeline, item) {
  const { details } = timeline;
  if (!details) return [];
  /** @type {Link[]} */
  const links = [];
  const id = details.id[item];
  const operations = [];
  if (timeline.seriesOf(item).kind === "calls") {
    for (
      let at = -1;
      id > 0 && operations.length < MOST_LINKS && (at = details.call.indexOf(id, at + 1)) >= 0;
    ) {
      if (details.id[at] === 0) continue;
      operations.push(at);
      links.push({ from: item, to: at, byBuffer: false });
    }
  } else {
    const call = timeline.itemOf(details.call[item]);
    if (call >= 0) links.push({ from: call, to: item, byBuffer: false });
    if (id > 0) operations.push(item);
  }
  if (operations.length !== 1) return links;
  const [operation] = operations;
  const passed = timeline.argumentsOf(operation).map((at) => details.argumentBuffer[at]);
  for (const buffer of [...new Set([details.buffer[operation], ...passed])].filter(Boolean).slice(0, 6)) {
    const uses = usesAround(timeline, details, buffer, details.id[operation], passed.length > 1 ? 1 : 2);
    for (let at = 1; at < uses.length; at++) links.push({ from: uses[at - 1], to: uses[at], byBuffer: true });
  }
  return links;
}
