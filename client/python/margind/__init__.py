"""The MHD stability of tokamak plasmas: margind's solver, reconstruction and client.

    verdict = margind.analyze("g145419.02100", n=[1], wall="conformal:0.3")
    verdict.verdict, verdict.margin, verdict.equilibrium.q95

Solver options are those of `marginctl analyze`, with "_" for "-": margind.OPTIONS lists them.
"""
from . import plot
from .analysis import analyze, analyze_all, eigenfunction, limit, profiles, scan
from .client import Submitter, Subscriber, status
from .imas.mhd_linear import write_mhd_linear
from .imas.slices import imas_slices
from .library import DESCRIPTION, InputError
from .log import read_log
from .machine import Machine
from .reconstruction import reconstruct
from .records import Record, Verdict
from .shapes import Eigenfunction
from .sources import read_equilibrium
from .tables import to_dataframe, to_dataset

__version__: str = DESCRIPTION["release"]

OPTIONS: dict[str, str] = {
    name.replace("-", "_"): f"{option['help']} (default: {option['default'] or 'none'})"
    for name, option in DESCRIPTION["options"].items()
}

__all__ = [
    "OPTIONS", "Eigenfunction", "InputError", "Machine", "Record", "Submitter", "Subscriber",
    "Verdict", "analyze", "analyze_all", "eigenfunction", "imas_slices", "limit", "plot",
    "profiles", "read_equilibrium", "read_log", "reconstruct", "scan", "status", "to_dataframe",
    "to_dataset", "write_mhd_linear",
]
