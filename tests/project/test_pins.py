import runpy
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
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


def pinned_for(python):
    where = {"python_version": python, "python_full_version": f"{python}.7"}
    pins = [pin for pin in PINS if pin.marker is None or pin.marker.evaluate(where)]
    assert len({pin.name for pin in pins}) == len(pins)
    return {pin.name: str(pin.specifier) for pin in pins}


def test_python_3_11_keeps_the_pins_of_the_recorded_digests_and_3_15_has_its_own():
    oldest, newest = pinned_for("3.11"), pinned_for("3.15")
    assert (oldest["numpy"], oldest["scipy"], oldest["open-spiel"]) == ("==2.4.6", "==1.17.1", "==2.0.2")
    assert all(newest[name] != oldest[name] for name in ("numpy", "scipy", "contourpy"))
    assert "open-spiel" not in newest


@pytest.mark.parametrize("minor", range(10, 17))
def test_the_installer_refuses_just_the_pythons_that_the_package_does_not_claim(monkeypatch, minor):
    claimed = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    main = runpy.run_path(str(ROOT / ".ci/install.py"))["main"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "argv", ["install.py", "--help"])
        patch.setattr(sys, "version_info", (3, minor, 0))
        with pytest.raises(SystemExit) as ended:
            main()
    assert ("use Python 3.11 to 3.15" in str(ended.value)) == (f"3.{minor}" not in claimed)
