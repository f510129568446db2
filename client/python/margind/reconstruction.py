"""From magnetic measurements to verdicts."""
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .analysis import collect
from .imas import tree
from .imas.slices import imas_slices
from .library import lib, owned, unpack
from .machine import Machine
from .records import Record, Verdict, unpack_verdict
from .shapes import with_shapes
from .solvers import Options, borrowed_solver
from .sources import Snapshots, path_of, with_arrays


def reconstruct(machine: Any, measurements: Any, *, equilibria: bool = False, shapes: bool = False,
                diamagnetic: bool = False, allow_negative_pressure: bool = False,
                progress: bool | None = None, **options: Any) -> list[Verdict]:
    """A verdict for each slice, in order, with the fit's report as `fit`.

    The machine is a Machine, or what makes one. The measurements are a JSON Lines or CSV file, a
    slice as a map, a list of either, or IMAS data: see imas_slices(). With `equilibria`, each
    verdict's `snapshot` is the fitted equilibrium, which is a source for the other functions,
    though it does not carry the fit's error. `shapes`, and slices that cannot be used, are as in
    analyze_all().
    """
    ready = machine if isinstance(machine, Machine) else Machine(machine)
    settings = Options(options | {"machine": ready})
    snapshots = Snapshots(_as_sources(measurements), measurements=True)
    history = owned(lib.binding_history_create(), lib.binding_history_destroy)

    def fit(solver: Any, snapshot: Any) -> Verdict:
        with ready.fitting:
            reply = lib.binding_reconstruct(solver, ready.pointer, history, snapshot, diamagnetic,
                                            allow_negative_pressure)
            more = {"fit": unpack(lib.binding_fit(ready.pointer), Record)}
            if equilibria:
                fitted = unpack(lib.binding_fitted_equilibrium(ready.pointer))
                more["snapshot"] = fitted and with_arrays(fitted)
        verdict = unpack_verdict(reply, file=path_of(snapshot), **more)
        return with_shapes(verdict, solver) if shapes else verdict

    def fit_each() -> Iterator[Verdict]:
        with borrowed_solver(settings) as solver:
            yield from (fit(solver, snapshot) for snapshot in snapshots)

    return collect(fit_each(), snapshots, progress)


def _as_sources(measurements: Any) -> list[Any]:
    if tree.is_imas(measurements):
        measurements = imas_slices(measurements)
    if hasattr(measurements, "columns"):  # a DataFrame, which would iterate over their names
        measurements = measurements.to_dict("records")
    if isinstance(measurements, (str, Mapping)) or not isinstance(measurements, Iterable):
        measurements = [measurements]
    return [{"measurements": each} if isinstance(each, Mapping) else each for each in measurements]
