"""The shipped engines. Entries name their factories as text, so that listing them imports no kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["production", "baseline", "candidate", "archive", "rejected"]


@dataclass(frozen=True)
class EngineEntry:
    factory: str
    kind: Kind
    summary: str
    version: str = "1"
    """Raised whenever the engine's play changes."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What sets this key apart from its factory's defaults."""
    in_league: bool = True


MOVED: dict[str, str] = {}
"""Where a shipped factory's code lives, if that is no longer the name under which ENGINES lists it.

That name is the engine's identity in fingerprints and ledgers, so it never changes.
"""

ENGINES = {
    "heuristic-baseline": EngineEntry(
        "aetherjudge.engines.heuristic:HeuristicBaseline", "baseline", "Rules of thumb, with no lookahead"
    ),
    "beam": EngineEntry("aetherjudge.engines.beam.engine:Beam", "production", "Three-round beam search"),
    "beam-rerank-v1": EngineEntry(
        "aetherjudge.engines.rerank:Rerank", "candidate", "The beam's best plans, each played to the end"
    ),
    "beam-rerank-skip-v1": EngineEntry(
        "aetherjudge.engines.rerank:Rerank",
        "candidate",
        "The reranker, skipped whenever the beam is sure",
        parameters={"top_k": 2, "early_exit": "dominance", "margin": 6},
    ),
    "beam-rerank-lean-v1": EngineEntry(
        "aetherjudge.engines.lean_rerank:LeanRerank", "candidate", "The reranker's choices, for less work"
    ),
    "beam-rerank-sampled-v1": EngineEntry(
        "aetherjudge.engines.sampled_rerank:SampledRerank",
        "candidate",
        "The beam's best plans, each tried against sampled futures",
    ),
    "beam-antiwaste-v1": EngineEntry(
        "aetherjudge.engines.antiwaste:AntiWaste", "candidate", "The beam, less wasteful Flasks and Whips"
    ),
    "beam-debt-v1": EngineEntry(
        "aetherjudge.engines.debt:DebtPenalty", "candidate", "The beam, with a penalty on damage debt"
    ),
    "beam-tuned-v1": EngineEntry(
        "aetherjudge.engines.tuned:TunedBeam", "candidate", "The beam, with weights found by a search"
    ),
    "beam-value-v1": EngineEntry(
        "aetherjudge.engines.value.engine:ValueBeam",
        "candidate",
        "The beam, with a learned value at its leaves",
    ),
    "beam-value-averaged-v1": EngineEntry(
        "aetherjudge.engines.value.averaged:AveragedValueBeam",
        "candidate",
        "The value beam, its best plans averaged over sampled futures",
    ),
    "mcts-value-v1": EngineEntry(
        "aetherjudge.engines.value.engine:ValueMcts", "candidate", "Gumbel AlphaZero, with the learned value"
    ),
    "mcts-archive": EngineEntry(
        "aetherjudge.engines.mcts.engine:Mcts",
        "archive",
        "Gumbel AlphaZero, with the beam's score as its value",
    ),
    "beam-dither": EngineEntry(
        "aetherjudge.engines.chance:Dither", "baseline", "One of the beam's best plans, at random"
    ),
    "beam-generic": EngineEntry(
        "aetherjudge.engines.generic_beam:GenericBeam",
        "baseline",
        "A plain beam for any game, in Python",
        in_league=False,
    ),
    "random": EngineEntry("aetherjudge.engines.chance:RandomPlayer", "baseline", "Any legal move, at random"),
}
