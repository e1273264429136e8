import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PINS = [Requirement(line) for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]


def test_every_pin_is_a_name_and_one_version():
    assert all(pin.url is None and [each.operator for each in pin.specifier] == ["=="] for pin in PINS)


def test_every_dependency_is_pinned_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            pins = [pin for pin in PINS if canonicalize_name(pin.name) == canonicalize_name(wanted.name)]
            versions = [each.version for pin in pins for each in pin.specifier]
            assert versions, f"{wanted} is not pinned; run `make pins`"
            assert all(version in wanted.specifier for version in versions)
