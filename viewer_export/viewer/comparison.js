// What a comparison opens with: the headline and the table of `xferprof diff`.
import { byId, element, fill } from "./dom.js";

/** @param {import("./types.js").PageData} page */
export function showComparison({ comparison }) {
  if (!comparison) return;
  const [head, ...rows] = comparison.changes;
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) =>
    element("tr", {}, ...cells.map((cell, at) => element(tag, { class: at ? "number" : "" }, cell)));
  const table = element("table", {}, row("th", head), ...rows.map((each) => row("td", each)));
  const summary = `${rows.length} figure${rows.length === 1 ? "" : "s"} changed`;
  const card = byId("comparison");
  fill(
    card,
    ...comparison.doubts.map((each) => element("span", { class: "badge" }, each)),
    element("h1", {}, comparison.headline),
    rows.length > 0 && element("details", {}, element("summary", {}, summary), table),
  );
  card.hidden = false;
  // The two timelines are the point of the page, so they come before either trace's own verdict.
  card.after(byId("timeline"));
}
