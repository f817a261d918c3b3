"""Plots. Only this module needs matplotlib, and it is imported on demand."""

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ._labels import Codes, Labels
from ._model import Values
from ._tables import Frame

MAX_LEGEND_ENTRIES = 20

type Colour = tuple[float, float, float, float]


def _get_colour(class_index: int) -> Colour:
    return colormaps["tab20"](2 * class_index % 20 + class_index // 10 % 2)


def _draw_components(ax: Axes, reply: Values, description: Values) -> None:
    axis_count = len(reply["axis_names"])
    centres, covariances = (
        reply["centres"].reshape(-1, axis_count),
        reply["covariances"].reshape(-1, axis_count, axis_count),
    )
    angles = np.linspace(0, 2 * np.pi, 121)
    weights, class_indices = description["weights"], description["component_classes"]
    components = zip(centres, covariances, reply["radii"], weights, class_indices, strict=True)
    for centre, covariance, radius, weight, class_index in components:
        variances, directions = np.linalg.eigh(covariance)
        sds = np.sqrt(variances.clip(0))
        if axis_count == 2:
            outline = centre + radius * np.c_[np.cos(angles), np.sin(angles)] * sds @ directions.T
        else:
            z = np.linspace(-4, 4, 121)
            height = weight * np.exp(-z * z / 2) / (sds * np.sqrt(2 * np.pi))
            outline = np.c_[centre + z * sds, height]
        ax.plot(*outline.T, color=_get_colour(class_index), linewidth=1.2)


def _draw_rows(ax: Axes, reply: Values, predicted: Codes, labels: Codes | None) -> None:
    points = reply["points"]
    x, y = points[:, 0], points[:, 1] if points.shape[1] == 2 else np.zeros(len(points))
    labels = np.full_like(predicted, -1) if labels is None else labels
    class_indices = np.where(labels < 0, predicted, labels)
    colours = np.array(
        [_get_colour(class_index) for class_index in range(class_indices.max() + 1)]
    )[class_indices]
    for rows, size, edge in (labels < 0, 10, "none"), (labels >= 0, 24, "black"):
        ax.scatter(x[rows], y[rows], size, colours[rows], edgecolors=edge, linewidths=0.6)


def _draw_levels(ax: Axes, reply: Values) -> None:
    names = reply["level_names"]
    for class_index, frequencies in enumerate(reply["level_frequencies"].reshape(-1, len(names))):
        ax.scatter(100 * frequencies, range(len(names)), color=_get_colour(class_index))
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set(xlim=(-2, 102), ylim=(len(names) - 0.5, -0.5))


def plot_model(
    ax: Axes | None,
    reply: Values,
    description: Values,
    class_labels: Labels,
    predicted: Codes | None,
    labels: Codes | None,
) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    names = reply["axis_names"]
    ax.set_xlabel(names[0], parse_math=False)  # a dollar sign in a name does not start a formula
    if "level_names" in reply:
        _draw_levels(ax, reply)
    else:
        if predicted is not None:
            _draw_rows(ax, reply, predicted, labels)
        _draw_components(ax, reply, description)
        ax.set_ylabel(names[1] if len(names) == 2 else "Density", parse_math=False)
    if len(class_labels) <= MAX_LEGEND_ENTRIES:
        handles = [
            Line2D([], [], color=_get_colour(c), marker="o") for c in range(len(class_labels))
        ]
        for text in ax.legend(handles, [str(label) for label in class_labels]).get_texts():
            text.set_parse_math(False)
    return ax


def plot_estimates(ax: Axes | None, reply: Values, class_labels: Labels) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    kinds, clusters = np.asarray(reply["estimates.kind"]), reply["estimates.cluster"]
    kind = "mean" if "mean" in kinds else "probability"
    count = clusters.max() + 1
    for cluster in range(count):
        rows = np.flatnonzero((kinds == kind) & (clusters == cluster))
        x = np.arange(len(rows)) + 0.25 * ((cluster + 0.5) / count - 0.5)
        colour, label = _get_colour(cluster), str(class_labels[cluster])
        ax.plot(x, reply["estimates.value"][rows], marker="o", color=colour, label=label)
        ax.vlines(x, reply["estimates.lower"][rows], reply["estimates.upper"][rows], color=colour)
    columns, levels = reply["estimates.column"], reply["estimates.level"]
    names = [columns[i] if kind == "mean" else f"{columns[i]}: {levels[i]}" for i in rows]
    ax.set_xticks(range(len(names)), names, rotation=60, ha="right", parse_math=False)
    ax.set_ylabel(kind.capitalize())
    ax.legend()
    return ax


def plot_experiment(ax: Axes | None, methods: Frame) -> Axes:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    names, counts, errors, margins = (
        np.asarray(methods[column]) for column in ("method", "labels", "error", "margin")
    )
    for name in dict.fromkeys(names):
        rows = names == name
        y, y_margins = 100 * errors[rows], 100 * np.nan_to_num(margins[rows])
        ax.errorbar(counts[rows], y, y_margins, marker="o", capsize=3, label=name)
    budgets = np.unique(counts)
    ax.set(xscale="log", xlabel="Labels", ylabel="Error (%)", ylim=(0, None))
    ax.set_xticks(budgets, [f"{budget:g}" for budget in budgets])
    ax.minorticks_off()
    ax.legend()
    return ax
