"""How Aethermancer's objects draw themselves in a notebook. Importing this registers them."""

from typing import Any

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.explore import views
from aetherjudge.aethermancer.explore.analysis import Options, Rescue
from aetherjudge.aethermancer.explore.fights import Duel, Fight, Moment, Setting
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import Advice, Plan
from aetherjudge.aethermancer.live.forecast import CAVEAT
from aetherjudge.aethermancer.mod.reader import SavedState
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import Playout
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, caveat, stack, table
from aetherjudge.study.explore.drawing import draw

_PLAN_COLUMNS = "Moves", "Forecast", "Cost", "Against the next", "Score", "Ally HP", "Enemy HP"


@draw.register
def _combat(combat: Combat) -> Html:
    return views.with_style(stack(PARTS.heading(f"Round {combat.round}"), views.board(combat)))


@draw.register
def _position(position: Position) -> Html:
    return _combat(position.view())


@draw.register
def _fight(fight: Fight) -> Html:
    return views.with_style(views.fight_view(fight))


@draw.register
def _duel(duel: Duel) -> Html:
    return views.with_style(views.duel_view(duel))


@draw.register
def _options(options: Options) -> Html:
    return views.with_style(views.options_view(options))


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
    return _fight(Fight("Playout", Setting(game, EngineSpec("beam")), moments, playout.final))


@draw.register
def _advice(advice: Advice) -> Html:
    notes = [CAVEAT]
    notes += [f"Not modelled: {line}" for line in advice.unmodelled]
    notes += [f"Assumed: {line}" for line in advice.assumed]
    heading = PARTS.heading(f"Plans of {advice.engine}, best first")
    rows = ((number, *_plan_row(plan)) for number, plan in enumerate(advice.plans, 1))
    plans = table(("Plan", *_PLAN_COLUMNS), rows, labels=5)
    return stack(views.text_board(advice.board), heading, plans, *map(caveat, notes))


@draw.register
def _plan(plan: Plan) -> Html:
    return stack(table(_PLAN_COLUMNS, [_plan_row(plan)], labels=4), caveat(CAVEAT))


def _plan_row(plan: Plan) -> tuple[object, ...]:
    return (
        views.move_lines(plan.moves),
        plan.outcome or "goes on",
        str(plan.cost),
        plan.why_it_leads or "",
        NOT_APPLICABLE if plan.score is None else f"{plan.score:.1f}",
        plan.after["ally_hp"],
        plan.after["enemy_hp"],
    )


@draw.register
def _rescue(rescue: Rescue) -> Html:
    return _fight(rescue.option.rollout)
