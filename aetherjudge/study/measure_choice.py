"""The measure of a new slice in the default game: defeats, unless the baseline has hardly any to save."""

from aetherjudge.core.corpus.model import Corpus, evenly
from aetherjudge.core.corpus.tables import with_tables
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError
from aetherjudge.study.admission.sentences import EXTREME_SHARE

DEFEATS, CORRUPTION = "defeats_saved", "corruption"
_TRIALS = 60


def choose_measure(baseline: EngineSpec, spec: GameSpec, design: Corpus | None) -> str:
    """Play a sample of the design corpus. Only a bench's workers run a user's engine, so `beam` stands in."""
    if design is None:
        return DEFEATS
    game = with_tables(spec, design).load()
    player = EngineSpec("beam") if baseline.is_outside else baseline
    sample, defeats = evenly(design.snapshots, _TRIALS), 0
    for seed, snapshot in enumerate(sample):
        try:
            state = game.decode(snapshot.state)
        except InputError as error:
            raise InputError(f"corpus {design.id}, snapshot {snapshot.id}: {error}") from error
        defeats += play_out(game, game.world("sampled", seed), player.build(game), state).outcome != "victory"
        if defeats >= EXTREME_SHARE * len(sample):
            return DEFEATS
    return CORRUPTION
