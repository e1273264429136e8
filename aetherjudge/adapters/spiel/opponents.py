"""Who answers our moves. Each takes OpenSpiel's state and a number drawn from [0, 1), and gives an action."""

from collections.abc import Callable
from typing import Any

from aetherjudge.adapters.spiel.loading import import_pyspiel
from aetherjudge.io.errors import InputError

Opponent = Callable[[Any, float], int]

_EXPLORATION, _BOT_MEGABYTES, _SEEDS = 2.0, 1000, 2**31
# Solving merges positions by their text, which in these games is known to hold the whole state.
_SOLVABLE = ("tic_tac_toe", "nim", "hex", "connect_four")
_MOST_POSITIONS, _LONGEST_GAME = 200_000, 200


def careful(raw: Any, draw: float) -> int:
    """The forecast of the bot: it wins at once if it can, and else avoids handing over such a win."""
    if (win := _winning_action(raw)) is not None:
        return win
    actions: list[int] = raw.legal_actions()
    first, player = int(draw * len(actions)), raw.current_player()
    for action in actions[first:] + actions[:first]:
        child = raw.child(action)
        if child.returns()[player] >= 0 and (
            child.current_player() != 1 - player or _winning_action(child) is None
        ):
            return action
    return actions[first]


def _winning_action(raw: Any) -> int | None:
    player = raw.current_player()
    return next((each for each in raw.legal_actions() if raw.child(each).player_return(player) > 0), None)


def mcts_bot(rules: Any, simulations: int) -> Opponent:
    pyspiel = import_pyspiel()

    def answer(raw: Any, draw: float) -> int:
        # A used bot does not repeat itself, even after `restart`, so each move gets a new one.
        seed = int(draw * _SEEDS)
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed ^ 1)
        bot = pyspiel.MCTSBot(rules, evaluator, _EXPLORATION, simulations, _BOT_MEGABYTES, False, seed, False)
        return int(bot.step(raw))

    return answer


class Perfect:
    """Plays one of the best actions, by minimax over the whole game."""

    def __init__(self, rules: Any) -> None:
        self._name = str(rules)
        self._values: dict[tuple[str, int], float] = {}
        if rules.get_type().short_name not in _SOLVABLE or rules.max_game_length() > _LONGEST_GAME:
            raise self._too_hard()
        self.value(rules.new_initial_state())

    def __call__(self, raw: Any, draw: float) -> int:
        actions: list[int] = raw.legal_actions()
        best = [action for action in actions if self.value(raw.child(action)) == self.value(raw)]
        return best[int(draw * len(best))]

    def value(self, raw: Any) -> float:
        """The first player's return under perfect play."""
        if raw.is_terminal():
            return float(raw.player_return(0))
        if (key := (str(raw), raw.current_player())) not in self._values:
            if len(self._values) > _MOST_POSITIONS:
                raise self._too_hard()
            choose = min if raw.current_player() else max
            self._values[key] = choose(self.value(raw.child(action)) for action in raw.legal_actions())
        return self._values[key]

    def _too_hard(self) -> InputError:
        return InputError(
            f"game spiel:{self._name}: a perfect opponent plays only {', '.join(_SOLVABLE)}, up to "
            f"{_MOST_POSITIONS:,} positions; use a smaller board, or opponent=mcts"
        )
