"""What `make install` and `make deb` deliver, staged in a scratch folder."""
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from conftest import ROOT, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a build with sanitizers is not for installing")


def run(*words, **options):
    result = subprocess.run([str(word) for word in words], capture_output=True, text=True,
                            timeout=600, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(*words):
    return run("make", "-s", "-C", ROOT, "INSTALL_PACKAGES=no",
               f"BUILD={os.environ.get('MARGIND_BUILD', 'build')}", *words)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def compile_against(prefix, source, libraries, program, compiler=("cc",)):
    flags = run("pkg-config", "--cflags", "--libs", *libraries,
                env={**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")})
    run(*compiler, "-Wall", "-Werror", source, *shlex.split(flags), "-lm",
        f"-Wl,-rpath,{prefix}/lib", "-o", program)
    return program


def test_programs_build_on_the_installed_libraries(prefix, tmp_path):
    for example in (prefix / "share/doc/margind/examples").glob("*.c"):
        compile_against(prefix, example, ["margin-client", "margin"], tmp_path / example.stem)
    assert (tmp_path / "follow").exists()


def test_a_program_from_the_first_manual_still_works(prefix, tmp_path, margind):
    program = compile_against(prefix, ROOT / "tests/system/rig/manual_0_1_0.c",
                              ["margin", "margin-client"], tmp_path / "old")
    margind.start("--n", "1")
    said = run(program, prefix / "share/doc/margind/examples/sample.geqdsk", margind.runtime_dir)
    assert said.splitlines() == ["solved stable 0.65 1", "limit above 1", "fitted 1", "packed 1",
                                 "before 1", "asked stable 0.65", "heard 1", "answered 1 of 2"]


def declared_names(header, include):
    """The functions and tables that a C compiler sees on including it, less those of libc."""
    def names(source):
        tree = json.loads(run("clang", "-fsyntax-only", "-Xclang", "-ast-dump=json", f"-I{include}",
                              "-xc", "-", input=source))
        return {node["name"] for node in tree["inner"]
                if node["kind"] in ("FunctionDecl", "VarDecl") and not node.get("isImplicit")}
    system_headers = {line for path in include.rglob("*.h")
                      for line in re.findall(r"#include <\w+\.h>", path.read_text())}
    return names(f'#include "{header}"') - names("\n".join(system_headers))


def test_every_installed_header_serves_cxx11(prefix, tmp_path):
    include = prefix / "include/margin"
    cxx = "c++", "-std=c++11", "-pedantic-errors"
    linked = set()
    for header in sorted(include.glob("*/**/*.h")):
        names = declared_names(header, include)
        source = tmp_path / "use.cpp"
        uses = "".join(f"auto *volatile use_{name} = &{name};\n" for name in names)
        source.write_text(f'#include "{header}"\n{uses}int main() {{}}\n')
        library = "margin" if header.is_relative_to(include / "solver") else "margin-client"
        compile_against(prefix, source, [library], tmp_path / "use", cxx)
        linked |= names
    assert {"margin_solve", "geqdsk_write", "verdict_message_decode", "outcome_names"} <= linked


def test_manuals_and_completion(prefix):
    assert "interpolate" in run("zcat", prefix / "share/man/man1/marginctl-replay.1.gz")
    assert "deadline" in run("zcat", prefix / "share/man/man8/margind.8.gz")
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _margind "$1";'
              'echo "${COMPREPLY[@]}"')
    for words, completed in [(["marginctl", "his"], "history"), (["margind", "--mac"], "--machine"),
                             (["marginctl", "--json", "replay", "--fi"], "--find-rate")]:
        assert run("bash", "-c", script, prefix / "share/bash-completion/completions/marginctl",
                   prefix / "bin" / words[0], *words[1:]).strip() == completed


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_unit_is_valid_and_hardened(prefix):
    unit = prefix / "lib/systemd/system/margind.service"
    run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", unit)
    run("systemd-analyze", "security", "--offline=true", "--threshold=24", unit)


def test_the_configuration_survives_reinstalling_and_uninstalling(tmp_path):
    config = tmp_path / "etc/margind/margind.conf"
    config.parent.mkdir(parents=True)
    config.write_text("n = 1\n")
    make("install", f"DESTDIR={tmp_path}")
    assert "ExecStart=/usr/local/bin/margind --config /etc/margind/margind.conf" in (
        tmp_path / "usr/local/lib/systemd/system/margind.service").read_text()
    make("uninstall", f"DESTDIR={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [config]
    assert config.read_text() == "n = 1\n"


@pytest.mark.parametrize("installed, asked", [("", True), ("old-name", False),
                                              ("new-name old-name (= 1), other", False)])
def test_only_missing_packages_are_installed(tmp_path, installed, asked):
    shutil.copy(ROOT / "deploy/install-packages", tmp_path)
    (tmp_path / "packages").write_text("# build\nthere\nold-name\n# lint\nunwanted\n")
    fakes = {"dpkg-query": f"echo 'installed there'; echo 'installed {installed}'",
             "apt-get": 'echo "ran apt-get $*"', "sudo": '"$@"'}
    for name, script in fakes.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    said = run(tmp_path / "install-packages", "build", env={"PATH": f"{tmp_path}:/usr/bin:/bin"})
    assert said.endswith("--no-install-recommends old-name\n") if asked else said == ""
