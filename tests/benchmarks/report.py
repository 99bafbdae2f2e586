"""Markdown tables, and the targets that the figures in them are held to."""

import operator

_RELATIONS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge}


def duration(seconds):
    if seconds < 2:
        return f"{seconds * 1000:,.0f} ms"
    return f"{seconds:,.1f} s"


def size(count):
    if count < 10**6:
        return f"{count / 1000:,.1f} KB"
    if count < 10**8:
        return f"{count / 10**6:,.1f} MB"
    return f"{count / 10**6:,.0f} MB"


def cost(found):
    return f"{duration(found.seconds)}, {found.memory / 10**6:,.0f} MB"


def table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return f"### {title}\n\n{body}\n"


class Report:
    def __init__(self):
        self.tables, self.targets, self.notes = [], [], []

    def table(self, title, header, rows):
        self.tables.append(table(title, header, rows))

    def target(self, what, ours, base, relation, limit, unit=duration):
        """`base` is None where the rival that it comes from is absent."""
        if base is None:
            self.targets.append([what, unit(ours), "", f"{relation} {limit:g}", "not measured"])
            return
        verdict = "**missed**"
        if _RELATIONS[relation](ours / base, limit):
            verdict = "met"
        figures = f"{unit(ours)} / {unit(base)}"
        self.targets.append([what, figures, f"{ours / base:.3g}", f"{relation} {limit:g}", verdict])

    def markdown(self, details):
        parts = [f"{note}\n" for note in self.notes]
        if self.targets:
            header = ["Target", "Measured", "Ratio", "Limit", "Result"]
            parts.append(table("Targets", header, self.targets))
        if details:
            parts += self.tables
        return "\n".join(parts)
