import pytest
import toy_game

from aetherjudge.core.corpus.storage import write_corpus


@pytest.fixture
def command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "corpora/toy", toy_game.snapshots(), provenance="synthetic")
    usual = {"--game": toy_game.GAME.name, "--corpus": "toy", "--baseline": "toy_game:Greedy", "--workers": 1}

    def run(candidate, *more):
        given = (word for option, value in usual.items() if option not in more for word in (option, value))
        return cli("bench", *given, "--candidate", candidate, *more)

    return run


def test_json_has_the_shared_shape_whatever_an_engine_prints(command):
    settings = ("--candidate-set", "fault=chatter", "--baseline-set", "padding=3")
    found = command(
        "toy_game:Faulty", *settings, "--world", "sampled", "--seeds", 2, "--limit", 6, "--json"
    ).json
    assert found["raw"] == found["strict"] == {"wins": 0, "losses": 0, "ties": 12}
    assert (found["trigger"]["ties"], found["defeats_delta"], found["p_value"]) == (0, 0, 1)
    assert (found["clusters"]["count"], found["clusters"]["p_value"]) == (3, 1)
    assert (found["cost"]["steps_ratio"], found["provenance"]) == (0.5, "synthetic")


def test_the_text_labels_the_corpus_and_tells_failures(command):
    told = command("toy_game:Faulty", "--candidate-set", "fault=raise", "--candidate-set", "arena=1").out
    assert "toy (synthetic)" in told
    assert "0-2-14" in told
    assert "in 2 of its trials (raised). First on c1-r1: RuntimeError: out of ideas" in told


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bean"], "unknown engine 'bean'"),
        (["nowhere:Engine"], "cannot be imported"),
        (["toy_game:Solver", "--candidate-set", "steps"], "NAME=VALUE"),
        (["toy_game:Solver", "--candidate-set", "stepz=1"], "stepz: no such setting"),
        (["toy_game:Solver", "--corpus", "tyo"], "unknown corpus 'tyo'; choose from: toy"),
        (["toy_game:Solver", "--workers", "0"], "workers is 0"),
        (["toy_game:Solver", "--seeds", "3"], "use the sampled world"),
        (["toy_game:Solver", "--game", "nowhere:Game"], "nowhere:Game"),
    ],
)
def test_bad_input_exits_2_before_any_trial(command, tmp_path, arguments, message):
    finished = command(*arguments)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert not (tmp_path / ".cache").exists()
