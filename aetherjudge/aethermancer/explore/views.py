"""Boards, fights, plans and what-ifs as HTML. The markup is in views.html.j2."""

import json
import shlex
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from aetherjudge.aethermancer.combat.rules import PRESETS
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.explore.analysis import Options, Rescue
from aetherjudge.aethermancer.explore.fights import Duel, Fight, Setting
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.trial import in_brief
from aetherjudge.report.markup import PARTS, Html, Macros, caveat, count, folded, prose, stack, table
from aetherjudge.study.explore.drawing import ruling_view

ASSUMED = "Simulated under partly assumed rules. One fight says where to look, and proves nothing."
_MID_PLAN = (
    "In the fight, the engine was in the middle of a plan here, and was not asked. These plans come from a "
    "new search, so the one that was played may not be among them."
)

_HTML = Macros(Path(__file__).with_name("views.html.j2"))


def with_style(view: Html) -> Html:
    """Add the board's style sheet, once for a whole output.

    Args:
        view: Markup that may hold boards.
    """
    return stack(_HTML.style(), view)


def board(combat: Combat) -> Html:
    """Draw both sides' monsters and Aether.

    Args:
        combat: The position, as `state.view()` gives it.
    """
    return _HTML.board(combat)


def text_board(text: str) -> Html:
    """Show a board as the terminal does.

    Args:
        text: The board in words.
    """
    return _HTML.text_board(text)


def ending(fight: Fight) -> str:
    if fight.failure:
        return "failed"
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
    elif len(duel.fights) == 1 or any(fight.failure for fight in duel.fights):
        parted = ""
    else:
        parted = "They play the same moves." if duel.moves_known else "Not all of its moves are recorded."
    sides = [_side(fight, round, move) for fight in duel.fights]
    ruling = Html()
    if duel.pair:
        names, figures = [fight.name for fight in duel.fights], [_figures(duel.pair, side) for side in SIDES]
        ruling = ruling_view(duel.pair, names, Aethermancer.chain_steps, figures)
    return stack(prose(f"{duel.title}. {parted}"), ruling, _HTML.side_by_side(sides))


def _figures(pair: Mapping[str, Any], side: Side) -> list[str]:
    """A side's chain in the game's own terms. The chain itself negates a count of which less is better."""
    if pair[f"{side}_failure"]:
        return []
    _, *counts, score = pair[f"{side}_chain"]
    return [pair[f"{side}_outcome"], *(f"{abs(each):.0f}" for each in counts), f"{score:.0f}"]


def fight_view(fight: Fight) -> Html:
    """Its ending, and each round folded away."""
    rounds = []
    for round in dict.fromkeys(moment.round for moment in fight.moments):
        places = fight.in_round(round)
        moves = " · ".join(spoken(text) for at in places for text in fight.moments[at].played)
        drawn = board(fight.moments[places[0]].state.view())
        title = f"Round {round}: {moves or 'moves not recorded'}"
        rounds.append(folded(title, stack(drawn, _moves(fight, places))))
    if fight.final is not None:
        rounds.append(folded(f"Round {fight.final.header.round}: the end", board(fight.final.view())))
    return stack(_heading(fight), *rounds)


def what_if_view(fight: Fight, at: int, forced: Fight, after: Combat) -> Html:
    """A what-if, and the board `after` the moves that were forced."""
    is_repeat = not fight.is_recorded and forced.moves_from(0) == fight.moves_from(at)
    said = "That is what was played, so the fight repeats." if is_repeat else f"As played: {ending(fight)}."
    drawn = stack(PARTS.heading("After the forced moves"), board(after))
    return _HTML.side_by_side([stack(fight_view(forced), prose(said)), drawn])


def options_view(options: Options) -> Html:
    plans = options.plans
    terms = [name for name in plans[0].terms if any(plan.terms[name] for plan in plans)]
    header = ["Plan", "Moves", "Rollout", "Score", "At horizon", *(name.replace("_", " ") for name in terms)]
    rows = (
        [
            _HTML.rank(rank, plan.played),
            move_lines(plan.moves),
            _HTML.rollout(ending(plan.rollout), fight_view(plan.rollout)),
            *(
                f"{points:.1f}"
                for points in (plan.score, plan.leaf_score, *(plan.terms[name] for name in terms))
            ),
        ]
        for rank, plan in enumerate(plans, 1)
    )
    key = PARTS.note(
        f"Ranked by {options.ranked_by}. The terms are the beam's points for the position just after the "
        "plan, so they do not add up to its score, which looks further."
    )
    notes = dict.fromkeys([_MID_PLAN * options.mid_plan, *(plan.rollout.caveat for plan in plans)])
    return stack(*map(caveat, filter(None, notes)), table(header, rows, labels=3), key)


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


def saved_view(setting: Setting, path: Path) -> Html:
    """The command that advises on a saved position. Its paths are whole, so it runs from any folder."""
    preset = next((name for name, rules in PRESETS.items() if rules == setting.game.rules), None)
    command = ["aetherjudge", "advise", str(path)]
    command += ["--rules", preset] if preset and preset != "game" else []
    command += ["--content", str(Path(setting.content).resolve())] if setting.content else []
    switches = setting.game.rules.model_dump(mode="json", exclude_defaults=True)
    own = ", ".join(f"{name} = {json.dumps(value)}" for name, value in switches.items())
    return _HTML.saved(shlex.join(command), "" if preset else own)


def error_view(doing: str, error: BaseException) -> Html:
    """An error that is no fault of the input, such as an engine's, with its traceback folded away."""
    return _HTML.error(f"{doing} failed. {in_brief(error)}", "".join(traceback.format_exception(error)))


def move_lines(moves: Sequence[str]) -> Html:
    return _HTML.move_lines(map(spoken, moves))


def spoken(move: str) -> str:
    actor, _, rest = move.partition(":")
    return f"{actor}: {rest.replace(':', ' → ')}"


def _heading(fight: Fight) -> Html:
    note = f"It {fight.failure}" if fight.failure else fight.caveat
    return stack(PARTS.heading(f"{fight.name}: {ending(fight)}"), caveat(note) if note else Html())


def _side(fight: Fight, round: int, move: int) -> Html:
    if fight.failure:
        shown = prose("A failed trial keeps no moves.")
    elif (at := fight.find(round, move)) is not None:
        shown = stack(board(fight.moments[at].state.view()), _moves(fight, fight.in_round(round), at))
    elif fight.final is not None and round >= fight.final.header.round:
        shown = stack(board(fight.final.view()), prose("Its last position."))
    else:
        shown = prose(f"No position of round {round} is recorded.")
    return stack(_heading(fight), shown)


def _moves(fight: Fight, places: Sequence[int], now: int | None = None) -> Html:
    played = [
        (" · ".join(map(spoken, moment.played)), moment.events, at == now)
        for at in places
        if (moment := fight.moments[at]).played
    ]
    return _HTML.moves(played)
