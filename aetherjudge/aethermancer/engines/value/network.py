"""Running the network. Integers only, so that a decision is the same on every machine."""

from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.state import VICTORY, State
from aetherjudge.aethermancer.engines.scoring.weights import POINT
from aetherjudge.aethermancer.engines.value.features import read_features, survey
from aetherjudge.aethermancer.engines.value.layout import COUNT, HIDDEN, ONE, WEIGHT_ONE, Net
from aetherjudge.jit.kernels import entry, kernel

POINTS = 400
"""What a value of 1.0 is worth as a score, so that the two are of like size."""
_DECIDED = 100_000 * POINT


@kernel
def value(s: State, sim: Sim, net: Net) -> int:
    """Of a combat under way. Its tanh is the expected margin: 1 for a clean victory, -1 for a rout."""
    read_features(s, sim, net)
    hidden = net.hidden
    for unit in range(HIDDEN):
        hidden[unit] = net.first_bias[unit]
    for index in range(COUNT):
        feature, weights = net.features[index], net.first[index]
        if feature:
            for unit in range(HIDDEN):
                hidden[unit] += feature * weights[unit]
    total = 0 + net.second_bias
    for unit in range(HIDDEN):
        total += max(0, hidden[unit]) // WEIGHT_ONE * net.second[unit]
    return total // WEIGHT_ONE


@kernel
def learned_score(s: State, sim: Sim, net: Net, score: int) -> int:
    """In place of the hand-written `score`, which still ranks the ends of a combat among themselves."""
    if s.outcome:
        return score + (_DECIDED if s.outcome == VICTORY else -_DECIDED)
    return value(s, sim, net) * (POINTS * POINT) // ONE + score * net.score_share // 100


@entry
def value_of(states: list[State], sims: list[Sim], nets: list[Net]) -> int:
    """It leaves the features in the net."""
    survey(states[0], sims[0], nets[0])
    return value(states[0], sims[0], nets[0])
