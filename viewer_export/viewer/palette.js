// The style sheet's colours, for canvases.

export const FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';

export class Palette {
  constructor() {
    this.styles = getComputedStyle(document.documentElement);
    /** @type {Map<string, string>} */
    this.colours = new Map();
  }

  /**
   * As #rrggbb.
   * @param {string} name
   */
  colour(name) {
    let colour = this.colours.get(name);
    if (!colour)
      this.colours.set(name, (colour = this.styles.getPropertyValue(`--${name}`).trim() || "#888888"));
    return colour;
  }

  /** @param {string} name */
  channels(name) {
    return [1, 3, 5].map((at) => parseInt(this.colour(name).slice(at, at + 2), 16));
  }

  /**
   * As it lies in an ImageData's memory.
   * @param {string} name @param {number} alpha
   */
  pixel(name, alpha) {
    return new Uint32Array(Uint8Array.of(...this.channels(name), 255 * alpha).buffer)[0];
  }

  /**
   * For text on that colour.
   * @param {string} name
   */
  ink(name) {
    const [red, green, blue] = this.channels(name);
    return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#11161d" : "#ffffff";
  }
}

/**
 * Sizes a canvas for the screen's density and returns its context, in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    canvas.width = across;
    canvas.height = down;
  }
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = `11px ${FONT}`;
  context.textBaseline = "middle";
  context.textAlign = "left";
  return context;
}

/**
 * Cuts a text to a width.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} room
 */
export function fitText(context, text, room) {
  let kept = Math.min(text.length, Math.ceil(room / 3));
  for (; kept > 1; kept--) {
    const cut = kept === text.length ? text : `${text.slice(0, kept)}…`;
    const width = context.measureText(cut).width;
    if (width <= room) return cut;
    kept = Math.min(kept, Math.ceil((kept * room) / width) + 1);
  }
  return text.length === 1 ? text : "";
}
