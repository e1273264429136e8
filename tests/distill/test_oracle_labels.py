import pytest
from toy_distillation import TOP_K, corpus, labelled

from aetherjudge.aethermancer.distill import labels
from aetherjudge.aethermancer.distill.chunks import chunks_of
from aetherjudge.aethermancer.distill.export import BEAM, plans_of
from aetherjudge.aethermancer.distill.labels import Grade
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def test_the_top_candidate_is_the_rerankers_plan(game):
    reranker = EngineSpec("beam-rerank-v1", {"top_k": TOP_K}).build(game)
    for state, row, found in labelled():
        top = found.oracle_top_candidate_id
        assert plans_of(state, row.candidates)[top] == reranker.decide(state).plan
        assert found.oracle_beats_beam_top[top] == (top != 0)
        assert found.oracle_score_delta_vs_beam_top[0] == 0
        assert (found.oracle_label_confidence == "none") == (set(found.grades) == {Grade.BEST})
    assert any(found.oracle_top_candidate_id for _, _, found in labelled())


def test_stopping_rollouts_changes_no_grade(game, monkeypatch):
    stopped = []
    monkeypatch.setattr(labels._OutdoneError, "__init__", lambda _: stopped.append(1))
    beam = BEAM.build(game)
    for state, row, found in labelled():
        assert labels.grade(game, beam, state, row) == found.grades
    assert stopped


def test_every_equal_ending_is_best():
    chains = [(2, 3, -4, 10), (2, 3, -4, 12), (2, 3, -5, 90), (2, 3, -4, 12)]
    assert labels._grades(chains) == (Grade.STRICT_TIE, Grade.BEST, Grade.WORSE, Grade.BEST)


def test_a_chunk_is_reused_only_if_whole_and_made_under_the_same_terms(game, tmp_path):
    source = corpus("design", 1)
    (chunk,) = chunks_of(source, game, 2, tmp_path)
    assert chunk.read() is None
    assert chunk.make(game) == chunk.read()
    assert chunks_of(source, game, 3, tmp_path)[0].read() is None
    assert chunks_of(source, Aethermancer("paper"), 2, tmp_path)[0].read() is None
    chunk.path.write_bytes(chunk.path.read_bytes()[:-9])
    assert chunk.read() is None
