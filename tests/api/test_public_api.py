import inspect
import json
import re

import pytest
import surface
from surface import Call

import aetherjudge

CHECKOUT = surface.PAGE.parents[1]


@pytest.fixture(scope="module")
def today():
    return surface.today()


def test_the_page_lists_what_the_code_has(today):
    assert sorted(name for name in surface.listed_names() if "." not in name) == sorted(aetherjudge.__all__)
    members = {f"{row[0]}.{each}" for row in surface.rows("Members") for each in surface.quoted(row[2])}
    assert members - today.keys() == set()
    listed = {f"aetherjudge {each}" for row in surface.rows("Commands") for each in surface.quoted(row[0])}
    assert {name for name in surface.released() if name.startswith("aetherjudge ")} <= listed <= today.keys()


def test_the_manual_teaches_only_listed_names():
    cells = json.loads((CHECKOUT / "notebooks/explore.ipynb").read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        code += re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.M | re.S)
    text = "\n".join(code)
    taught = set(re.findall(r"\b(?:aj|aetherjudge)\.([\w.]+)\(", text))
    for module, names in re.findall(r"^from (aetherjudge\S*) import (\([^)]*|.*)", text, re.M):
        prefix = "" if module == "aetherjudge" else f"{module}."
        taught |= {prefix + name for name in re.findall(r"\w+", names)}
    assert {"explore", "compare", "judge_engine"} <= taught
    assert taught - set(surface.listed_names()) == set()


def test_all_that_was_released_still_serves(today):
    broken = {
        name: f"was ({call}), is ({today.get(name, 'gone')})"
        for name, call in surface.released().items()
        if name not in today or not today[name].serves(call)
    }
    assert broken == {}


@pytest.mark.parametrize(
    ("now", "serves"),
    [
        ("a b? | c?", True),
        ("a b? d? | c? e?", True),
        ("a? b? c?", True),
        ("a b?", False),
        ("a b? | see?", False),
        ("b? a | c?", False),
        ("a | b? c?", False),
        ("a b | c?", False),
        ("a b? | c? e", False),
    ],
)
def test_an_addition_passes_and_any_other_change_fails(now, serves):
    assert Call.parse(now).serves(Call.parse("a b? | c?")) is serves


def test_every_public_parameter_is_documented(today):
    missing = []
    for name, thing in surface.public().items():
        text = "\n".join(inspect.getdoc(each) or "" for each in (thing, getattr(thing, "__init__", None)))
        for parameter in (each.rstrip("?") for part in today[name] for each in part if each != "**?"):
            if not re.search(rf"^ +\*?{parameter}:|`{parameter}`", text, re.MULTILINE):
                missing.append(f"{name}({parameter})")
    assert missing == []
