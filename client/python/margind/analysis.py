"""Solving in this process, with no daemon and no deadline."""
import collections
import os
import queue
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from .extras import require
from .library import InputError, lib, unpack
from .records import Record, Verdict, unpack_verdict
from .shapes import Eigenfunction, last_shape, with_shapes
from .solvers import Options, borrowed_solver
from .sources import Snapshots, Source, about, one_snapshot, path_of
from .tables import to_dataset
from .units import unit_of

if TYPE_CHECKING:
    import pandas
    import xarray

# Snapshots that are read ahead for each core: enough that a slow one holds up no other core.
READ_AHEAD = 8


def analyze(source: Source, *, shapes: bool = False, **options: Any) -> Verdict:
    """The verdict on one equilibrium. With `shapes`, each mode has its eigenfunction as `shape`."""
    settings, snapshot = Options(options), one_snapshot(source)
    with borrowed_solver(settings) as solver:
        verdict = _solve(solver, snapshot, shapes)
    _raise_if_refused(verdict, verdict["file"])
    return verdict


def analyze_all(sources: Source | Iterable[Source], *, shapes: bool = False,
                progress: bool | None = None, **options: Any) -> list[Verdict]:
    """A verdict for each time slice of the sources, in order, on all cores or on `threads`.

    A slice that cannot be used is `unknown`, with a warning. If none can, that is an InputError.
    A progress bar appears after a second on a terminal or in a notebook, or as `progress` says.
    """
    snapshots = Snapshots(sources)
    return collect(_solve_in_parallel(snapshots, options, shapes), snapshots, progress)


def scan(sources: Source | Iterable[Source], *, progress: bool | None = None,
         **options: Any) -> "xarray.Dataset":
    """analyze_all() as a Dataset over time and n."""
    require("xarray", "xarray")  # before the work, not after
    return to_dataset(analyze_all(sources, progress=progress, **options))


def eigenfunction(source: Source, **options: Any) -> Eigenfunction:
    """The mode of the least stable among the n that are asked for."""
    settings, snapshot = Options(options), one_snapshot(source)
    with borrowed_solver(settings) as solver:
        verdict = _solve(solver, snapshot, shapes=False)
        shape = last_shape(solver, 0)
    if shape is None:
        raise InputError(about(verdict["file"], f"no mode was found: {verdict.detail}"))
    return shape


def profiles(source: Source, **options: Any) -> "pandas.DataFrame":
    """q and Mercier's index D_I, which is above 0 where unstable, over psi_n up to the edge cut."""
    import pandas

    shape = eigenfunction(source, **{"n": 1} | options)
    table = pandas.DataFrame({"q": shape.q, "mercier": shape.mercier},
                             pandas.Index(shape.psi_n, name="psi_n"))
    table.attrs["units"] = {key: unit_of(key) for key in table.columns}
    return table


def limit(source: Source, **options: Any) -> Record:
    """The beta_N at which the plasma goes unstable, with the keys of `marginctl limit --json`."""
    settings, snapshot = Options(options), one_snapshot(source)
    with borrowed_solver(settings) as solver:
        limits: Record = unpack(lib.binding_limit(solver, snapshot), Record)
    _raise_if_refused(limits, path_of(snapshot))
    return limits


def collect(verdicts: Iterator[Verdict], snapshots: Snapshots,
            progress: bool | None) -> list[Verdict]:
    """Shows the progress, and speaks of the slices that were refused."""
    from tqdm.auto import tqdm

    collected = []
    with tqdm(unit="slice", leave=False, delay=0 if progress else 1,
              disable=None if progress is None else not progress) as bar:
        for verdict in verdicts:
            collected.append(verdict)
            bar.total = snapshots.expected
            bar.update()
    if not collected:
        raise InputError("there are no time slices to solve")
    if refused := [verdict for verdict in collected if verdict.reason == "bad_input"]:
        cause = about(refused[0]["file"], refused[0].detail)
        if len(refused) == len(collected):
            raise InputError(cause)
        warnings.warn(f"{len(refused)} of {len(collected)} slices were refused and are unknown; "
                      f"the first: {cause}", stacklevel=3)
    return collected


def _solve(solver: Any, snapshot: Any, shapes: bool) -> Verdict:
    verdict = unpack_verdict(lib.binding_solve(solver, snapshot), file=path_of(snapshot))
    return with_shapes(verdict, solver) if shapes else verdict


def _raise_if_refused(result: Record, path: str | None) -> None:
    if result["reason"] == "bad_input":
        raise InputError(about(path, result["detail"]))


def _make_solvers(options: dict[str, Any]) -> list[Any]:
    """One for each core, or one large one with all the cores."""
    given = Options(options)
    whole = given.create_solver()  # checks every option, `threads` too
    if given.is_large():
        return [whole]
    threads = given.settings.get("threads", "auto")
    cores = int(threads) if threads.isdigit() else len(os.sched_getaffinity(0))
    return [given.create_solver(threads="1") for _ in range(cores)]


def _solve_in_parallel(snapshots: Snapshots, options: dict[str, Any],
                       shapes: bool) -> Iterator[Verdict]:
    solvers = _make_solvers(options)
    idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for solver in solvers:
        idle.put(solver)

    def solve(snapshot: Any) -> Verdict:
        solver = idle.get()
        try:
            return _solve(solver, snapshot, shapes)
        finally:
            idle.put(solver)

    pending: collections.deque[Future[Verdict]] = collections.deque()
    pool = ThreadPoolExecutor(len(solvers))
    try:
        for snapshot in snapshots:
            pending.append(pool.submit(solve, snapshot))
            if len(pending) >= READ_AHEAD * len(solvers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
