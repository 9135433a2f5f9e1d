// Builds elements. Names from the trace only ever become text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  fill(node, ...children);
  return node;
}

/** @param {Element} node @param {Child[]} children */
export function fill(node, ...children) {
  node.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} label @param {() => void} action @param {Record<string, string>} attributes */
export function button(label, action, attributes = {}) {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

/** @param {string} tint @param {string} label */
export function swatch(tint, label) {
  return element("span", { class: "key" }, element("i", { style: `background: var(--${tint})` }), label);
}

/** @param {[string, string][]} facts */
export function factList(facts) {
  const terms = facts.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, ...terms);
}

/** @param {PointerEvent} event @param {string} title @param {[string, string][]} facts */
export function showTooltip(event, title, facts) {
  const tip = byId("tooltip");
  fill(tip, element("strong", {}, title), factList(facts));
  tip.hidden = false;
  /** @param {number} at @param {number} size @param {number} room */
  const beside = (at, size, room) => `${Math.max(4, at + 14 + size < room ? at + 14 : at - 14 - size)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
