"""A program becomes the champion. After that, nothing runs it unless the user names its command."""

from pathlib import Path

import pytest
import toy_game

from aetherjudge import InputError, judge_engine
from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.core.workspace import init_workspace

GAME = ("--game", "toy_game:Duel")
BENCH = ("bench", *GAME, "--corpus", "duels", "--limit", 1, "--workers", 1, "--candidate", "toy_game:Greedy")
LEAGUE = ("league", *GAME, "--corpus", "duels", "--seeds", 1, "--workers", 1)


@pytest.mark.slow
def test_the_ledger_runs_no_command(engine_file, cli, monkeypatch):
    home = Path.cwd()
    init_workspace(home, empty=True)
    for name, first in (("duels", 0), ("replay-1", 100)):
        snapshots = toy_game.snapshots(20 if first else 10, 1, first)
        write_corpus(
            home / "corpora" / name, snapshots, provenance="synthetic", held_out=bool(first), game=GAME[1]
        )
    file, log = engine_file(options={"pick": 1, "log": "pids"}), home / "bots/pids"
    with monkeypatch.context() as inside:
        inside.chdir("bots")
        engines = ("--candidate", "bot.toml", "--baseline", "bot.toml", "--baseline-set", "options.pick=2")
        assert cli("slice", "new", "1", *GAME, "--corpus", "duels", *engines).code == 0
    plan = home / "slices/1.toml"
    plan.write_text(plan.read_text().replace('["bench", "replay"]', "[]") + 'cost_unit = "steps"\n')
    ran = cli("slice", "run", "1", "--workers", 1, "--json")
    assert ran.json["verdict"] == "OK", ran
    log.write_text("")

    assert cli("verify").code == cli("engines").code == 0
    for command in (
        (*BENCH, "--baseline", "bot-1"),
        LEAGUE,
        ("slice", "new", "2", *GAME, "--candidate", file),
    ):
        refused = cli(*command)
        assert refused.code
        assert "only the ledger names the program" in " ".join(refused.err.split())
    with pytest.raises(InputError, match="only the ledger names the program"):
        judge_engine("toy_game:Greedy", corpus="duels", game=toy_game.GAME)
    assert not log.read_text()

    assert cli(*BENCH, "--baseline", file).code == 0
    assert log.read_text()
    (home / "bots/bot.py").write_text("changed = True")
    assert "bots/bot.py changed" in " ".join(cli("verify").out.split())
