"""Each pair's result as one letter, which the ledger keeps, and the pairs that differ between two slices."""

from collections.abc import Iterator

import polars as pl

from aetherjudge.judge.ledger.events import Closed
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.report.markup import Html, count, prose, stack, table
from aetherjudge.study.paired.record import Bench, Results

_WORDS = {"W": "win", "w": "win on final score", "=": "tie", "l": "loss on final score", "L": "loss"}
_MOST_SHOWN = 40


def letters(results: Results) -> dict[str, str]:
    return {_label(bench): _letters(results.pairs(bench)) for bench in results.record.results}


def flipped(results: Results, earlier: Closed, ledger: Ledger) -> list[dict[str, str]] | None:
    """The pairs whose result differs from the earlier slice's. None if no bench can be matched."""
    registered = ledger.registration(earlier.slice)
    hashes = {corpus.content_hash for corpus in registered.corpora.values()} if registered else set()
    matched = [
        bench
        for bench in results.record.results
        if bench.fingerprints["corpus"] in hashes
        and len(earlier.pairs.get(_label(bench), "")) == bench.pairs.finished
    ]
    return [flip for bench in matched for flip in _flips(results, bench, earlier)] if matched else None


def flips_section(flips: list[dict[str, str]] | None, earlier: Closed) -> Html:
    if flips is None:
        return prose(f"Slice {earlier.slice} played other corpora or seeds, so no pair can be matched.")
    shown = f" The first {_MOST_SHOWN} follow; verdict.json has all." if len(flips) > _MOST_SHOWN else ""
    rows = [tuple(flip.values()) for flip in flips[:_MOST_SHOWN]]
    header = ("Bench", "Pair", f"In slice {earlier.slice}", "Now")
    return stack(
        prose(f"{count(len(flips), 'pair')} flipped.{shown}"),
        table(header, rows, labels=4) if rows else Html(),
    )


def _flips(results: Results, bench: Bench, earlier: Closed) -> Iterator[dict[str, str]]:
    pairs = results.pairs(bench)
    for snapshot, repeat, was, now in zip(
        pairs["snapshot"], pairs["repeat"], earlier.pairs[_label(bench)], _letters(pairs), strict=True
    ):
        if was != now:
            pair = f"{snapshot}, seed {repeat + 1}" if bench.world == "sampled" else snapshot
            yield {"bench": _label(bench), "pair": pair, "was": _WORDS[was], "now": _WORDS[now]}


def _label(bench: Bench) -> str:
    return f"{bench.cell}, {bench.place}"


def _letters(pairs: pl.DataFrame) -> str:
    return "".join("Ll=wW"[2 + raw + strict] for raw, strict in pairs.select("raw", "strict").rows())
