"""A kernel's latest call as HTML, with no scripts or style sheets, for light or dark pages."""

from html import escape
from typing import Any

from .units import duration, size

Step = dict[str, Any]

#: For each kind of step, its lane and its colour.
_LOOKS = {
    "kernel": (2, "#e8702a"),
    "CPU stages": (0, "#4a8fe0"),
    "upload": (1, "#2aa79b"),
    "download": (1, "#9d6fe3"),
}
_MOST_ROWS = 50
_SHADE = "rgba(128,128,128,.14)"


def render(name: str, call: dict[str, Any] | None) -> str:
    title = f"<b><code>{escape(name)}</code></b>"
    if call is None:
        return f"<div>{title}: launch it to see its generated source and its timeline here.</div>"
    device = call["device"]
    is_software = device["kind"] == "cpu" and device["backend"] != "cpu"
    label = device["id"] + (" (CPU)" if is_software else "")
    parts = [f"<div>{title} on {escape(label)}: {escape(device['name'])}</div>"]
    if steps := call["steps"]:
        parts += [_totals(steps, call["is_cut_short"]), _timeline(steps, label), _table(steps)]
    # A device's own language is the one that it built, and course material is about CUDA.
    opened = {"opencl": "OpenCL", "wgpu": "WGSL"}.get(device["backend"], "CUDA")
    parts += [_source(it, it["language"].startswith(opened)) for it in call["sources"]]
    return f'<div style="max-width:900px">{"".join(parts)}</div>'


def _kind(step: Step) -> str:
    return step.get("direction") or ("kernel" if step["side"] == "device" else "CPU stages")


def _words(step: Step) -> tuple[str, str]:
    """What a step did, and how or why."""
    if "direction" in step:
        verb = step["direction"].capitalize()
        return f"{verb} {step['array']}, {size(step['bytes'])}", step["reason"].replace("`", "")
    if step["side"] != "device":
        return f"Run {step['name']} on the CPU", "once"
    blocks, threads = (_sizes(step["geometry"][part]) for part in ("blocks", "threads"))
    tier = f", {step['tier']}" if step["tier"] else ""
    return f"Launch {step['name']}", f"blocks: {blocks}, threads: {threads}{tier}"


def _sizes(axes: list[int]) -> str:
    return " × ".join(map(str, axes)).removesuffix(" × 1").removesuffix(" × 1")


def _totals(steps: list[Step], is_cut_short: bool) -> str:
    totals: dict[str, float] = {}
    for step in steps:
        totals[_kind(step)] = totals.get(_kind(step), 0.0) + step["seconds"]
    parts = [f"The first {len(steps):,} steps:"] if is_cut_short else []
    for kind, seconds in totals.items():
        parts.append(f'<span style="color:{_LOOKS[kind][1]}">●</span> {kind} {duration(seconds)}')
    return f'<div style="margin:4px 0">{" &ensp; ".join(parts)}</div>'


def _timeline(steps: list[Step], device: str) -> str:
    first = min(step["start"] for step in steps)
    total = max(max(step["start"] + step["seconds"] for step in steps) - first, 1e-9)
    bars = ["", "", ""]
    for step in steps:
        lane, colour = _LOOKS[_kind(step)]
        left, width = (step["start"] - first) / total, step["seconds"] / total
        tip = escape(f"{': '.join(_words(step))} ({duration(step['seconds'])})")
        bars[lane] += (
            f'<div title="{tip}" style="position:absolute;left:{left:.3%};width:{width:.3%};'
            f'min-width:2px;height:100%;background:{colour}"></div>'
        )
    cells = [
        f'<div>{escape(name)}</div><div style="position:relative;background:{_SHADE}">{lane}</div>'
        for name, lane in zip(["CPU", "Transfers", device], bars, strict=True)
    ]
    return (
        '<div role="img" aria-label="Timeline" style="display:grid;gap:3px 10px;font-size:85%;'
        f'grid-template-columns:max-content 1fr">{"".join(cells)}<div></div>'
        f'<div>0<span style="float:right">{duration(total)}</span></div></div>'
    )


def _table(steps: list[Step]) -> str:
    rows = [
        "".join(
            f'<td style="text-align:left;padding-right:16px">{escape(text)}</td>'
            for text in (*_words(step), duration(step["seconds"]))
        )
        for step in steps[:_MOST_ROWS]
    ]
    title = "Steps" if len(steps) <= _MOST_ROWS else f"The first {_MOST_ROWS} steps"
    return _folded(title, f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>", False)


def _source(source: dict[str, Any], is_open: bool) -> str:
    text = source.get("text") or "\n".join(it["message"] for it in source.get("refusals", []))
    block = f'<pre style="padding:8px;overflow-x:auto;background:{_SHADE}">{escape(text)}</pre>'
    return _folded(source["language"], block, is_open)


def _folded(title: str, body: str, is_open: bool) -> str:
    summary = f'<summary style="cursor:pointer">{escape(title)}</summary>'
    return f"<details{' open' * is_open}>{summary}{body}</details>"
