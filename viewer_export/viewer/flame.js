// The flame graph of the host's work while the device stood idle. Callers stand above what they call.
import { button, byId, element, fill, hideTooltip, showTooltip } from "./dom.js";
import { formatDuration, formatPercent, withoutFolders } from "./format.js";

/**
 * @typedef {object} FlameBox
 * @property {string} function
 * @property {string | null} file
 * @property {number | null} line With the most time.
 * @property {number} depth
 * @property {number} from_ns Where it begins, in a row as long as all samples together.
 * @property {number} exposed_ns
 * @property {number} own_ns Of that, outside its callees.
 */

const FLAME_ROW_PX = 22;

/** @param {FlameBox} box @param {number} totalNs @returns {[string, string][]} */
function flameFacts(box, totalNs) {
  /** @type {[string, string][]} */
  const facts = [
    ["Device idle", `${formatDuration(box.exposed_ns)} (${formatPercent(box.exposed_ns / totalNs)})`],
    ["In its own lines", formatDuration(box.own_ns)],
  ];
  if (box.file) facts.push(["Mostly at", `${withoutFolders(box.file)}:${box.line ?? "?"}`]);
  return facts;
}

/**
 * @param {FlameBox} box @param {number} totalNs
 * @param {number} fromNs @param {number} widthNs What the graph's width stands for.
 * @param {() => void} zoom
 */
function flameButton(box, totalNs, fromNs, widthNs, zoom) {
  const left = Math.max(0, (box.from_ns - fromNs) / widthNs);
  const right = Math.min(1, (box.from_ns + box.exposed_ns - fromNs) / widthNs);
  if (right <= left) return null;
  const node = button(`${box.function} ${formatPercent(box.exposed_ns / totalNs)}`, zoom, {
    style: `left: ${100 * left}%; width: ${100 * (right - left)}%; top: ${box.depth * FLAME_ROW_PX}px`,
    class: box.file ? "" : "unsourced",
  });
  node.addEventListener("pointermove", (event) => showTooltip(event, box.function, flameFacts(box, totalNs)));
  node.addEventListener("pointerleave", hideTooltip);
  return node;
}

/** @param {FlameBox[]} boxes @param {{sampled_ns: number, scope: string} | null} host */
export function showFlame(boxes, host) {
  const section = byId("flame");
  section.hidden = boxes.length === 0;
  if (!host || section.hidden) return;
  const totalNs = host.sampled_ns;
  const rows = 1 + Math.max(...boxes.map((box) => box.depth));
  const graph = element("div", { class: "flames", style: `height: ${rows * FLAME_ROW_PX}px` });
  /** @param {FlameBox | null} focus */
  const draw = (focus) => {
    const [fromNs, widthNs] = focus ? [focus.from_ns, focus.exposed_ns] : [0, totalNs];
    const nodes = boxes.map((box) =>
      flameButton(box, totalNs, fromNs, widthNs, () => draw(box === focus ? null : box)),
    );
    hideTooltip();
    fill(graph, ...nodes);
    if (focus) nodes[boxes.indexOf(focus)]?.focus();
  };
  draw(null);
  const where = host.scope === "recording" ? ", in the whole recording" : "";
  const words = `${formatDuration(totalNs)} of samples${where}. Click a function to widen it, and again to go back.`;
  fill(section, element("h2", {}, "The host's work while the device stood idle"), element("p", {}, words), graph);
}
