"""The look of every figure: colour-blind safe (Okabe and Ito), with users' text never read as mathematics."""

from pathlib import Path

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from fmridx.files import whole

ENHANCED, REDUCED, GREY = "#D55E00", "#0072B2", "#777777"
COLOURS = [REDUCED, ENHANCED, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
DPI = 160

matplotlib.use("agg")
matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 10,
        "font.size": 9,
        "figure.titlesize": 11,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "text.parse_math": False,
    }
)


def new_figure(width: float, height: float, title: str = "") -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title)
    return figure


def message(text: str, title: str) -> Figure:
    """In place of a figure that cannot be drawn, the reason."""
    figure = new_figure(10, 1.3, title)
    figure.set_label(text)
    figure.text(0.5, 0.4, text, ha="center", va="center", color=GREY, wrap=True)
    return figure


def save(figure: Figure, stem: Path, simulated: bool) -> None:
    """The PNG also holds its title, and any `message`, as text for the report."""
    if simulated:
        figure.suptitle(f"{figure.get_suptitle()} (simulated data)")
    with whole(stem.with_name(f"{stem.name}.png")) as partial:
        figure.savefig(partial, dpi=DPI, metadata={"Title": figure.get_suptitle(), "Comment": figure.get_label()})
    figure.set_layout_engine(None)  # the PDF keeps the layout just found
    with whole(stem.with_name(f"{stem.name}.pdf")) as partial:
        figure.savefig(partial, dpi=DPI, metadata={"CreationDate": None})
