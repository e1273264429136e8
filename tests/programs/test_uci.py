import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from toy_game import Duel

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.workspace import init_workspace
from aetherjudge.io.errors import InputError
from aetherjudge.report.folder import last_verdict

pyspiel = pytest.importorskip("pyspiel")

PAGE = (Path(__file__).parents[2] / "docs/programs.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/games"])
MOCK = """
import sys
for line in sys.stdin:
    print(line, end="", file=open(sys.argv[1], "a"))
    print({
        "uci": "Mock 1\\noption name Hash type spin default 16 min 1 max 64\\n"
        "option name Own Book type check default true\\n"
        "option name Style type combo default Solid var Solid var Very Wild\\nuciok",
        "isready": "readyok",
        "go": f"info nodes 7\\ninfo depth 2 nodes 41 nps 9\\ninfo string nodes 3\\n"
        f"bestmove {sys.argv[2]} ponder a1a2",
    }.get(line.split()[0], ""), flush=True)
"""


def mock(folder, answer="e2e4", game=None, **parameters):
    command = [sys.executable, "-S", "-c", MOCK, str(folder / "heard"), answer]
    return EngineSpec("uci", {"command": command, **parameters}).build(game or GameSpec("spiel:chess").load())


@pytest.mark.parametrize(
    ("moves", "answer", "meant"),
    [
        ("g1f3 g8f6 f3g1 f6g8", "e2e4", "e4"),
        ("e2e4 e7e5 g1f3 g8f6 f1c4 f8c5 e1g1", "e8g8", "O-O"),
        ("a2a4 b7b5 a4b5 a7a5 b5a6 c8b7 a6b7 h7h6", "b7a8n", "bxa8=N"),
    ],
)
def test_it_is_sent_the_moves_and_its_nodes_are_steps(tmp_path, moves, answer, meant):
    game, raw = GameSpec("spiel:chess").load(), pyspiel.load_game("chess").new_initial_state()
    for move in moves.split():
        raw.apply_action(raw.parse_move_to_action(move))
    state = game.decode({"history": raw.history(), "seat": raw.current_player()})
    engine = mock(tmp_path, answer, nodes=40, options={"hash": 2, "Own Book": False, "Style": "Very Wild"})
    decision = engine.decide(state)
    engine.close()
    assert (game.encode_move(state, *decision.plan), decision.steps) == (meant, 41)
    assert (tmp_path / "heard").read_text().splitlines() == [
        "uci",
        "setoption name Hash value 2",
        "setoption name Own Book value false",
        "setoption name Style value Very Wild",
        "ucinewgame",
        "isready",
        f"position startpos moves {moves}",
        "go nodes 40",
        "quit",
    ]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "has no budget"),
        ({"depth": 1, "game": Duel()}, "only spiel:chess"),
        ({"depth": 1, "options": {"Hsah": 1}}, "Hash"),
        ({"depth": 1, "options": {"Hash": 65}}, "from 1 to 64"),
        ({"depth": 1, "options": {"Own Book": "no"}}, "true or false"),
        ({"depth": 1, "options": {"Style": "Wild"}}, "Solid, Very Wild"),
        ({"depth": 1, "options": {"Style": "Solid\nquit"}}, "Style"),
    ],
)
def test_a_setting_that_it_would_ignore_is_refused(tmp_path, parameters, message):
    with pytest.raises(InputError, match=message):
        mock(tmp_path, **parameters)


def run_page(text, folder):
    init_workspace(folder, empty=True)
    for language, block in BLOCK.findall(text):
        first, _, rest = block.partition("\n")
        if first.startswith("# file: "):
            (folder / first.removeprefix("# file: ")).write_text(rest, encoding="utf-8")
        elif language == "sh":
            subprocess.run(["bash", "-ec", block], cwd=folder, env=os.environ | {"PATH": PATH}, check=True)


@pytest.mark.slow
def test_the_page_on_json_lines_runs(tmp_path, capfd):
    run_page(PAGE.partition("\n## UCI")[0], tmp_path)
    assert re.search(r"bot.toml scores .*\([1-9] wins?, .*Elo", capfd.readouterr().out)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("stockfish", path=PATH), reason="Stockfish is not installed")
def test_the_page_on_stockfish_runs_on_fewer_openings(tmp_path, capfd):
    text = PAGE.partition("\n## UCI")[2]
    # The notebooks would take longer than the games.
    quick = "sed -i.old '/^notebooks/s/=.*/= []/' slices/nodes.toml\naetherjudge slice run nodes --workers 1"
    run_page(
        re.sub(r"--games \d+", "--games 1", text).replace("aetherjudge slice run nodes", quick), tmp_path
    )
    assert last_verdict(tmp_path / "reports/slice-nodes")["verdict"] == "INCONCLUSIVE"
    assert re.search(r"Elo.* at (2\.9|3\.[01])\d× the", capfd.readouterr().out)
