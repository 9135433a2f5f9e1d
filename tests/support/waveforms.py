"""Reads a VCD as GTKWave's own tools see it."""

import subprocess
from collections import defaultdict
from pathlib import Path


def resaved_by_gtkwave(path):
    """The text of the file after a round trip through FST."""
    fst = Path(path).with_suffix(".fst")
    subprocess.run(["vcd2fst", path, fst], check=True, capture_output=True)
    return subprocess.run(["fst2vcd", fst], check=True, capture_output=True, text=True).stdout


def read_by_gtkwave(path):
    """For each signal's dotted path, its values by time: a bit as its letter, and a vector as a number."""
    header, body = resaved_by_gtkwave(path).split("$enddefinitions")
    scope, codes, changes, now = [], {}, defaultdict(dict), 0
    for words in map(str.split, header.splitlines()):
        if words[:1] == ["$scope"]:
            scope.append(words[2])
        elif words[:1] == ["$upscope"]:
            scope.pop()
        elif words[:1] == ["$var"]:
            codes[".".join([*scope, words[4]])] = words[3]
    for line in body.splitlines()[1:]:
        if line[0] == "#":
            now = int(line[1:])
        elif line[0] == "b":
            changes[line.split()[1]][now] = int(line.split()[0][1:], 2)
        elif line[0] != "$":
            changes[line[1:]][now] = line[0]
    return {name: changes[code] for name, code in codes.items()}


def pulses(values):
    """The (start, end) of each time that a bit is 1."""
    times = sorted(values)
    return [(start, end) for start, end in zip(times, times[1:]) if values[start] == "1"]
