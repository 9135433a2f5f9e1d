// Intervals that are in order and do not overlap, with the running total that makes drawing cost the same for
// a million of them as for a thousand.

export class Track {
  /**
   * @param {Float64Array} starts @param {Float64Array} ends
   * @param {Uint32Array} items the positions in those that belong to this track
   * @param {Float64Array | null} idle by position: how much of a block was not busy
   */
  constructor(starts, ends, items, idle = null) {
    this.starts = starts;
    this.ends = ends;
    this.items = items;
    const before = (this.before = new Float64Array(items.length + 1));
    for (let at = 0; at < items.length; at++) {
      const item = items[at];
      before[at + 1] = before[at] + ends[item] - starts[item] - (idle ? idle[item] : 0);
    }
  }

  /**
   * The first interval that starts at or after the instant.
   * @param {number} ns @param {number} low
   */
  firstFrom(ns, low = 0) {
    const { starts, items } = this;
    let high = low;
    for (let step = 1; high < items.length && starts[items[high]] < ns; step *= 2) {
      low = high + 1;
      high += step;
    }
    high = Math.min(high, items.length);
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (starts[items[middle]] < ns) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {number} ns */
  busyUntil(ns) {
    const last = this.firstFrom(ns) - 1;
    if (last < 0) return 0;
    const item = this.items[last];
    const share = Math.min(1, (ns - this.starts[item]) / (this.ends[item] - this.starts[item]));
    return this.before[last] + share * (this.before[last + 1] - this.before[last]);
  }
}

/** Collects a union of intervals that come in order of their starts. */
export class TrackBuilder {
  /** @param {number} most */
  constructor(most) {
    // Pages of these that are never written cost nothing.
    this.starts = new Float64Array(most);
    this.ends = new Float64Array(most);
    this.idle = new Float64Array(most);
    this.count = 0;
  }

  /** @param {number} start @param {number} end @param {number} idle */
  add(start, end, idle = 0) {
    const last = this.count - 1;
    const { ends } = this;
    if (last >= 0 && (start < ends[last] || (start === ends[last] && idle + this.idle[last] === 0))) {
      ends[last] = Math.max(ends[last], end);
      return;
    }
    this.starts[this.count] = start;
    ends[this.count] = end;
    if (idle > 0) this.idle[this.count] = idle;
    this.count++;
  }

  finish() {
    return new Track(this.starts, this.ends, sequence(0, this.count), this.idle);
  }
}

/** @param {number} first @param {number} count */
export function sequence(first, count) {
  const numbers = new Uint32Array(count);
  for (let at = 0; at < count; at++) numbers[at] = first + at;
  return numbers;
}
