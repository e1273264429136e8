"""Every stored format has a fixture, and no fixture changes."""

import hashlib
import re
from pathlib import Path
from typing import get_args

from aetherjudge.aethermancer.replication.record import ReplicationRecord
from aetherjudge.core.catalogue import KINDS
from aetherjudge.io import written
from aetherjudge.judge.ledger.events import Event
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import read_parquet
from aetherjudge.study.slices import read_slice, slice_ids

V1 = Path(__file__).with_name("v1")
CHECKOUT = V1.parents[2]
WRITES = re.compile(r'(?<!def )\b(?:write_(?:atomically|together|parquet|text|bytes)\(|open\("[awx])')

# Each module that writes a file, with a fixture of what it writes.
WRITERS = {
    "aetherjudge.study.league.exemplar": "reports/league/exemplar.json",
    "aetherjudge.study.league.record": "../front-page/reports/league/league.json",
    "aetherjudge.bench.store": "cache/trials/*/*.jsonl",
    "aetherjudge.cli.train": "[vw]*.json",
    "aetherjudge.core.corpus.storage": "corpora/*/manifest.json",
    "aetherjudge.aethermancer.distill.chunks": "cache/distill/*.json.gz",
    "aetherjudge.aethermancer.fidelity.capture": "capture.jsonl",
    "aetherjudge.aethermancer.fidelity.slice.run": "../checked/checks.parquet",
    "aetherjudge.aethermancer.fidelity.open_drifts": "slices/drifts.json",
    "aetherjudge.judge.ledger.chain": "slices/ledger.jsonl",
    "aetherjudge.aethermancer.live.recording.folder": "corpora/*/recording.json",
    "aetherjudge.aethermancer.live.recording.journal": "corpora/*/frames.jsonl",
    "aetherjudge.aethermancer.live.recording.rebuilding": "corpora/*/observed/*.csv",
    "aetherjudge.aethermancer.live.standin.server": "corpora/*/frames.jsonl",
    "aetherjudge.study.audits.record": "reports/slice-audit/*.parquet",
    "aetherjudge.aethermancer.explore.analysis": "state.json",
    "aetherjudge.study.paired.record": "reports/*/trials.parquet",
    "aetherjudge.report.folder": "reports/*/*.parquet",
    "aetherjudge.aethermancer.speed.results": "reports/speed/speed.json",
    "aetherjudge.study.authoring": "slices/*.toml",
    "aetherjudge.aethermancer.distill.slices.stage": "reports/*/labels.jsonl",
    "aetherjudge.study.notebooks": "reports/*/*.ipynb",
    "aetherjudge.study.paired.story": "reports/*/story.json",
    "aetherjudge.study.compare.comparison": "clusters.csv",
    "aetherjudge.study.run": "reports/*/verdict.json",
    "aetherjudge.core.copies": "../listed/.written.json",
    "aetherjudge.study.staging": "../listed/.written.json",
    "aetherjudge.aethermancer.training.value": "cache/training/*.npz",
}
# These write only pages, pictures, copies or scratch files.
NO_FORMAT_OF_OURS = {
    "aetherjudge.bench.cluster.agreement",
    "aetherjudge.io.files",
    "aetherjudge.report.chart",
    "aetherjudge.report.drawing",
    "aetherjudge.aethermancer.speed.start_up",
    "aetherjudge.aethermancer.speed.verdicts",
    "aetherjudge.study.index",
    "aetherjudge.study.league.run",
    "aetherjudge.study.merging",
    "aetherjudge.aethermancer.speed.run",
    "aetherjudge.core.workspace",
    "aetherjudge.study.upgrade.workspace",
}


def test_whatever_writes_a_file_has_a_fixture():
    package = CHECKOUT / "aetherjudge"
    sources = (path for path in package.rglob("*.py") if WRITES.search(path.read_text(encoding="utf-8")))
    writers = {".".join(path.relative_to(CHECKOUT).with_suffix("").parts) for path in sources}
    assert "aetherjudge.core.corpus.storage" in writers
    assert writers - WRITERS.keys() - NO_FORMAT_OF_OURS == set(), "add a fixture, and list it here"
    assert [pattern for pattern in WRITERS.values() if not any(V1.glob(pattern))] == []


def test_a_list_of_written_files_is_read():
    folder = V1.with_name("listed")
    assert written.is_unedited(folder / "verdict.json", written.read_hashes(folder)["verdict.json"])


def test_a_frame_of_checks_is_read():
    checks = read_parquet(V1.with_name("checked") / "checks.parquet")
    assert checks.height == 12
    assert {"status", "mechanic", "suspects", "fix_changes"} <= set(checks.columns)


def test_every_kind_of_slice_and_of_ledger_entry_has_a_fixture(v1):
    replicated = V1.with_name("replicated")
    kinds = {read_slice(each, name).plan.kind for each in (v1, replicated) for name in slice_ids(each)}
    assert kinds == set(KINDS)
    assert len(ReplicationRecord.read(replicated / "reports/slice-again").draws) == 2
    merged = read_ledger(V1.with_name("v1-merged"))
    chosen = read_ledger(V1.with_name("chosen"))
    entries = read_ledger(v1).entries + merged.entries + chosen.entries
    assert {type(entry.event) for entry in entries} == set(get_args(Event))
    assert chosen.registration("1").subjects[0] == chosen.verdict("1").candidate
    assert merged.champion("bench", "toy_game:Duel").key == "toy_game:Steady"


def test_the_fixtures_are_as_they_were_released():
    sums = (line.split("  ") for line in V1.with_suffix(".sha256").read_text(encoding="utf-8").splitlines())
    today = {
        path.relative_to(V1).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in V1.rglob("*")
        if path.is_file()
    }
    assert today == {name: released for released, name in sums}
