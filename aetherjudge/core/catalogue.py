"""The shipped games, engines, audits and kinds of slice. Named as text, so listing imports none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

DEFAULT_GAME = "aethermancer"
"""What a corpus, a slice or a command means when it names no game."""
DEFAULT_ADVISOR = "beam-thrifty-v1"
"""It advises wherever a ledger has promoted no other, as slice thrifty-advisor earned it that place."""

GAMES = {
    "aethermancer": "aetherjudge.aethermancer.profile:PROFILE",
    # A key that ends in a colon is a family: what follows the colon is the factory's first argument.
    "spiel:": "aetherjudge.adapters.spiel.game:PROFILE",
    "gym:": "aetherjudge.adapters.gym:PROFILE",
}

KINDS = {
    "paired": "aetherjudge.study.paired.run:KIND",
    "results": "aetherjudge.study.results:KIND",
    "disposition": "aetherjudge.study.disposition:KIND",
    "ceiling": "aetherjudge.study.ceiling.run:KIND",
    "audit": "aetherjudge.study.audit_slice:KIND",
    "transfer": "aetherjudge.study.transfer:KIND",
    "calibration": "aetherjudge.study.calibration.run:KIND",
    "fidelity": "aetherjudge.aethermancer.fidelity.slice.run:KIND",
    "recording": "aetherjudge.aethermancer.live.recording_slice.run:KIND",
    "export": "aetherjudge.aethermancer.distill.slices.export:KIND",
    "labels": "aetherjudge.aethermancer.distill.slices.labels:KIND",
    "students": "aetherjudge.aethermancer.distill.slices.students:KIND",
    "curve": "aetherjudge.aethermancer.distill.slices.curve:KIND",
    "replication": "aetherjudge.aethermancer.replication.run:KIND",
}

REPORTS = {"speed.json": "aetherjudge.aethermancer.speed.figures"}
"""Reports that belong to no slice: maps the record's file name to the module that draws its figures."""

AUDITS = {
    "regret": "aetherjudge.aethermancer.audits.regret:AUDIT",
    "oracle": "aetherjudge.aethermancer.audits.oracle:AUDIT",
    "mechanics": "aetherjudge.aethermancer.audits.mechanics:AUDIT",
    "features": "aetherjudge.aethermancer.audits.features:AUDIT",
    "tail": "aetherjudge.aethermancer.audits.tail:AUDIT",
    "stability": "aetherjudge.aethermancer.audits.stability:AUDIT",
    "simulator-forecast": "aetherjudge.aethermancer.audits.simulator_forecast:AUDIT",
    "forecast-drift": "aetherjudge.aethermancer.audits.forecast_drift:AUDIT",
    "depth-disagreement": "aetherjudge.aethermancer.audits.depth_disagreement:AUDIT",
    "drift-attribution": "aetherjudge.aethermancer.audits.perfect_forecast:ATTRIBUTION",
    "foresight": "aetherjudge.aethermancer.audits.perfect_forecast:FORESIGHT",
    "headroom": "aetherjudge.aethermancer.audits.headroom:AUDIT",
    "damage-debt": "aetherjudge.aethermancer.audits.damage_debt:AUDIT",
    "outcome-telemetry": "aetherjudge.aethermancer.audits.outcome_telemetry:AUDIT",
}

PLAYING_CODE = (
    "adapters", "aethermancer.combat", "aethermancer.engines", "aethermancer.game", "aethermancer.move_text",
    "aethermancer.profile", "bench.attributes", "bench.clock", "bench.episode", "bench.inputs", "bench.match",
    "bench.mutation", "bench.sharing", "bench.trial", "bench.worker", "core.catalogue", "core.engines",
    "core.episodes", "core.games", "core.measures", "core.playout", "core.protocol", "core.two_player", "jit",
    "search",
)  # fmt: skip
"""Our modules that can affect a trial. After an edit to one of them, no stored trial is reused."""

EngineStatus = Literal["production", "baseline", "candidate", "archive", "rejected"]
"""The ledger and the manual call it an engine's kind."""


@dataclass(frozen=True)
class EngineEntry:
    factory: str
    status: EngineStatus
    """Its initial status, which a verdict can change."""
    summary: str
    version: str = "1"
    """Increase it whenever the engine's play changes."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The arguments that this key passes to its factory."""
    game: str | None = DEFAULT_GAME
    """The game that it plays with those parameters; None for any."""
    in_league: bool = True
    """If not, it sits out the default game's league."""


_OWN, _ANY = "aetherjudge.aethermancer.engines", "aetherjudge.search"

