"""The picture that a run leaves of its losses and operating points."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stages.files import atomic_path
from stages.settings import ROLES, Role

_PANEL_INCHES = (4.2, 3.2)


@dataclass(frozen=True)
class Curve:
    """`marks` names points on it."""

    role: Role
    title: str
    x_label: str
    y_label: str
    x: Sequence[float]
    y: Sequence[float]
    marks: dict[str, tuple[float, float]] = field(default_factory=dict)


def save_curves(curves: Sequence[Curve], path: Path) -> None:
    """A row of panels for each stage."""
    from matplotlib.figure import Figure

    rows = [row for role in ROLES if (row := [curve for curve in curves if curve.role == role])]
    columns = max(map(len, rows))
    figure = Figure(figsize=(_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * len(rows)), layout="constrained")
    for number, row in enumerate(rows):
        for position, curve in enumerate(row, number * columns + 1):
            panel = figure.add_subplot(len(rows), columns, position)
            panel.plot(curve.x, curve.y, color="0.3", marker="." if len(curve.x) <= 30 else None)
            for (name, point), marker in zip(curve.marks.items(), "o^s", strict=False):
                panel.plot(*point, marker, label=name)
            panel.set(title=f"{curve.role}: {curve.title}", xlabel=curve.x_label, ylabel=curve.y_label)
            panel.grid(alpha=0.3)
            if curve.marks:
                panel.legend(fontsize="small")
    with atomic_path(path) as staged:
        figure.savefig(staged, format="png", dpi=80)
