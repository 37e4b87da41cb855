"""The comparison with community.vmware as an SVG bar chart."""

from html import escape

WIDTH, LABELS, BARS, ROW = 860, 190, 250, 44
COLOURS = {"ours": "#0b6e99", "peer": "#b8c2cc"}


def _text(x, y, words, extra=""):
    return f'<text x="{x:.0f}" y="{y}" {extra}>{escape(words)}</text>'


def _pair(row, run, x, y):
    """Each pair has its own scale, as the times span two orders of magnitude."""
    seconds = {side: row[f"{run}, {side} (s)"] for side in COLOURS}
    for offset, (side, colour) in zip((0, 17), COLOURS.items(), strict=True):
        length = BARS * seconds[side] / max(seconds.values())
        yield f'<rect x="{x}" y="{y + offset}" width="{length:.0f}" height="15" fill="{colour}"/>'
        ratio = f"  ({row[f'{run} (x)']:.1f}x)" if side == "ours" else ""
        yield _text(x + length + 6, y + offset + 12, f"{seconds[side]:.1f} s{ratio}")


def chart(rows):
    columns = {"first": (LABELS, "First run"), "again": (LABELS + BARS + 85, "Nothing to change")}
    parts = [_text(x, 24, title, 'font-weight="bold"') for x, title in columns.values()]
    for number, row in enumerate(rows):
        y = 40 + number * ROW
        parts.append(_text(LABELS - 10, y + 20, row["work"], 'text-anchor="end"'))
        parts += [part for run, (x, _title) in columns.items() for part in _pair(row, run, x, y)]
    bottom = 52 + len(rows) * ROW
    for x, (colour, name) in zip(
        (LABELS, LABELS + 110), zip(COLOURS.values(), ("spindle.virt", "community.vmware"), strict=True), strict=True
    ):
        parts += [
            f'<rect x="{x}" y="{bottom - 11}" width="12" height="12" fill="{colour}"/>',
            _text(x + 17, bottom, name),
        ]
    parts.append(_text(LABELS + 270, bottom, "Whole playbook runs on a simulated server; shorter is better."))
    font = 'font-family="sans-serif" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 16}" {font}>'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>\n"])
