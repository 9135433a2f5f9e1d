// Draws what is too narrow for a rectangle of its own: each column of pixels gets a bar as high as the share
// of its time that was busy, so that a crowded lane shows its true load at any zoom.

const NARROWEST_RECTANGLE = 2;

export class DensePainter {
  constructor() {
    this.canvas = document.createElement("canvas");
    this.image = new ImageData(1, 1);
    this.pixels = new Uint32Array(1);
    this.cover = new Float32Array(1);
    this.stacked = new Float32Array(1);
    this.used = false;
  }

  /** @param {number} width @param {number} height */
  begin(width, height) {
    if (this.image.width !== width || this.image.height !== height) {
      this.image = new ImageData((this.canvas.width = width), (this.canvas.height = height));
      this.pixels = new Uint32Array(this.image.data.buffer);
      this.cover = new Float32Array(width);
      this.stacked = new Float32Array(width);
    } else if (this.used) {
      this.pixels.fill(0);
    }
    this.used = false;
  }

  /**
   * Draws the band's narrow intervals, and returns each layer's wide ones.
   * @param {import("./layout.js").Band} band @param {number} y
   * @param {import("./viewport.js").Viewport} view @param {import("./palette.js").Palette} palette
   */
  band(band, y, view, palette) {
    this.stacked.fill(0);
    return band.layers.map((layer) => {
      /** @type {number[]} */
      const wide = [];
      if (this.measure(layer.track, view, wide)) {
        const faint = band.kind === "items" ? palette.pixel(layer.tint, 0.38) : 0;
        this.bars(y, band.height, palette.pixel(layer.tint, layer.pale ? 0.55 : 1), faint);
      }
      return wide;
    });
  }

  /**
   * Fills `cover` with the busy share of each column. False if there was nothing narrow.
   * @param {import("./track.js").Track} track @param {import("./viewport.js").Viewport} view
   * @param {number[]} wide
   */
  measure(track, { from, to, nsPerPixel }, wide) {
    const { starts, ends, items, before } = track;
    const cover = this.cover.fill(0);
    const scale = 1 / nsPerPixel;
    const TRACE = 1e-6; // so that an interval of no length still shows
    let any = false;
    for (let at = Math.max(0, track.firstFrom(from) - 1); at < items.length; at++) {
      const item = items[at];
      if (starts[item] >= to) break;
      if (ends[item] < from) continue;
      const left = (starts[item] - from) * scale;
      const right = (ends[item] - from) * scale;
      const length = ends[item] - starts[item];
      const busy = before[at + 1] - before[at];
      if (right - left >= NARROWEST_RECTANGLE && busy === length) {
        wide.push(item);
        continue;
      }
      any = true;
      const column = Math.max(0, Math.floor(left));
      if (left >= 0 && right <= column + 1) {
        // All that start in this column, but for the last, also end in it.
        const last = Math.max(at + 1, track.firstFrom(from + (column + 1) * nsPerPixel, at) - 1);
        cover[column] += (before[last] - before[at]) * scale + TRACE;
        at = last - 1;
        continue;
      }
      for (let x = column; x < right && x < cover.length; x++) {
        cover[x] += ((Math.min(right, x + 1) - Math.max(left, x)) * busy) / length + TRACE;
      }
    }
    return any;
  }

  /** @param {number} y @param {number} height @param {number} solid @param {number} faint above the bar */
  bars(y, height, solid, faint) {
    const { cover, stacked, pixels } = this;
    const { width, height: rows } = this.image;
    const bottom = y + height;
    this.used = true;
    for (let x = 0; x < width; x++) {
      if (cover[x] === 0) continue;
      const first = stacked[x] === 0;
      // A tick that stands alone must not be overlooked.
      const above = (x > 0 && cover[x - 1] > 0) || (x + 1 < width && cover[x + 1] > 0) ? faint : solid;
      const low = bottom - Math.round(Math.min(1, stacked[x]) * height);
      const high = bottom - Math.round(Math.min(1, (stacked[x] += cover[x])) * height);
      const top = Math.max(0, first && faint ? y : high);
      for (let row = Math.min(low, rows) - 1; row >= top; row--) {
        pixels[row * width + x] = row >= high ? solid : above;
      }
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {number} left */
  finish(context, left) {
    if (!this.used) return;
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.canvas, left, 0);
  }
}
