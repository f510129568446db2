"""margind-convert: EFIT's input files as a machine description and measurements."""
import argparse
import json
import sys
from pathlib import Path

from ..library import DESCRIPTION, InputError, c_text, lib, new_why, text
from ..machine import Machine
from ..sources import read_equilibrium
from .kfile import KFile
from .limiter import Outline, is_limiter_table, read_limiter
from .mhdin import Mhdin
from .namelists import opening, read_text

# At the start of each file, so that a later run may replace it.
MARK = {"written_by": "margind-convert"}
EXIT_REFUSED = 2


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="margind-convert", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Turn EFIT's mhdin.dat and k-files into machine.json and measurements.jsonl.",
        epilog="Example:\n  margind-convert mhdin.dat k186610.* --out-dir shot\n"
               "  marginctl reconstruct --machine shot/machine.json shot/measurements.jsonl")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE",
                        help="mhdin.dat, any k-files, and lim.dat if it is elsewhere, in any order")
    parser.add_argument("-o", "--out-dir", type=Path, default=Path(), metavar="DIR",
                        help="where the two files go (default: here)")
    parser.add_argument("--limiter", type=Path, metavar="FILE",
                        help="lim.dat or a G-EQDSK file (default: the k-files' own limiter, else "
                             "the lim.dat beside mhdin.dat)")
    parser.add_argument("--shot", type=int, help="chooses in lim.dat when there is no k-file "
                                                 "(default: its newest limiter)")
    parser.add_argument("--magnetics-only", action="store_true", help="leave out MSE and pressure")
    parser.add_argument("--force", action="store_true",
                        help="replace files that margind-convert did not write")
    parser.add_argument("--version", action="version", version=f"%(prog)s {DESCRIPTION['release']}")
    return parser.parse_intermixed_args()


class _Inputs:
    """The files, sorted by what they hold."""

    def __init__(self, paths: list[Path], limiter: Path | None) -> None:
        self.kfiles: list[KFile] = []
        self.limiter_path = limiter
        machines = []
        for path in paths:
            content = read_text(path)
            if opening("in1", content):
                self.kfiles.append(KFile(path, content))
            elif opening("in3", content):
                machines.append((path, Mhdin(path, content)))
            elif is_limiter_table(content) and not self.limiter_path:
                self.limiter_path = path
            else:
                raise InputError(f"{path}: it has neither mhdin.dat's &IN3 nor a k-file's &IN1")
        if len(machines) != 1:
            raise InputError(f"name one mhdin.dat among the files; there are {len(machines)}")
        self.mhdin_path, self.mhdin = machines[0]
        self.kfiles.sort(key=lambda kfile: (kfile.shot, kfile.time_s))

    def limiter(self, shot: int | None) -> Outline:
        """One machine description has one, so all the k-files must agree on it."""
        if not self.kfiles:
            return self._limiter_from_file(shot)
        by_shot = {kfile.shot: kfile for kfile in self.kfiles}
        outlines = [not self.limiter_path and kfile.limiter() or self._limiter_from_file(shot)
                    for shot, kfile in by_shot.items()]
        for kfile, outline in zip(by_shot.values(), outlines):
            if outline != outlines[0]:
                raise InputError(f"{kfile.path}: its limiter differs from that of "
                                 f"{self.kfiles[0].path}; convert the two shots apart")
        return outlines[0]

    def _limiter_from_file(self, shot: int | None) -> Outline:
        path = self.limiter_path or self.mhdin_path.with_name("lim.dat")
        if not self.limiter_path and not path.exists():
            raise InputError(f"there is no limiter in a k-file, and no {path}: give --limiter")
        with path.open(errors="replace", encoding="utf-8-sig") as file:
            is_table = is_limiter_table(file.read(100))
        if is_table:
            return read_limiter(path, read_text(path), shot)
        equilibrium = read_equilibrium(path)
        if "limiter_r_m" not in equilibrium:
            raise InputError(f"{path}: it has no limiter")
        return equilibrium["limiter_r_m"].tolist(), equilibrium["limiter_z_m"].tolist()


def _write(path: Path, content: str | None, force: bool) -> None:
    """With no content, only finds out whether it may be written."""
    why = new_why()
    mark = c_text(json.dumps(MARK)[1:-1])
    if not lib.binding_write_file(c_text(path), c_text(content), mark, force, why):
        raise OSError(text(why))


def _convert(arguments: argparse.Namespace) -> None:
    inputs = _Inputs(arguments.files, arguments.limiter)
    machine = MARK | inputs.mhdin.description(inputs.limiter(arguments.shot))
    try:
        Machine(machine)
    except InputError as error:
        raise InputError(f"{inputs.mhdin_path}: {error}") from None
    slices = [MARK | kfile.slice(inputs.mhdin, not arguments.magnetics_only)
              for kfile in inputs.kfiles]
    contents = {arguments.out_dir / "machine.json": json.dumps(machine, indent=1) + "\n"}
    if slices:
        lines = "".join(json.dumps(each) + "\n" for each in slices)
        contents[arguments.out_dir / "measurements.jsonl"] = lines
    arguments.out_dir.mkdir(parents=True, exist_ok=True)
    for path in contents:
        _write(path, None, arguments.force)
    for path, content in contents.items():
        _write(path, content, arguments.force)
        print(f"wrote {path}")
    for words in dict.fromkeys(each for kfile in inputs.kfiles for each in kfile.omissions()):
        print(f"margind-convert: not used: {words}", file=sys.stderr)


def main() -> int:
    try:
        _convert(_parse_arguments())
    except (InputError, OSError) as error:
        print(f"margind-convert: {error}", file=sys.stderr)
        return EXIT_REFUSED
    return 0
