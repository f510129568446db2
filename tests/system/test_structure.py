"""The shape of the source and the manual. Nothing here runs the programs."""
import collections
import graphlib
import re
from pathlib import Path

from conftest import ROOT

LAYERS = ["solver", "protocol", "daemon", "client"]
MAY_INCLUDE = {"solver": {"solver"}, "protocol": {"solver", "protocol"},
               "daemon": {"solver", "protocol", "daemon"},
               "client": {"solver", "protocol", "client"}}


def part_of(path):
    """The folder that a file counts for; deeper ones belong to it."""
    folders = path.parent.parts
    return "/".join(folders[:3 if folders[:2] == ("client", "marginctl") else 2])


def includes():
    for layer in LAYERS:
        for path in sorted((ROOT / layer).rglob("*.[ch]")):
            for header in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT), Path(header)


def test_layers_depend_downwards():
    assert [(source, header) for source, header in includes()
            if header.parts[0] not in MAY_INCLUDE[source.parts[0]]] == []


def test_no_folder_depends_on_itself_through_others():
    needs = collections.defaultdict(set)
    for source, header in includes():
        if part_of(source) != part_of(header):
            needs[part_of(source)].add(part_of(header))
    order = list(graphlib.TopologicalSorter(needs).static_order())  # CycleError names a cycle
    assert order.index("solver/support") < order.index("solver/driver")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manual_has_no_broken_link_and_no_lost_page():
    pages, reached, broken = {*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")}, set(), []
    for page in pages:
        for link in re.findall(r"\]\((?!\w+:)([^) ]+)\)", page.read_text()):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
            if target != page:
                reached.add(target)
    assert broken == []
    assert set(ROOT.glob("docs/*.md")) - reached == set()
