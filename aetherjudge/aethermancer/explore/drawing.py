"""How Aethermancer's objects draw themselves in a notebook. Importing this registers them."""

from typing import Any

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.explore import views
from aetherjudge.aethermancer.explore.analysis import Options, Rescue
from aetherjudge.aethermancer.explore.board import board
from aetherjudge.aethermancer.explore.fights import Duel, Fight, Moment, Setting
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import Advice, Plan
from aetherjudge.aethermancer.mod.reader import SavedState
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import Playout
from aetherjudge.report.markup import NOT_APPLICABLE, Html, caveat, stack, table
from aetherjudge.study.explore.drawing import draw


@draw.register
def _combat(combat: Combat) -> Html:
    return stack(Html("<h4>Round {}</h4>").format(combat.round), board(combat))


@draw.register
def _position(position: Position) -> Html:
    return _combat(position.view())


@draw.register
def _saved(saved: SavedState) -> Html:
    return stack(_combat(saved.combat), *(caveat(f"Not modelled: {line}") for line in saved.unmodelled))


@draw.register(Playout)
def _playout(playout: Playout[Any, Any]) -> Html | None:
    if not isinstance(playout.final, Position):
        return None
    # A playout does not keep its world, so its moves are named and their events are left out.
    game = Aethermancer()
    moments = tuple(
        Moment(state, (game.encode_move(state, move),), number)
        for number, turn in enumerate(playout.turns)
        for state, move in turn.played
    )
    return views.fight_view(Fight("Playout", Setting(game, EngineSpec("beam")), moments, playout.final))


@draw.register
def _advice(advice: Advice) -> Html:
    notes = [f"Not modelled: {line}" for line in advice.unmodelled]
    notes += [f"Assumed: {line}" for line in advice.assumed]
    heading = Html("<pre>{}</pre><h4>Plans of {}, best first</h4>").format(advice.board, advice.engine)
    return stack(heading, _advised(*advice.plans), *map(caveat, notes))


@draw.register(Plan)
def _advised(*plans: Plan) -> Html:
    rows = (
        (
            views.move_lines(plan.moves),
            plan.outcome or "goes on",
            NOT_APPLICABLE if plan.score is None else f"{plan.score:.1f}",
            plan.after["ally_hp"],
            plan.after["enemy_hp"],
        )
        for plan in plans
    )
    return table(("Moves", "Forecast", "Score", "Ally HP", "Enemy HP"), rows, labels=2)


@draw.register
def _rescue(rescue: Rescue) -> Html:
    return views.fight_view(rescue.option.rollout)


draw.register(Fight, views.fight_view)
draw.register(Duel, views.duel_view)
draw.register(Options, views.options_view)
