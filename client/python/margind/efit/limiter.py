"""lim.dat: for each rebuild of a machine, newest first, its first shot, a count and the points."""
import re
from pathlib import Path

from ..library import InputError

Outline = tuple[list[float], list[float]]


def is_limiter_table(text: str) -> bool:
    return re.match(r"\s*\d+[ \t,]+\d+[ \t]*\n", text) is not None


def read_limiter(path: Path, text: str, shot: int | None) -> Outline:
    """The one in use at that shot, or the newest."""
    lines = ((number, line.replace(",", " ").upper().replace("D", "E").split())
             for number, line in enumerate(text.splitlines(), start=1) if line.strip())
    for number, heading in lines:
        try:
            first_shot, count = map(int, heading)
            points = []
            for _ in range(count):
                number, (r, z) = next(lines)
                points.append((float(r), float(z)))
        except (ValueError, StopIteration):
            raise InputError(f"{path}: near line {number}: expected a shot and a count, and then "
                             "that many lines of R and Z") from None
        if shot is None or shot >= first_shot:
            return [r for r, _ in points], [z for _, z in points]
    raise InputError(f"{path}: it has no limiter as old as shot {shot}")
