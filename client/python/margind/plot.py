"""The status page's pictures, in Matplotlib. Each draws on the axes given, or on new ones."""
from typing import TYPE_CHECKING, Any

import numpy as np

from .extras import require
from .shapes import Eigenfunction

if TYPE_CHECKING:
    import xarray
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

HARMONICS_NAMED = 6
MARGIN_SHOWN = 1.0  # far past the limit a margin falls without bound
_QUANTITIES = {"displacement": ("xi", r"$|\xi_m|$"), "field": ("y", r"$|(m - nq)\,\xi_m|$")}
_VERDICT_SHADES = {"unstable": "tab:red", "unknown": "0.5"}


def _pyplot() -> Any:
    return require("matplotlib.pyplot", "plot")


def _axes(given: "Axes | None") -> Any:
    return given or _pyplot().subplots(layout="constrained")[1]


def _harmonics_of(quantity: str) -> tuple[str, str]:
    if quantity not in _QUANTITIES:
        raise ValueError(f'the quantity is "displacement" or "field", not {quantity!r}')
    return _QUANTITIES[quantity]


def margins(shot: "xarray.Dataset", axes: "Axes | None" = None) -> "Axes":
    """Each n's margin and its error against time, from scan(). Slices not stable are shaded,
    because one that is unknown, or unstable inside, has no margin to draw."""
    on: Axes = _axes(axes)
    timed = "time" in shot.coords
    shot = shot.sortby("time") if timed else shot
    time = shot["time"].values
    for n in shot["n"].values:
        margin, error = (shot[key].sel(n=n).values for key in ("mode_margin", "mode_margin_error"))
        line, = on.plot(time, margin, marker=".", label=f"n = {n}")
        on.fill_between(time, margin - error, margin + error, color=line.get_color(), alpha=0.2,
                        linewidth=0)
    edges = np.concatenate([time[:1], (time[1:] + time[:-1]) / 2, time[-1:]])
    for word, colour in _VERDICT_SHADES.items():
        spans = [(edges[i], edges[i + 1] - edges[i])
                 for i in np.flatnonzero(shot["verdict"].values == word)]
        if spans:
            on.broken_barh(spans, (0, 1), transform=on.get_xaxis_transform(), color=colour,
                           alpha=0.15, linewidth=0, label=word)
    on.axhline(0, color="0.3", linewidth=0.8)
    low, high = on.get_ylim()
    on.set_ylim(max(low, -MARGIN_SHOWN), min(high, 2 * MARGIN_SHOWN))
    on.set(xlabel="time (s)" if timed else "slice", ylabel="margin")
    on.legend()
    return on


def section(shape: Eigenfunction, axes: "Axes | None" = None,
            quantity: str = "field") -> "Axes":
    """The cross-section at phi = 0, with the mode's `field` or `displacement`, and the wall."""
    def closed(rings: Any) -> Any:
        """Filled to the axis, and joined up in theta."""
        rings = np.vstack([np.full_like(rings[0], rings[0].mean()), rings])
        return np.hstack([rings, rings[:, :1]])

    _harmonics_of(quantity)
    on: Axes = _axes(axes)
    r, z, values = closed(shape.r_m), closed(shape.z_m), closed(shape[quantity].real)
    mesh = on.pcolormesh(r, z, values / np.abs(values).max(), shading="gouraud", cmap="RdBu_r",
                         vmin=-1, vmax=1, rasterized=True)
    on.plot(r[8:-4:8].T, z[8:-4:8].T, color="0.4", linewidth=0.3)
    on.plot(r[-1], z[-1], color="black", linewidth=1)
    on.fill(shape["wall_r_m"], shape["wall_z_m"], fill=False, edgecolor="0.5", linewidth=2.5)
    on.use_sticky_edges = False
    on.set(aspect="equal", xlabel="R (m)", ylabel="Z (m)", title=f"n = {shape.n}")
    on.figure.colorbar(mesh, ax=on, label=f"normal {quantity}", shrink=0.6, ticks=[-1, 0, 1])
    return on


def harmonics(shape: Eigenfunction, axes: "Axes | None" = None,
              quantity: str = "field") -> "Axes":
    """The size of each poloidal harmonic against psi_N, with the strongest named."""
    key, label = _harmonics_of(quantity)
    on: Axes = _axes(axes)
    sizes = np.abs(shape[key]) / np.abs(shape[key]).max()
    on.plot(shape.psi_n, sizes.T, color="0.8", linewidth=0.6)
    for index in sorted(np.argsort(-sizes.max(axis=1))[:HARMONICS_NAMED]):
        on.plot(shape.psi_n, sizes[index], label=f"m = {shape.m[index]}")
    on.set(xlabel=r"$\psi_N$", ylabel=label, xlim=(0, 1), ylim=(0, 1.05))
    on.legend(ncols=3, fontsize="small", loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    return on


def profiles(shape: Eigenfunction, axes: "Axes | None" = None) -> "Axes":
    """q, and on the right Mercier's index, which is unstable above the dotted line."""
    on: Axes = _axes(axes)
    on.plot(shape.psi_n, shape.q, color="tab:blue")
    on.set(xlabel=r"$\psi_N$", xlim=(0, 1))
    on.set_ylabel("q", color="tab:blue")
    right = on.twinx()
    right.plot(shape.psi_n, shape.mercier, color="tab:orange")
    right.axhline(0, color="tab:orange", linestyle=":")
    right.set_ylim(-2, 1)  # D_I diverges where the shear vanishes
    right.set_ylabel("Mercier $D_I$", color="tab:orange")
    return on


def mode(shape: Eigenfunction, quantity: str = "field") -> "Figure":
    """The cross-section, the harmonics and the profiles in one figure."""
    figure: Figure = _pyplot().figure(figsize=(9, 5.5), layout="constrained")
    panels = figure.subplot_mosaic("sh;sp")
    section(shape, panels["s"], quantity)
    harmonics(shape, panels["h"], quantity)
    profiles(shape, panels["p"])
    return figure
