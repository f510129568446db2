"""A k-file, EFIT's input for one time, as a slice of measurements with EFIT's own weights.

EFIT weighs a reading by FWT / error, where the error is the larger of a share of the reading and
VBIT steps of its digitiser. The defaults here are EFIT's.
"""
import math
from pathlib import Path
from typing import Any

from ..mse import Sightline
from .limiter import Outline
from .mhdin import Mhdin
from .namelists import Namelist

Sigma = float | None  # None: off

NO_ERROR = 1e-10  # EFIT leaves out a reading whose error is less
LOOP_ERROR_WB_PER_RAD_A_M = 1e-9  # EFIT's floor, times the loop's radius and the plasma current
UNSET_A = -1e10

# Points of a fitted profile share their errors, and carry about as much as this many free ones.
INDEPENDENT_PRESSURES = 12
PRESSURE_POINTS_MAX = 128


def _sigma(error: float, weight: float, unit: float = 1) -> Sigma:
    return abs(unit) * error / weight if weight > 0 and error > NO_ERROR else None


class KFile:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self._in1, self._ins = Namelist(path, text, "in1"), Namelist(path, text, "ins")
        self.shot = int(self._in1.number("ishot"))
        self.time_s = round(1e-3 * self._in1.number("itime") + 1e-6 * self._in1.number("itimeu", 0),
                            9)

    def limiter(self) -> Outline | None:
        """A negative LIMITR leaves it to lim.dat."""
        count = int(self._in1.number("limitr", -1))
        if count > len(self._in1.values("xlim")):
            raise self._in1.error(f"LIMITR is {count}, and XLIM has fewer points")
        if count <= 0:
            return None
        return self._in1.numbers("xlim", count), self._in1.numbers("ylim", count)

    def omissions(self) -> list[str]:
        """What EFIT would use and margind does not."""
        in1 = self._in1
        cases = {
            "the assumed q on the axis (FWTQA)": in1.number("fwtqa", 0) > 0,
            "the assumed current density (KZEROJ)": in1.number("kzeroj", 0) > 0,
            "boundary points (NBDRY)": in1.number("nbdry", 0) > 0,
            "pressure from densities and temperatures (KPRFIT)": in1.number("kprfit", 0) > 1,
            "pressure in a file of its own (NPRESS)": in1.number("npress", 0) < 0,
            "the divertor coil's current (ACOILC)": any(in1.numbers("acoilc", None, 0)),
            "the diamagnetic flux, unless --diamagnetic is given (FWTDLC)":
                in1.number("fwtdlc", 0) > 0,
        }
        return [words for words, applies in cases.items() if applies]

    def slice(self, machine: Mhdin, with_core: bool) -> dict[str, Any]:
        in1 = self._in1
        ip, ip_sigma = self._readings("plasma", "bitip", "fwtcur", 1)
        field, field_sigma = self._field_coils(machine)
        ohmic, ohmic_sigma = self._ohmic_coils(len(machine.ohmic_coils))
        probes, probe_sigma = self._readings("expmp2", "bitmpi", "fwtmp2", len(machine.probes))
        keys = {
            "pulse": self.shot, "time": self.time_s, "ip": ip[0], "ip_sigma": ip_sigma[0],
            "b_field_tor_vacuum_r": in1.number("btor") * in1.number("rcentr", 1.6955),
            "pf_active_current": field + ohmic,
            "pf_active_current_sigma": field_sigma + ohmic_sigma,
            "b_field_pol_probe": probes, "b_field_pol_probe_sigma": probe_sigma,
            **self._loops(machine), **self._vessel(machine),
        }
        if in1.has("dflux") and in1.number("sigdlc", 0):  # in mWb
            keys["diamagnetic_flux"] = 1e-3 * in1.number("dflux")
            keys["diamagnetic_flux_sigma"] = 1e-3 * abs(in1.number("sigdlc"))
        core = {"pressure_points": self._pressure(), "mse": self._mse()} if with_core else {}
        return keys | {key: points for key, points in core.items() if points}

    def _weighed(self, key: str, weight_key: str, count: int) -> tuple[list[float], list[float]]:
        """Values and weights. Arrays may be padded, but what has weight must be in the machine."""
        in1 = self._in1
        weights, values = in1.numbers(weight_key, None, 0), in1.numbers(key, None, 0)
        used = max((i + 1 for i, pair in enumerate(zip(weights, values)) if all(pair)), default=0)
        if used > count:
            raise in1.error(f"{key.upper()} has {used} readings, and mhdin.dat only {count} such "
                            "channels: is it this shot's?")
        weights = in1.numbers(weight_key, count, 0)
        for index, (weight, value) in enumerate(zip(weights, in1.values(key) + [None] * count)):
            if weight and value is None:
                raise in1.error(f"{key.upper()}({index + 1}) is missing")
        return in1.numbers(key, count, 0), weights

    def _errors(self, values: list[float], share: float, bit_key: str) -> list[float]:
        steps = self._in1.number("vbit", 10)
        return [max(share * abs(value), steps * abs(bit))
                for value, bit in zip(values, self._in1.numbers(bit_key, len(values), 0))]

    def _readings(self, key: str, bit_key: str, weight_key: str,
                  count: int) -> tuple[list[float], list[Sigma]]:
        if count and not self._in1.has(key):
            raise self._in1.error(f"{key.upper()} is missing")
        values, weights = self._weighed(key, weight_key, count)
        errors = self._errors(values, self._in1.number("serror", 0.03), bit_key)
        return values, [_sigma(error, weight) for error, weight in zip(errors, weights)]

    def _field_coils(self, machine: Mhdin) -> tuple[list[float], list[Sigma]]:
        """BRSP is in ampere-turns."""
        turns = machine.field_turns
        currents, sigmas = self._readings("brsp", "bitfc", "fwtfc", len(turns))
        return ([current / each for current, each in zip(currents, turns)],
                [sigma and sigma / abs(each) for sigma, each in zip(sigmas, turns)])

    def _ohmic_coils(self, count: int) -> tuple[list[float], list[Sigma]]:
        """IECURR is 0 to leave them out, 1 to hold them fixed, and 2 to fit them."""
        in1, use = self._in1, self._in1.number("iecurr", 1)
        currents = in1.numbers("ecurrt", count, UNSET_A) if use > 0 else [0.0] * count
        for index, current in enumerate(currents):
            if current <= UNSET_A:  # DIII-D's later circuits were once parts of its first two
                currents[index] = currents[index % 2] if index >= 2 else 0.0
        if use != 2:
            return currents, [0.0] * count
        errors = self._errors(currents, in1.number("serror", 0.03), "bitec")
        return currents, list(map(_sigma, errors, in1.numbers("fwtec", count, 0)))

    def _vessel(self, machine: Mhdin) -> dict[str, Any]:
        """IVESEL is 1 for given currents, 2 for those that the loop voltage drives, 3 to fit."""
        in1, count = self._in1, len(machine.vessel)
        use = 3 if in1.number("ifitvs", 0) == 1 else in1.number("ivesel", 0)
        if use == 0 or count == 0:
            return {}
        currents = in1.numbers("vcurrt", count, 0)
        if use == 2:
            currents = [in1.number("vloop") / loop.get("resistance", math.inf)
                        for loop in machine.vessel]
        return {"pf_passive_current": currents, "pf_passive_current_sigma": None if use == 3 else 0}

    def _loops(self, machine: Mhdin) -> dict[str, Any]:
        """COILS is in Wb/rad, and less SIREF, the flux at the loop NSLREF."""
        in1, count = self._in1, len(machine.loops)
        fluxes, weights = self._weighed("coils", "fwtsi", count)
        reference = abs(int(in1.number("nslref", 1))) - 1
        if count == 0 or not 0 <= reference < count:
            if count:
                raise in1.error(f"NSLREF should be one of the {count} loops")
            return {"flux_loop": []}
        if in1.number("kersil", 3) in (2, 3):
            relative = [flux - (fluxes[reference] if index != reference else 0)
                        for index, flux in enumerate(fluxes)]
            floor = LOOP_ERROR_WB_PER_RAD_A_M * abs(in1.number("plasma"))
            errors = [max(error, floor * loop["position"][0]["r"]) for error, loop in
                      zip(self._errors(relative, in1.number("errsil", 0.03), "psibit"),
                          machine.loops)]
        else:
            errors = self._errors(fluxes, in1.number("serror", 0.03), "psibit")
        sigmas = [_sigma(error, weight, 2 * math.pi) for error, weight in zip(errors, weights)]
        shared = in1.number("siref", 0)
        keys: dict[str, Any] = {"flux_loop": [2 * math.pi * (flux + shared) for flux in fluxes],
                                "flux_loop_sigma": sigmas}
        if shared and sigmas[reference]:
            keys["flux_loop_reference_sigma"] = sigmas[reference]
        return keys

    def _pressure(self) -> list[dict[str, float]]:
        """RPRESS is a radius or, when not above 0, minus psi_N."""
        in1 = self._in1
        count = int(in1.number("npress", 0)) if in1.number("kprfit", 0) == 1 else 0
        if count <= 0:
            return []
        if count > len(in1.values("pressr")):
            raise in1.error(f"NPRESS is {count}, and PRESSR has fewer points")
        pressures, errors = in1.numbers("pressr", count), in1.numbers("sigpre", count, 0)
        if errors[0] < 0:  # then the first is a share of the pressure, and the second a floor
            share, floor = map(abs, in1.numbers("sigpre", 2, 0))
            errors = [max(share * pressure, floor) for pressure in pressures]
        scaled = in1.number("scalepr", -1) > 0
        scales = in1.numbers("scalepr", count, 1) if scaled else [1.0] * count
        points = []
        for r, z, pressure, error, weight, scale in zip(
                in1.numbers("rpress", count), in1.numbers("zpress", count, 0), pressures, errors,
                in1.numbers("fwtpre", count, 1), scales):
            if sigma := _sigma(error, weight, scale):
                place = {"r": r, "z": z} if r > 0 else {"psi_n": abs(r)}
                points.append(place | {"pressure": scale * pressure, "pressure_sigma": sigma})
        return _as_independent(points)

    def _mse(self) -> list[dict[str, float]]:
        ins = self._ins
        count = len(ins.values("tgamma"))
        lines = zip(*(ins.numbers(key, count, 0) for key in
                      ("rrrgam", "zzzgam", "aa1gam", "aa2gam", "aa3gam", "aa4gam")))
        sigmas = map(_sigma, map(abs, ins.numbers("sgamma", count, 0)),
                     ins.numbers("fwtgam", count, 0))
        points = [Sightline(*line).point(tangent, sigma) for line, tangent, sigma in
                  zip(lines, ins.numbers("tgamma", count, 0), sigmas) if sigma]
        return [point for point in points if point]


def _as_independent(points: list[dict[str, float]]) -> list[dict[str, float]]:
    """Points given in psi_N come from a fitted profile. margind takes each point as a measurement
    of its own, so their sigmas are widened, or it would claim to know the pressure too well."""
    points = points[::max(1, math.ceil(len(points) / PRESSURE_POINTS_MAX))]
    profile = [point for point in points if "psi_n" in point]
    for point in profile:
        point["pressure_sigma"] *= math.sqrt(max(1, len(profile) / INDEPENDENT_PRESSURES))
    return points