ENGINES = {
    "heuristic-baseline": EngineEntry(
        f"{_OWN}.heuristic:HeuristicBaseline", "baseline", "Rules of thumb, with no lookahead"
    ),
    "beam": EngineEntry(f"{_OWN}.beam:Beam", "production", "Three-round beam search"),
    "beam-rerank-v1": EngineEntry(
        f"{_ANY}.rerank:Rerank", "candidate", "The beam's best plans, each played to the end"
    ),
    "beam-rerank-skip-v1": EngineEntry(
        f"{_ANY}.rerank:Rerank",
        "candidate",
        "The reranker, skipped whenever the beam is sure",
        parameters={"top_k": 2, "early_exit": "dominance", "margin": 6},
    ),
    "beam-rerank-lean-v1": EngineEntry(
        f"{_ANY}.lean_rerank:LeanRerank", "candidate", "The reranker's choices, for less work"
    ),
    "beam-rerank-sampled-v1": EngineEntry(
        f"{_ANY}.sampled_rerank:SampledRerank",
        "candidate",
        "The beam's best plans, each tried against sampled futures",
    ),
    "beam-antiwaste-v1": EngineEntry(
        f"{_OWN}.variants:AntiWaste", "candidate", "The beam, less wasteful Flasks and Whips"
    ),
    "beam-debt-v1": EngineEntry(
        f"{_OWN}.variants:DebtPenalty", "candidate", "The beam, with a penalty on damage debt"
    ),
    "beam-tuned-v1": EngineEntry(
        f"{_OWN}.variants:TunedBeam", "candidate", "The beam, with weights found by a search"
    ),
    "beam-value-v1": EngineEntry(
        f"{_OWN}.learned:ValueBeam", "candidate", "The beam, with a learned value at its leaves"
    ),
    "beam-value-averaged-v1": EngineEntry(
        f"{_OWN}.learned:AveragedValueBeam",
        "candidate",
        "The value beam, its best plans averaged over sampled futures",
    ),
    "beam-thrifty-v1": EngineEntry(
        f"{_OWN}.thrifty:ThriftyBeam",
        "candidate",
        "The value beam, sparing Corruption and charges in a fight that it will win",
        in_league=False,
    ),
    "mcts-value-v1": EngineEntry(
        f"{_OWN}.learned:ValueMcts", "candidate", "Gumbel AlphaZero, with the learned value"
    ),
    "mcts-archive": EngineEntry(
        f"{_ANY}.mcts.engine:Mcts",
        "archive",
        "Gumbel AlphaZero, with the beam's score as its value",
        game=None,
    ),
    "beam-dither": EngineEntry(
        f"{_ANY}.chance:Dither", "baseline", "One of the beam's best plans, at random"
    ),
    "beam-generic": EngineEntry(
        f"{_ANY}.beam:GenericBeam",
        "baseline",
        "A plain beam for any game, in Python",
        game=None,
        in_league=False,
    ),
    "random": EngineEntry(f"{_ANY}.chance:RandomPlayer", "baseline", "Any legal move, at random", game=None),
}

PROGRAM_PACKAGE = "aetherjudge.adapters.programs"

PROGRAMS = {
    "program": EngineEntry(
        f"{PROGRAM_PACKAGE}.json_lines:JsonLines", "candidate", "A program that speaks JSON lines", game=None
    ),
    "uci": EngineEntry(f"{PROGRAM_PACKAGE}.uci:Uci", "candidate", "A UCI program", game="spiel:chess"),
}
"""Engines only once a user gives them a `command`. So they count as the user's own, and join no league."""

IDENTITIES = {
    f"{_OWN}.heuristic:HeuristicBaseline": "aetherjudge.engines.heuristic:HeuristicBaseline",
    f"{_OWN}.beam:Beam": "aetherjudge.engines.beam.engine:Beam",
    f"{_OWN}.variants:AntiWaste": "aetherjudge.engines.antiwaste:AntiWaste",
    f"{_OWN}.variants:DebtPenalty": "aetherjudge.engines.debt:DebtPenalty",
    f"{_OWN}.variants:TunedBeam": "aetherjudge.engines.tuned:TunedBeam",
    f"{_OWN}.learned:ValueBeam": "aetherjudge.engines.value.engine:ValueBeam",
    f"{_OWN}.learned:ValueMcts": "aetherjudge.engines.value.engine:ValueMcts",
    f"{_OWN}.learned:AveragedValueBeam": "aetherjudge.engines.value.averaged:AveragedValueBeam",
    f"{_ANY}.rerank:Rerank": "aetherjudge.engines.rerank:Rerank",
    f"{_ANY}.lean_rerank:LeanRerank": "aetherjudge.engines.lean_rerank:LeanRerank",
    f"{_ANY}.sampled_rerank:SampledRerank": "aetherjudge.engines.sampled_rerank:SampledRerank",
    f"{_ANY}.mcts.engine:Mcts": "aetherjudge.engines.mcts.engine:Mcts",
    f"{_ANY}.beam:GenericBeam": "aetherjudge.engines.generic_beam:GenericBeam",
    f"{_ANY}.chance:Dither": "aetherjudge.engines.chance:Dither",
    f"{_ANY}.chance:RandomPlayer": "aetherjudge.engines.chance:RandomPlayer",
}
"""Maps a factory's import path to its permanent name in fingerprints and ledgers, so that code can move."""
