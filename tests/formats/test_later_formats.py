"""A later release's file is refused by name, and left as it was."""

import json
import re
from pathlib import Path

import polars as pl
import pytest

from aetherjudge import InputError, Recorder, find_corpus, open_report, open_slice, read_state
from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.distill.labels import RowLabels
from aetherjudge.aethermancer.distill.slices.stage import StageContext, read_lines
from aetherjudge.aethermancer.engines.value.network import read_net
from aetherjudge.aethermancer.engines.variants import read_tuned
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.aethermancer.fidelity.open_drifts import open_drifts
from aetherjudge.aethermancer.live.recording.recorder import reconcile
from aetherjudge.aethermancer.speed.results import Speed
from aetherjudge.bench.store import TrialStore
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.league.exemplar import read_exemplars
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice

pytestmark = pytest.mark.usefixtures("v1")


def read_labels(path):
    stage = StageContext.of(read_slice(Path(), "labels").plan, Path(), RunOptions())
    read_lines(stage, "labels", path.name, RowLabels, read_ledger().verdict("labels").trials_digest)


READERS = [
    ("corpora/design/manifest.json", lambda path: find_corpus("design")),
    ("corpora/recorded/frames.jsonl", lambda path: reconcile(path.parent)),
    ("corpora/recorded/frames.jsonl", lambda path: Recorder("corpora", "recorded").__enter__()),
    ("corpora/recorded/recording.json", lambda path: reconcile(path.parent)),
    ("slices/paired.toml", lambda path: read_slice(Path(), "paired")),
    ("slices/ledger.jsonl", lambda path: read_ledger()),
    ("slices/ledger.head", lambda path: read_ledger()),
    ("slices/drifts.json", lambda path: open_drifts(Path())),
    ("reports/slice-paired/verdict.json", lambda path: open_report(path.parent)),
    ("reports/slice-paired/verdict.json", lambda path: open_slice("paired")),
    ("reports/slice-disposition/verdict.json", lambda path: run_slice(Path(), "disposition")),
    ("reports/slice-paired/story.json", lambda path: open_report(path.parent).table("one_pair")),
    ("reports/slice-paired/trials.parquet", lambda path: open_report(path.parent).frame("trials")),
    ("reports/slice-paired/trials.parquet", lambda path: open_slice("paired").frame()),
    ("reports/slice-audit/depth-disagreement.parquet", lambda path: open_slice("audit").frame()),
    ("reports/slice-labels/labels.jsonl", read_labels),
    ("reports/league/exemplar.json", read_exemplars),
    ("reports/speed/speed.json", lambda path: Speed.read(path.parent)),
    ("capture.jsonl", read_capture),
    ("state.json", lambda path: read_state(path, load_content())),
    ("value.json", read_net),
    ("weights.json", read_tuned),
]


def move_to_format_2(path):
    if path.suffix == ".parquet":
        pl.read_parquet(path.read_bytes()).write_parquet(path, metadata={"format": "2"})
        return
    text, changes = re.subn(r'(?i)(format(?:_version)?"?\s*[:=]\s*)1\b', r"\g<1>2", path.read_text("utf-8"))
    assert changes
    seal = {"ledger.jsonl": "hash"}.get(path.name) or ("check" if "trials" in path.parts else None)
    if seal:
        rows = [json.loads(line) for line in text.splitlines()]
        bodies = [{name: value for name, value in row.items() if name != seal} for row in rows]
        text = "".join(json.dumps(body | {seal: digest(body)}) + "\n" for body in bodies)
    path.write_text(text, "utf-8")


def stored():
    files = (path for top in ("corpora", "slices", "reports") for path in Path(top).rglob("*.*"))
    return {path: path.read_bytes() for path in files if path.is_file() and path.name != ".lock"}


@pytest.mark.parametrize(("name", "read"), READERS, ids=[name for name, _ in READERS])
def test_a_later_format_is_refused(name, read):
    move_to_format_2(path := Path(name))
    before = stored()
    with pytest.raises(InputError, match=rf"(?i){re.escape(path.name)}.*format (is )?2.*upgrade"):
        read(path)
    assert stored() == before


def test_a_later_releases_trials_are_passed_over():
    (path,) = Path(".cache/trials").glob("*/*")
    keys = {json.loads(path.read_bytes())["key"]}
    assert TrialStore(path.parent).load(keys).keys() == keys
    move_to_format_2(path)
    assert TrialStore(path.parent).load(keys) == {}
