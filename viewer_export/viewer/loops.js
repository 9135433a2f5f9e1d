// The bar that jumps between phases and iterations.
import { addUp, readColumn } from "./columns.js";
import { button, byId, element, fill } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";

/** @param {import("./types.js").TimelineData["iterations"]} data */
async function readIterations({ count, phase_id, number, start_ns, end_ns }) {
  const [phases, numbers, starts, ends] = await Promise.all(
    [phase_id, number, start_ns, end_ns].map(async (blob) => addUp(await readColumn(blob, new Float64Array(count)))),
  );
  return { phases, numbers, starts, ends };
}

/** @param {import("./types.js").Phase} phase */
function phaseWords({ id, name, start_ns, end_ns, iterations }) {
  const loop = iterations ? `, ${formatCount(iterations)} iterations` : "";
  return `Phase ${id}: ${name}, ${formatDuration(end_ns - start_ns)}${loop}`;
}

/** @param {import("./viewer.js").Viewer} viewer */
export async function showLoops(viewer) {
  const { report, iterations, clock } = viewer.timeline.data;
  // Phases are stretches of wall time.
  const phases = clock === "simulated" ? [] : report.phases;
  const { numbers, starts, ends, phases: phaseOf } = await readIterations(iterations);
  const options = phases.map((phase) => element("option", { value: String(phase.id) }, phaseWords(phase)));
  const prompt = element("option", { value: "" }, "Go to a phase");
  const choice = element("select", { id: "phase", "aria-label": "Phase" }, prompt, ...options);
  const box = element("input", { id: "iteration", type: "number", min: "0", placeholder: "Iteration", "aria-label": "Iteration" });
  const status = element("span", { id: "iteration-status", class: "hint", role: "status" });
  const chosen = () => phases.find(({ id }) => String(id) === choice.value);
  let position = -1;

  /** @param {number} at a position in the columns */
  function go(at) {
    if (at < 0 || at >= numbers.length) return;
    position = at;
    choice.value = String(phaseOf[at]);
    box.value = String(numbers[at]);
    const slow = iterations.slowest.find((each) => each.phase_id === phaseOf[at] && each.number === numbers[at]);
    const median = chosen()?.loop?.p50_ns;
    fill(
      status,
      `Iteration ${numbers[at]} takes ${formatDuration(ends[at] - starts[at])}`,
      median ? `; the median is ${formatDuration(median)}` : "",
      slow?.slow_because && `. Slow in: ${slow.slow_because}`,
    );
    viewer.visit({ start_ns: starts[at], end_ns: ends[at] });
  }

  /** The chosen phase if it has a loop, or else the first that has. */
  const loopId = () => (phaseOf.includes(Number(choice.value)) ? Number(choice.value) : phaseOf[0]);
  /** @param {number} phase @param {number} number */
  const find = (phase, number) => numbers.findIndex((each, at) => each === number && phaseOf[at] === phase);
  /** @param {1 | -1} by */
  const step = (by) => go(position < 0 ? phaseOf.indexOf(loopId()) : position + by);

  function goToSlowest() {
    const phase = chosen()?.loop ? loopId() : 0;
    let slowest = -1;
    for (let at = 0; at < numbers.length; at++) {
      const longer = slowest < 0 || ends[at] - starts[at] > ends[slowest] - starts[slowest];
      if (longer && (phase === 0 || phaseOf[at] === phase)) slowest = at;
    }
    go(slowest);
  }

  choice.addEventListener("change", () => {
    const phase = chosen();
    position = -1;
    box.value = "";
    fill(status, phase && `Limited by: ${phase.limited_by}`);
    if (phase) viewer.visit(phase);
  });
  box.addEventListener("change", () => {
    const at = find(loopId(), box.valueAsNumber);
    if (at >= 0) go(at);
    else fill(status, box.value && `This page holds no iteration ${box.value} of phase ${loopId()}.`);
  });
  /** @param {string} id @param {string} title */
  const named = (id, title) => ({ id, title, "aria-label": title });
  const stepping = [
    element(
      "span",
      { class: "joined" },
      button("‹", () => step(-1), named("previous-iteration", "Previous iteration ([)")),
      button("›", () => step(1), named("next-iteration", "Next iteration (])")),
    ),
    box,
    button("Slowest", goToSlowest, named("slowest-iteration", "Go to the slowest iteration")),
  ];
  fill(byId("loops"), choice, ...(numbers.length > 0 ? stepping : []), status);
  byId("loops").hidden = phases.length < 2 && numbers.length === 0;
}
