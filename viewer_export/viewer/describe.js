// Puts an item into words, for its label, its tooltip and the panel under the timeline.
import { formatBytes, formatCount, formatDuration, formatInstant, formatRate, tintWords } from "./format.js";
import { Style } from "./types.js";

/** @typedef {{title: string, facts: [string, string][]}} Description */

/** @param {import("./timeline.js").Timeline} timeline @param {number} item */
function nameOf(timeline, item) {
  const tint = timeline.tintOf(item);
  if (tint.startsWith("idle-"))
    return `Idle: ${tintWords(tint).replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())}`;
  if (tint.startsWith("path-")) return `Critical path: ${tintWords(tint).toLowerCase()}`;
  return timeline.data.texts[timeline.details?.name[item] ?? 0];
}

/**
 * What to write on an item, from the fullest to the shortest.
 * @param {import("./timeline.js").Timeline} timeline @param {number} item
 */
export function labelsOf(timeline, item) {
  const { details } = timeline;
  const style = timeline.styles[item];
  if (!details || style & Style.block) return [""];
  const state =
    style & Style.failed
      ? "failed"
      : style & Style.continuous
        ? "continuous"
        : style & Style.unfinished
          ? "unfinished"
          : "";
  const bytes = details.bytes[item] >= 0 ? ` ${formatBytes(details.bytes[item])}` : "";
  const name = nameOf(timeline, item);
  const moved = bytes !== "" && details.call[item] !== 0;
  return [name + bytes + (state && ` (${state})`), moved ? bytes.trim() : name, name.replace(/^.*::/, "")];
}

/** @param {number} style @param {number} error @param {boolean} simulated */
function caveats(style, error, simulated) {
  if (simulated) return error > 0 ? [`sampled: each end within ${formatDuration(error)}`] : [];
  return [
    style & Style.failed && "failed",
    style & Style.continuous && "restarts itself: left out of the figures",
    style & Style.unfinished && "never finished",
    style & Style.inferred && "start inferred",
    style & Style.endInferred && "end inferred",
    style & Style.bound
      ? `ended up to ${formatDuration(error)} earlier`
      : error > 0 && `end ± ${formatDuration(error)}`,
    style & Style.spacing && "the spacing of completions, not a latency",
    style & Style.clipped && "cut by the selection",
  ].filter(Boolean);
}

/** @param {import("./timeline.js").Timeline} timeline @param {number} item @returns {Description} */
export function describe(timeline, item) {
  const { details, data } = timeline;
  const style = timeline.styles[item];
  const start = timeline.starts[item];
  const length = timeline.ends[item] - start;
  const series = timeline.seriesOf(item);
  /** @type {[string, string][]} */
  const facts = [];
  /** @param {string} name @param {string | false} value */
  const add = (name, value) => value && facts.push([name, value]);
  const prefix = style & Style.unfinished ? "at least " : style & Style.bound ? "at most " : "";
  add("Start", formatInstant(start, Math.max(1, length) / 100));
  // The simulator does not model the link.
  add("Duration", (data.clock !== "simulated" || series.kind === "cu") && prefix + formatDuration(length));
  if (!details) return { title: nameOf(timeline, item) || series.name, facts };
  const bytes = details.bytes[item];
  add("Bytes", bytes >= 0 && formatBytes(bytes) + (bytes >= 1000 ? ` (${formatCount(bytes)})` : ""));
  if (style & Style.block) {
    add("Busy", formatDuration(length - (timeline.idle?.[item] ?? 0)));
    return {
      title: `${formatCount(details.count[item])} × ${nameOf(timeline, item) || "interval"}, summarised`,
      facts,
    };
  }
  const real = data.report.devices.some((each) => each.device_id === series.device && each.mode === "hw");
  const timed = length > 0 && !(style & (Style.unfinished | Style.bound | Style.failed | Style.clipped));
  add("Rate", real && timed && bytes > 0 && series.kind !== "cache" && formatRate((1e9 * bytes) / length));
  add("Buffer", details.buffer[item] > 0 && timeline.bufferName(details.buffer[item]));
  add({ calls: "Detail", programming: "File" }[series.kind] ?? "Bank", data.texts[details.note[item]]);
  add("From", details.source[item] > 0 && `device ${details.source[item]}`);
  add("Count", details.count[item] > 1 && formatCount(details.count[item]));
  if (series.kind === "cu") {
    add("CU", series.cu > 0 && series.name);
    for (const at of timeline.argumentsOf(item).slice(0, 8)) {
      const access = data.texts[details.argumentAccess[at]];
      const name = data.texts[details.argumentName[at]] || "Argument";
      add(name, timeline.bufferName(details.argumentBuffer[at]) + (access && ` (${access})`));
    }
  }
  const call = timeline.itemOf(details.call[item]);
  if (call >= 0 && series.kind === "gaps") add("Because of", nameOf(timeline, call));
  if (call >= 0 && series.kind !== "gaps") {
    const lead = series.kind === "path" ? 0 : start - timeline.starts[call];
    add(
      series.kind === "path" ? "At" : "Asked by",
      nameOf(timeline, call) + (lead > 0 ? `, ${formatDuration(lead)} before` : ""),
    );
  }
  const caller = call >= 0 ? timeline.itemOf(details.call[call]) : -1;
  add("Source", data.texts[details.site[item] || details.site[call] || details.site[caller] || 0]);
  add("Note", caveats(style, details.error[item], data.clock === "simulated").join("; "));
  add("Id", details.id[item] > 0 && String(details.id[item]));
  return { title: nameOf(timeline, item), facts };
}
