"""A key's unit, which its ending gives."""

# The first that fits. "1" is a pure number.
_ENDINGS = {
    "dominant_m": "1", "_per_s": "1/s", "_ms": "ms", "_ns": "ns", "_s": "s", "_per_m": "1/m",
    "_m3": "1/m^3", "_tm": "T m", "_m": "m", "_pa": "Pa", "_a": "A", "_wb": "Wb", "_rad": "rad",
}


def unit_of(key: str) -> str:
    for ending, unit in _ENDINGS.items():
        if key.endswith(ending):
            return unit
    return "% m T/MA" if key.startswith("beta_n") else "1"
