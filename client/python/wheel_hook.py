"""Builds the C library with the project's Makefile, and puts it into the wheel."""
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # Objects that `make` has built already are used as they are.
        build = os.environ.get("MARGIND_BUILD", "build")
        library = Path(self.root, build, "lib", "libmargin-python.so")
        command = ["make", f"-j{os.cpu_count()}", f"BUILD={build}", "python-library"]
        if subprocess.run(command, cwd=self.root, check=False).returncode != 0:
            raise RuntimeError("margind's C library did not build. It needs the packages under "
                               "'build' in deploy/packages, which `make deps` installs.")
        files = (library, Path(self.root, "client", "python", "binding", "binding.h"))
        if version == "editable":
            for file in files:
                link = Path(self.root, "client", "python", "margind", file.name)
                link.unlink(missing_ok=True)
                link.symlink_to(file)
        else:
            build_data["force_include"] |= {str(file): f"margind/{file.name}" for file in files}
        # The library knows nothing of Python, so one wheel serves every version.
        platform = sysconfig.get_platform().replace("-", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
