"""A motional Stark effect channel, as EFIT and IMAS describe it, as a slice's `mse` point."""
from typing import NamedTuple


class Sightline(NamedTuple):
    """tan(gamma) = a1 B_Z / (a2 B_phi + a3 B_R + a4 B_Z), in EFIT's notation."""

    r: float
    z: float
    a1: float
    a2: float
    a3: float
    a4: float

    def point(self, tan_gamma: float, tan_gamma_sigma: float | None) -> dict[str, float] | None:
        """The same equation, solved for B_Z / (B_phi + b_r_share B_R). None if it cannot be."""
        divisor = self.a1 - tan_gamma * self.a4
        if divisor == 0 or self.a2 == 0:
            return None
        point = {"r": self.r, "z": self.z, "pitch": tan_gamma * self.a2 / divisor,
                 "b_r_share": self.a3 / self.a2}
        if tan_gamma_sigma is not None:
            point["pitch_sigma"] = abs(tan_gamma_sigma * self.a1 * self.a2) / divisor**2
        return point
