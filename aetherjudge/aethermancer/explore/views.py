"""Fights, plans and what-ifs as HTML."""

from collections.abc import Sequence

from aetherjudge.aethermancer.explore.analysis import Option, Options, Rescue
from aetherjudge.aethermancer.explore.board import board, chip
from aetherjudge.aethermancer.explore.fights import Duel, Fight
from aetherjudge.report.markup import Html, count, prose, stack, table

ASSUMED = "Simulated under partly assumed rules. One fight says where to look, and proves nothing."


def ending(fight: Fight) -> str:
    if fight.final is None or fight.outcome is None:
        return fight.outcome or "ending not recorded"
    combat = fight.final.view()
    alive = [ally.hp for ally in combat.allies if ally.hp]
    left = f"{len(alive)} of {len(combat.allies)} allies with {sum(alive)} HP"
    if fight.lost:
        left = f"enemies at {fight.setting.game.facts(fight.final)['enemy_hp']} HP"
    return f"{fight.outcome} in round {combat.round}, {left}"


def duel_view(duel: Duel, round: int | None = None, move: int = 1) -> Html:
    """Both fights before one move of a round: by default, the first at which they part."""
    parting = duel.parting()
    if round is None:
        round, move = parting or (duel.rounds[0], 1)
    if parting:
        parted = f"They part at move {parting[1]} of round {parting[0]}."
    else:
        parted = "They play the same moves." if duel.moves_known else "Not all of its moves are recorded."
    sides = stack(*(_side(fight, round, move) for fight in duel.fights))
    return stack(prose(f"{duel.title}. {parted}"), Html('<div class="sides">{}</div>').format(sides))


def fight_view(fight: Fight) -> Html:
    """Its ending, and each round folded away."""
    fold = Html("<details><summary>Round {}: {}</summary>{}{}</details>")
    rounds = []
    for round in dict.fromkeys(moment.round for moment in fight.moments):
        places = fight.in_round(round)
        moves = " · ".join(_spoken(text) for at in places for text in fight.moments[at].played)
        drawn = board(fight.moments[places[0]].state.view())
        rounds.append(fold.format(round, moves or "moves not recorded", drawn, _moves(fight, places)))
    last = (
        []
        if fight.final is None
        else [fold.format(fight.final.header.round, "the end", board(fight.final.view()), "")]
    )
    return stack(_heading(fight), *rounds, *last)


def what_if_view(fight: Fight, forced: Fight) -> Html:
    after = forced.moments[1].state if len(forced.moments) > 1 else forced.final
    drawn = Html() if after is None else stack(Html("<h4>After that move</h4>"), board(after.view()))
    told = stack(fight_view(forced), prose(f"As played: {ending(fight)}."))
    return Html('<div class="sides"><div>{}</div><div>{}</div></div>').format(told, drawn)


def options_view(options: Options) -> Html:
    plans = options.plans
    terms = [name for name in plans[0].terms if any(plan.terms[name] for plan in plans)]
    header = ["Plan", "Moves", "Rollout", "Score", "At horizon", *(name.replace("_", " ") for name in terms)]
    rows = (
        [
            Html("{} {}").format(rank, chip("played", "now") if plan.played else ""),
            move_lines(plan.moves),
            _rollout(plan),
            *(
                f"{points:.1f}"
                for points in (plan.score, plan.leaf_score, *(plan.terms[name] for name in terms))
            ),
        ]
        for rank, plan in enumerate(plans, 1)
    )
    key = Html(
        "<p><small>Ranked by {}. The terms are the beam's points for the position just after the plan, so "
        "they do not add up to its score, which looks further.</small></p>"
    )
    return stack(table(header, rows, labels=3), key.format(options.ranked_by))


def rescue_words(fight: Fight, rescue: Rescue | None, tried: int) -> str:
    if rescue is None:
        return (
            f"No decision has a winner among its {count(tried, 'best plan')}. A wider search might find one."
        )
    luck = " That is hindsight: it meets this fight's own luck." if fight.setting.world == "sampled" else ""
    return (
        f"Round {fight.moments[rescue.at].round} is the last where another of the {tried} best plans wins. "
        f"Plan {rescue.rank} gives {ending(rescue.option.rollout)}.{luck}"
    )


def move_lines(moves: Sequence[str]) -> Html:
    return stack(*(Html('<div style="white-space:nowrap">{}</div>').format(_spoken(text)) for text in moves))


def _spoken(move: str) -> str:
    actor, _, rest = move.partition(":")
    return f"{actor}: {rest.replace(':', ' → ')}"


def _rollout(plan: Option) -> Html:
    fold = Html('<details style="min-width:150px"><summary>{}</summary>{}</details>')
    return fold.format(ending(plan.rollout), fight_view(plan.rollout))


def _heading(fight: Fight) -> Html:
    return Html("<h4>{}: {}</h4>").format(fight.name, ending(fight))


def _side(fight: Fight, round: int, move: int) -> Html:
    if (at := fight.find(round, move)) is not None:
        shown = stack(board(fight.moments[at].state.view()), _moves(fight, fight.in_round(round), at))
    elif fight.final is not None and round >= fight.final.header.round:
        shown = stack(board(fight.final.view()), prose("Its last position."))
    else:
        shown = prose(f"No position of round {round} is recorded.")
    return Html("<div>{}{}</div>").format(_heading(fight), shown)


def _moves(fight: Fight, places: Sequence[int], now: int | None = None) -> Html:
    item = Html('<li class="{}"><details><summary>{}</summary><small>{}</small></details></li>')
    items = [
        item.format(
            "now" if at == now else "",
            " · ".join(map(_spoken, fight.moments[at].played)),
            " ".join(fight.moments[at].events) or "Its events are not recorded.",
        )
        for at in places
        if fight.moments[at].played
    ]
    return Html("<ol>{}</ol>").format(stack(*items)) if items else Html()
