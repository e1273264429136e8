from pathlib import Path

import pytest

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.recording.replay import replay
from aetherjudge.aethermancer.live.recording_slice import record as recording
from aetherjudge.aethermancer.live.recording_slice.run import Truth, judge_recording
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Closed, Registered
from aetherjudge.judge.ledger.invariants import registered_first
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice
from aetherjudge.study.verify import verify

PLAN = 'kind = "recording"\ntitle = "T"\nquestion = "Q?"\nseed = "small"\ncombats = 2\ncandidate = "random"\n'
BLOCKED = ("EXECUTION_BLOCKED",)


@pytest.mark.slow
def test_it_is_blocked_until_a_live_corpus_exists(home, record, fights):
    def run():
        found = run_slice(home, "1", RunOptions(workers=1)).record
        assert verify(home).holds
        return found

    Path("slices/1.toml").write_text(PLAN)
    record(fights[0][:2], "practice")
    first, again = run(), run()
    assert (first["verdict"], first["tags"]) == ("INCONCLUSIVE", [*BLOCKED])
    assert "docs/live.md" in first["reasons"][-1]
    assert again["reproduction"]["digest_matches"]
    assert [gate["name"] for gate in first["gates"] if gate["status"] != "passed"] == ["Live corpus"]
    assert len(read_ledger(home).events(Closed)) == 1
    assert not Path("corpora/rehearsal").exists()
    manifest = find_corpus(first["recording"]).manifest
    assert (manifest.slice, manifest.excludes_corpus_ids, manifest.counts.combats) == ("1", ("practice",), 2)

    # A test cannot play the game, so a corpus that calls itself live has to do.
    record(fights[1][:2], "source")
    write_corpus(Path("corpora/evening"), find_corpus("source").snapshots, provenance="live")
    Path("corpora/source").rename("source")
    old = (report := Path("reports/slice-1/verdict.json")).read_text()
    unblocked = run()
    report.write_text(old)
    assert "before its slice was unblocked" in str(verify(home))
    again = run()
    assert (unblocked["verdict"], unblocked["tags"]) == (again["verdict"], again["tags"]) == ("OK", [])
    assert [each.verdict for each in read_ledger(home).events(Closed)] == ["INCONCLUSIVE", "OK"]

    found = recording.RecordingRecord.read("reports/slice-1")
    assert found.all_steps.right > found.all_steps.wrong
    assert "Nobody has recorded the real game" in first["finding"]
    assert unblocked["finding"].endswith("the real game: evening.")
    for fault in ({"shared": {"design": 1}}, {"joined": 1}, {"control_caught": False}, {"rebuilt": False}):
        assert judge_recording(found.model_copy(update=fault)).verdict == "INCONCLUSIVE"
    copied = found.live[0].model_copy(update={"overlaps": ("design",)})
    assert judge_recording(found.model_copy(update={"live": (copied,)})).tags == BLOCKED


def test_the_truth_catches_a_wrong_move_and_joined_combats(record, fights):
    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live.standin.script import Script, moments

    game, frames = Aethermancer(), [*fights[0], *fights[1][:2]]
    truth = Truth(moments(game, Script(seed="recorded", combats=2, stray=0)))
    Path("frames").write_text("\n".join(map(Frame.model_dump_json, frames)), encoding="utf-8")
    for line, frame in enumerate(frames, 1):
        truth.place(line, frame)
    found = replay(Path("frames"), game)
    assert truth.joined(found) == 0
    assert sum(each.right for each in truth.inferred(found).values()) > 0
    found.steps = {n: step.model_copy(update={"moves": ("Ooze:Nap",)}) for n, step in found.steps.items()}
    found.combats = dict.fromkeys(found.combats, 1)
    assert (truth.joined(found), sum(each.wrong for each in truth.inferred(found).values())) == (
        1,
        len(found.steps),
    )


@pytest.mark.parametrize(
    ("first", "second", "allowed"), [(BLOCKED, (), True), (BLOCKED, BLOCKED, False), ((), (), False)]
)
def test_only_a_blocked_verdict_can_be_followed_by_another(home, first, second, allowed):
    verdicts = [
        Closed(slice="1", verdict="INCONCLUSIVE", tags=tags, trials_digest="") for tags in (first, second)
    ]
    with writing(home) as append:
        append([Registered(slice="1", plan_hash="", plan={}), *verdicts])
    assert (not list(registered_first(read_ledger(home)))) == allowed
