"""mhdin.dat, the input of EFIT's EFUND, as a machine description."""
import math
from pathlib import Path
from typing import Any, NamedTuple

from .namelists import Namelist


class _Conductors(NamedTuple):
    """The variables of &IN3 that describe one family of conductors."""

    shape: str  # R, Z, W and H followed by this are its centres and sizes, and A its angles
    circuit: str
    turns: str
    names: str
    prefix: str


_FIELD_COILS = _Conductors("f", "fcid", "fcturn", "fcname", "F")
_OHMIC_COILS = _Conductors("e", "ecid", "ecturn", "ecname", "E")
_VESSEL = _Conductors("vs", "vsid", "", "vsname", "VESSEL")


def _geometry(r: float, z: float, width: float, height: float, top_deg: float,
              side_deg: float) -> dict[str, Any]:
    """A parallelogram has either its top or its sides at an angle to the horizontal."""
    if top_deg == 0 and side_deg == 0:
        return {"geometry_type": 2, "rectangle": {"r": r, "z": z, "width": width, "height": height}}
    rise = math.tan(math.radians(top_deg))
    lean = 0 if top_deg else 1 / math.tan(math.radians(side_deg))
    corners = [(across * width / 2, up * height / 2)
               for across, up in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return {"geometry_type": 1, "outline": {"r": [r + dr + lean * dz for dr, dz in corners],
                                            "z": [z + dz + rise * dr for dr, dz in corners]}}


class Mhdin:
    """Its circuits and sensors, in the order in which a k-file gives their readings."""

    def __init__(self, path: Path, text: str) -> None:
        self._in3 = Namelist(path, text, "in3")
        self._sizes = Namelist(path, text, "machinein")
        switches = (self._in3, Namelist(path, text, "in5"))
        has_ohmic_coils = any(each.number("iecoil", 0) > 0 for each in switches)
        for key in ("rf", "re") if has_ohmic_coils else ("rf",):
            if self._in3.number(key, -1) < 0:
                raise self._in3.error(f"{key.upper()} is missing; coils in a table after the "
                                      "namelist are not read")
        self.name = self._sizes.names("device", 1, "EFIT")[0]
        self.field_coils = self._circuits(_FIELD_COILS, "nfcoil")
        self.ohmic_coils = self._circuits(_OHMIC_COILS, "necoil")
        self.vessel = self._circuits(_VESSEL, "nvesel")
        self.loops, self.probes = self._loops(), self._probes()

        # A k-file gives a field coil's current times this.
        self.field_turns = [turns or 1
                            for turns in self._in3.numbers("turnfc", len(self.field_coils), 1)]
        for coil, turns in zip(self.field_coils, self.field_turns):
            for element in coil["element"]:
                element["turns_with_sign"] *= turns
        for loop, ohms in zip(self.vessel, self._in3.numbers("rsisvs", len(self.vessel), 0)):
            if ohms > 0:
                loop["resistance"] = ohms

    def description(self, limiter: tuple[list[float], list[float]]) -> dict[str, Any]:
        outline = {"r": limiter[0], "z": limiter[1]}
        return {
            "name": self.name,
            "pf_active": {"coil": self.field_coils + self.ohmic_coils},
            "pf_passive": {"loop": self.vessel},
            "magnetics": {"flux_loop": self.loops, "b_field_pol_probe": self.probes},
            "wall": {"description_2d": [{"limiter": {"unit": [{"outline": outline}]}}]},
        }

    def _count(self, key: str, size: str) -> int:
        """Arrays may be padded beyond the size that &MACHINEIN states."""
        given = len(self._in3.values(key))
        return min(given, int(self._sizes.number(size, given)))

    def _circuits(self, family: _Conductors, size: str) -> list[dict[str, Any]]:
        in3, count = self._in3, self._count(f"r{family.shape}", size)
        columns = [in3.numbers(f"{letter}{family.shape}", count) for letter in "rzwh"]
        columns += [in3.numbers(f"a{family.shape}{which}", count, 0) for which in ("", "2")]
        members = ([int(number) for number in in3.numbers(family.circuit, count)]
                   if in3.has(family.circuit) else list(range(1, count + 1)))
        if count and not 1 <= min(members) <= max(members) <= count + len(in3.values("turnfc")):
            raise in3.error(f"{family.circuit.upper()} should number the circuits from 1")
        names = in3.names(family.names, max(members, default=0), family.prefix)
        circuits: list[dict[str, Any]] = [{"name": name, "element": []} for name in names]
        for member, turns, *shape in zip(members, in3.numbers(family.turns, count, 1), *columns):
            element = {"turns_with_sign": turns, "geometry": _geometry(*shape)}
            circuits[member - 1]["element"].append(element)
        return circuits

    def _loops(self) -> list[dict[str, Any]]:
        in3, count = self._in3, self._count("rsi", "nsilop")
        return [{"name": name, "position": [{"r": r, "z": z}]} for name, r, z in
                zip(in3.names("lpname", count, "LOOP"), in3.numbers("rsi", count),
                    in3.numbers("zsi", count))]

    def _probes(self) -> list[dict[str, Any]]:
        """EFIT's angle runs anticlockwise, and its length is negative across the probe's axis."""
        in3, count = self._in3, self._count("xmp2", "magpri")
        columns = zip(in3.names("mpnam2", count, "PROBE"), in3.numbers("xmp2", count),
                      in3.numbers("ymp2", count), in3.numbers("amp2", count),
                      in3.numbers("smp2", count, 0))
        return [{"name": name, "position": {"r": r, "z": z},
                 "poloidal_angle": math.radians(-degrees % 360), "length": abs(length),
                 "length_is_across_axis": length < 0} for name, r, z, degrees, length in columns]
