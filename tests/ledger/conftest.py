import pytest
import toy_game
from pages import unlinked

from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

PLAN = """
title = "A challenger"
question = "Is it better?"
game = "toy_game:Duel"
baseline = "toy_game:{baseline}"
candidate = "toy_game:{candidate}"
world = "exact"
{top}
[candidate_parameters]
{parameters}
[corpora]
design = "design"
{replay}
[criteria]
{criteria}
"""


class Lab:
    """A workspace for the toy duel, in which the steady engine beats the greedy one at twice its cost."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "slices").mkdir()
        for first_arena, name in enumerate(("design", "first", "second")):
            self.corpus(name, toy_game.snapshots(24, 2, 100 * first_arena), held_out=name != "design")

    def corpus(self, name, snapshots, **about):
        write_corpus(
            self.folder / "corpora" / name,
            snapshots,
            provenance="synthetic",
            game="toy_game:Duel",
            replace=True,
            **about,
        )

    def write(self, name, replay="first", **parts):
        blanks = {"baseline": "Greedy", "candidate": "Steady", "top": "", "parameters": "", "criteria": ""}
        text = PLAN.format(replay=f'independent = "{replay}"' if replay else "", **blanks | parts)
        (self.folder / "slices" / f"{name}.toml").write_text(text)

    def run(self, name, **options):
        return run_slice(self.folder, name, RunOptions(workers=1, **options)).record

    def close(self, name, replay="first", **parts):
        self.write(name, replay, **parts)
        return self.run(name)

    def edit(self, path, old, new):
        text = (self.folder / path).read_text()
        assert old in text
        (self.folder / path).write_text(text.replace(old, new))

    def kinds(self, key):
        return tuple(self.ledger.status(key, surface, "toy_game:Duel") for surface in ("bench", "advisor"))

    def report(self, name):
        return unlinked(self.folder / "reports" / f"slice-{name}" / "report.html")

    @property
    def ledger(self):
        return read_ledger(self.folder)

    @property
    def types(self):
        return [entry.event.type for entry in self.ledger.entries]


@pytest.fixture
def lab(tmp_path, monkeypatch, warm_workers):
    monkeypatch.chdir(tmp_path)
    return Lab(tmp_path)
