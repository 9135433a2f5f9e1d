// Unpacks the columns of integers that page/columns.h packed.
import { byId } from "./dom.js";

/** @param {string} text @returns {Uint8Array} */
function fromBase64(text) {
  const native = /** @type {any} */ (Uint8Array).fromBase64;
  if (native) return native(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array} packed */
async function inflate(packed) {
  const stream = new /** @type {any} */ (globalThis).DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  writer.write(packed);
  writer.close();
  return new Uint8Array(await new Response(stream.readable).arrayBuffer());
}

/** @param {Uint8Array} bytes @param {Float64Array | Int32Array} values */
function readVarints(bytes, values) {
  for (let index = 0, at = 0; index < values.length; index++) {
    let byte = bytes[at++];
    const negative = byte & 1;
    let value = (byte & 127) >> 1;
    // Bit operators stop at 32 bits.
    for (let weight = 64; byte > 127; weight *= 128) {
      byte = bytes[at++];
      value += (byte & 127) * weight;
    }
    values[index] = negative ? -value - 1 : value;
  }
}

/**
 * @template {Float64Array | Int32Array} Values
 * @param {number} blob @param {Values} values
 */
export async function readColumn(blob, values) {
  readVarints(await inflate(fromBase64(byId(`blob${blob}`).textContent ?? "")), values);
  return values;
}

/**
 * Turns differences into values.
 * @template {Float64Array | Int32Array} Values
 * @param {Values} steps
 */
export function addUp(steps) {
  for (let at = 1; at < steps.length; at++) steps[at] += steps[at - 1];
  return steps;
}
