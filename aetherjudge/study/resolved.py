"""One bench with every name looked up. `bench`, `judge_engine`, the explorer and slices play through it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from aetherjudge.bench.collect import BenchResult, BenchRun
from aetherjudge.bench.executor import Executor, Identity
from aetherjudge.bench.plan import SIDES, BenchPlan, Side
from aetherjudge.bench.run import run_bench
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.corpus.tables import IN_PYTHON, with_tables
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec, as_spec
from aetherjudge.core.protocol import AnyGame
from aetherjudge.core.workspace import import_from
from aetherjudge.io.errors import InputError
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.study import spending
from aetherjudge.study.champions import check_champion
from aetherjudge.study.lookup import Named, find_engine, game_of, identity_of, is_engine_file, name_of

Role = Literal["design", "independent", "sampled"]
"""`sampled` is the paper rule's second replay of the independent corpus."""


@dataclass(frozen=True)
class ResolvedPlan:
    """A bench's plan whose corpus, game and engines load on first use, so that listing benches is cheap."""

    plan: BenchPlan
    names: tuple[str, str]
    """The baseline's and the candidate's names, as the user gave them."""
    corpus_name: str
    workspace: Path
    cell: str = LONE_CELL
    role: Role = "design"
    find: Callable[[str, Path], Corpus] = field(default=find_corpus, repr=False)
    """Loads the corpus. Benches that share a corpus share one caching function."""

    def __post_init__(self) -> None:
        import_from(self.workspace, self.plan.game.name, self.plan.baseline.key, self.plan.candidate.key)

    @cached_property
    def corpus(self) -> Corpus:
        return self.find(self.corpus_name, self.workspace)

    @cached_property
    def game(self) -> AnyGame:
        return self.plan.game.load()

    def identity(self, side: Side, place: str) -> Identity:
        """Build one engine, to learn what it is. `place` opens the message if that fails."""
        return identity_of(self.plan.engine(side), self.plan.game, self.workspace, place)

    def check_design(self, place: str) -> None:
        """Refuse a corpus that is held out, or that the game cannot read."""
        if self.corpus.manifest.held_out:
            raise InputError(f"{place}: {self.corpus.id} is held out for independent replays; name another")
        for snapshot in self.corpus.snapshots:
            decode(self.game, self.corpus, snapshot)

    def suspects(self, doubts: Mapping[str, Callable[[Any], bool]]) -> list[str]:
        """The snapshots that can involve one of the game's doubted rules."""
        snapshots = self.corpus.snapshots[: self.plan.limit]
        states = ((each.id, decode(self.game, self.corpus, each)) for each in snapshots)
        return [name for name, state in states if any(involves(state) for involves in doubts.values())]

    def judged_by(self, criteria: Criteria) -> "ResolvedPlan":
        """A copy whose plan has the measure and cost settings of these `settled` criteria."""
        terms = criteria.model_dump(include={"measure", "cost_basis", "cost_unit"})
        return replace(self, plan=replace(self.plan, **terms, cost_gate=criteria.cost_limit))

    def check_held_out(self, spend: bool, option: str) -> Callable[[], None]:
        """Call `spending.check_held_out` for a bench outside any slice."""
        return spending.check_held_out(
            self.workspace, self.corpus, self.plan.game, self._engines, spend, "a bench", option
        )

    def check_seen(self) -> None:
        spending.check_seen(self.workspace, self.corpus, self.plan.game, self._engines)

    def begin(self, fresh: bool, budget_seconds: float | None) -> BenchRun:
        """The bench, for `play_together` to play with others or in stages."""
        return BenchRun(replace(self.plan, budget_seconds=budget_seconds), self.corpus, self.workspace, fresh)

    def play(self, executor: Executor | None = None, fresh: bool = False, **options: Any) -> BenchResult:
        """Run the bench. `options` go to `run_bench`."""
        return run_bench(
            self.plan, self.corpus, workspace=self.workspace, executor=executor, fresh=fresh, **options
        )

    @property
    def _engines(self) -> dict[str, EngineSpec]:
        """By the key that the ledger would record. An engine file's path is no key."""
        baseline, candidate = (
            self.plan.engine(side).key if is_engine_file(name) else name
            for side, name in zip(SIDES, self.names, strict=True)
        )
        baseline += " (baseline)" * (baseline == candidate)
        return {candidate: self.plan.candidate, baseline: self.plan.baseline}


def resolve(
    workspace: Path,
    baseline: Named | None,
    candidate: Named,
    corpus: Corpus,
    game: GameSpec | str | None = None,
    parameters: Mapping[Side, Mapping[str, Any]] | None = None,
    **settings: Any,
) -> ResolvedPlan:
    """A bench outside any slice. By default the game is the corpus's, and the baseline is its champion.

    `parameters` are laid over each engine's own, and `settings` are fields of `BenchPlan`.
    """
    game, parameters = as_spec(game or game_of(corpus)), parameters or {}
    import_from(workspace, game.name)
    game = with_tables(game, corpus, option=IN_PYTHON)
    if baseline is None:
        ledger = read_ledger(workspace)
        check_champion(workspace, ledger, "bench", game.name)
        baseline = ledger.production("bench", game.name)
        if promoted := ledger.champion("bench", game.name):
            promoted.spec.check_named()
            parameters = {**parameters, "baseline": promoted.parameters}
    named = {"baseline": baseline, "candidate": candidate}
    first, second = (find_engine(named[side], workspace, parameters.get(side)) for side in SIDES)
    plan, names = BenchPlan(first, second, game, **settings), (name_of(baseline), name_of(candidate))
    return ResolvedPlan(plan, names, corpus.id, workspace, find=lambda *_: corpus)
