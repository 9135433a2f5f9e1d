"""A timeline for papers, drawn with matplotlib."""

from __future__ import annotations

from typing import Any, Callable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {"h2d": "#0072B2", "run": "#009E73", "d2h": "#E69F00", "d2d": "#CC79A7"}
LABELS = {"h2d": "host to device", "d2h": "device to host", "d2d": "on the device"}
INTERVALS = """
    select device_id, direction, kind, start_ns, end_ns, end_timing from transfers where status = 'ok' and start_ns is not null
    union all
    select device_id, 'run', coalesce(cu, kernel, 'kernel'), start_ns, end_ns, end_timing from runs where status = 'ok' and start_ns is not null"""


def timeline(rows_of: Callable[[str], list[tuple[Any, ...]]], axes: Any) -> Any:
    rows = rows_of(INTERVALS)
    origin_ns = min((row[3] for row in rows), default=0)
    span_ns = max((row[4] for row in rows), default=0) - origin_ns
    unit, unit_ns = ("s", 1e9) if span_ns >= 3e9 else ("ms", 1e6) if span_ns >= 3e6 else ("µs", 1e3)
    lanes: dict[tuple[int, int, str, str], dict[bool, list[tuple[float, float]]]] = {}
    for device, what, name, start_ns, end_ns, timing in rows:
        label = name if what == "run" else LABELS[what] + ("" if name == "dma" else f" ({name})")
        bars = lanes.setdefault((device, list(COLOURS).index(what), label, what), {}).setdefault(
            timing == "bound", []
        )
        bars.append(((start_ns - origin_ns) / unit_ns, (end_ns - start_ns) / unit_ns))

    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(figsize=(7, 0.9 + 0.35 * len(lanes)), constrained_layout=True)
    several_devices = len({lane[0] for lane in lanes}) > 1
    for position, lane in enumerate(sorted(lanes)):
        colour = COLOURS[lane[3]]
        for bound, bars in lanes[lane].items():
            # A white edge parts bars that touch, and would hide a thin one.
            extent = max(start + width for start, width in bars) - min(start for start, _ in bars)
            edge = "white" if len(bars) < 200 and 200 * min(width for _, width in bars) > extent else colour
            style = (
                {"facecolors": "none", "edgecolors": colour, "hatch": "////"}
                if bound
                else {"facecolors": colour, "edgecolors": edge}
            )
            axes.broken_barh(bars, (position - 0.35, 0.7), linewidth=0.3, **style)
    axes.set_yticks(range(len(lanes)))
    axes.set_yticklabels(
        [(f"device {lane[0]}: " * several_devices + lane[2]).replace("$", r"\$") for lane in sorted(lanes)]
    )
    axes.set_ylim(max(len(lanes), 1) - 0.5, -0.5)
    emulated = rows_of("select 1 from devices where mode != 'hw'")
    axes.set_xlabel(f"wall time of the emulator, not of hardware ({unit})" if emulated else f"time ({unit})")
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)
    return axes
