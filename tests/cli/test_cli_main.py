import subprocess
import sys
from inspect import signature
from pathlib import Path

import pytest
import typer

from aetherjudge import compare
from aetherjudge.cli import engines, main
from aetherjudge.cli.options import refuse_repeats
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.io.errors import InputError


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield pytest.param(command, id=" ".join((*path, name)))


@pytest.mark.parametrize("command", list(commands(typer.main.get_command(main.app))))
def test_every_command_takes_json(command):
    assert any("--json" in parameter.opts for parameter in command.params)


def test_help_imports_nothing_heavy():
    run = [sys.executable, "-X", "importtime", "-m", "aetherjudge", "--help"]
    finished = subprocess.run(run, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "polars", "scipy", "matplotlib", "pandas"}


def test_engines_are_listed(cli, tmp_path, monkeypatch):
    # A workspace's slices add keys of their own.
    monkeypatch.chdir(tmp_path)
    assert [each["key"] for each in cli("engines", "--json").json["engines"]] == list(ENGINES)
    assert ["beam", "production"] in [line.split()[:2] for line in cli("engines").out.splitlines()]


def test_a_slices_variant_is_not_described_as_its_base(cli, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    summaries = {each["key"]: each["summary"] for each in cli("engines", "--json").json["engines"]}
    assert summaries["beam-deep-v1"] == "A variant of beam, from a slice"


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (InputError("a.json: is empty; fill it"), 2, "error: a.json: is empty; fill it"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_bad_input_and_ctrl_c_end_without_a_traceback(cli, monkeypatch, error, code, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(engines, "show", fail)
    finished = cli("engines")
    assert (finished.code, finished.out, finished.err.strip()) == (code, "", message)


@pytest.mark.parametrize("trainer", ["value", "weights"])
def test_training_refuses_a_file_that_it_could_not_write_before_it_starts(cli, tmp_path, trainer):
    (tmp_path / "file").touch()
    refused = cli("train", trainer, "--out", tmp_path / "file" / "result.json")
    assert refused.code == 2
    assert "cannot be written" in refused.err


def test_the_compare_command_offers_every_keyword_of_the_function():
    options = {each.name for each in typer.main.get_command(main.app).commands["compare"].params}
    keywords = {
        name for name, each in signature(compare).parameters.items() if each.kind is each.KEYWORD_ONLY
    }
    assert options == keywords | {"files", "report", "export", "require", "as_json"}


def one_value_options(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from one_value_options(command, (*path, name))
        for each in command.params:
            if each.param_type_name == "option" and not (each.multiple or each.is_flag):
                yield (*path, name), each.opts[0], ["1"] * each.nargs


def test_every_option_that_takes_one_value_is_refused_when_given_twice():
    root = typer.main.get_command(main.app)
    options = list(one_value_options(root))
    assert (("train", "value"), "--out", ["1"]) in options
    for path, option, value in options:
        with pytest.raises(InputError, match=f"^{option}: is given twice"):
            refuse_repeats(root, [*path, option, *value, option, *value])


def test_a_repeated_option_exits_2(cli):
    ended = cli("compare", "a.csv", "--cluster", "task", "--cluster=seed")
    assert (ended.code, ended.out) == (2, "")
    assert "--cluster: is given twice" in ended.err


@pytest.mark.parametrize(
    "line",
    [
        "compare a --replay b --replay c --json --json",
        "compare a --baseline --cluster --cluster topic",
        "compare --id a -- --id --id",
        "compare --no-such-option",
        "corpus",
        "",
    ],
)
def test_lists_flags_and_values_may_repeat(line):
    refuse_repeats(typer.main.get_command(main.app), line.split())
