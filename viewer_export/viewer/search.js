// Finds items by their name, buffer, bank or source line.
import { TrackBuilder } from "./track.js";

export class Search {
  /** @param {import("./timeline.js").Timeline} timeline @param {string} query */
  constructor({ data, details, starts, ends, count }, query) {
    const wanted = query.toLowerCase();
    const hits = data.texts.map((text) => text.toLowerCase().includes(wanted));
    this.matches = new Uint8Array(count);
    /** @type {number[]} in order of start */
    this.items = [];
    if (details) {
      const buffers = new Set(details.bufferId.filter((_, at) => hits[details.bufferName[at]]));
      const { name, note, site, buffer } = details;
      for (let item = 0; item < count; item++) {
        if (name[item] === 0) continue;
        if (hits[name[item]] || hits[note[item]] || hits[site[item]] || buffers.has(buffer[item])) {
          this.matches[item] = 1;
          this.items.push(item);
        }
      }
    }
    this.items.sort((a, b) => starts[a] - starts[b]);
    const union = new TrackBuilder(this.items.length);
    for (const item of this.items) union.add(starts[item], ends[item]);
    this.track = union.finish();
    this.position = -1;
  }

  /**
   * The next match or the one before, round and round.
   * @param {1 | -1} step
   */
  move(step) {
    const count = this.items.length;
    if (count > 0) this.position = (Math.max(this.position, step < 0 ? 0 : -1) + step + count) % count;
    return this.items[this.position] ?? -1;
  }
}
