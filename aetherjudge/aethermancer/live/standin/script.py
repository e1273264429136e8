"""Play the combats that the stand-in serves, and turn them into the frames that a hook would send."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.view import Combat, Monster, Perks
from aetherjudge.aethermancer.corpora.generator import PLAYER
from aetherjudge.aethermancer.corpora.parties import deal_run_combat
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.screen import ModScreen
from aetherjudge.aethermancer.live.standin.wording import with_more_damage
from aetherjudge.aethermancer.mod import names
from aetherjudge.aethermancer.mod.abilities import bonuses
from aetherjudge.core.protocol import Engine, World
from aetherjudge.io.files import seed_from


class Script(BaseModel, frozen=True, extra="forbid"):
    """What the stand-in game plays.

    Args:
        seed: Any text. The same seed gives the same combats and moves.
        combats: How many combats to play.
        stray: The chance that the player makes a random legal move in place of the beam's.
        perks: Whether monsters have perks, which the mod does not show.
    """

    seed: Annotated[str, Field(min_length=1, max_length=100)] = "standin"
    combats: Annotated[int, Field(ge=1, le=100_000)] = 50
    stray: Annotated[float, Field(ge=0, le=1)] = 0.25
    perks: bool = False


@dataclass(frozen=True)
class ScriptMoment:
    combat: str
    """On the exploration screen, the combat to come; after the last, that one."""
    position: Position | None
    """The truth, with monsters named as the reader of `state` names them. None outside combat."""
    moves: tuple[str, ...]
    """The move that led here, in the names that the state shows."""
    state: dict[str, Any]
    enemy_actions: dict[str, Any] | None

    @property
    def final(self) -> bool:
        return self.position is not None and bool(self.position.header.outcome)

    @property
    def decided(self) -> bool:
        """The state shows one side dead, which a combat that has run out of rounds does not."""
        sides = (self.state["Allies"], self.state["Enemies"]) if self.position else ()
        return any(all(monster["IsDead"] for monster in side) for side in sides)


def moments(game: Aethermancer, script: Script) -> Iterator[ScriptMoment]:
    """For each combat the exploration screen, the opening and each move's result; then exploration again."""
    beam, screen = PLAYER.build(game), ModScreen(game, script.perks)
    for number in range(script.combats):
        name = f"{script.seed}-{number + 1:03}"
        # Marked, so that a synthetic corpus of the same seed holds other combats.
        seed = f"stand-in {name}"
        rested = deal_run_combat(game.content, seed, number)
        rested = _renamed(rested if script.perks else _without_perks(rested, game.content))
        outside = ScriptMoment(name, None, (), screen.exploration(rested), None)
        yield outside
        world = game.world("sampled", seed_from(seed))
        opening = world.begin(rested, game.rules, game.content)
        yield ScriptMoment(name, opening, (), *screen.combat(opening))
        for move, position in _play(game, world, beam, opening, script.stray, f"{seed} player"):
            yield ScriptMoment(name, position, (names.shown_move(move),), *screen.combat(position))
    yield outside


def stream_frames(game: Aethermancer, script: Script) -> Iterator[Frame]:
    """What a hook inside the game would send: a frame as each round starts, and one as the combat ends."""
    return (frame for _, frame in hooked(moments(game, script)) if frame)


def hooked(played: Iterable[ScriptMoment]) -> Iterator[tuple[ScriptMoment, Frame | None]]:
    """Each moment, with the frame that a hook would send at it, if any."""
    levels: dict[str, int] = {}
    moves: tuple[str, ...] = ()
    sent_round = 0
    for moment in played:
        frame = None
        moves += moment.moves
        if moment.position is None:
            levels, sent_round = _levels(moment), 0
        elif moment.final or moment.position.header.round != sent_round:
            frame = Frame(
                provenance="stand-in",
                state=moment.state,
                enemy_actions=moment.enemy_actions,
                levels=levels,
                combat=moment.combat,
                acted=tuple(
                    ally.name for ally in moment.position.view().allies if ally.hp and not ally.turns_left
                ),
                moves=moves,
            )
            moves, sent_round = (), moment.position.header.round
        yield moment, frame


def _levels(outside: ScriptMoment) -> dict[str, int]:
    return {member["Name"]: member["Level"] for member in outside.state["Party"]}


def _play(
    game: Aethermancer,
    world: World[Position, Move],
    beam: Engine[Position, Move],
    position: Position,
    stray: float,
    seed: str,
) -> Iterator[tuple[str, Position]]:
    draw = random.Random(seed).random
    plan: list[Move] = []
    while game.outcome(position) is None:
        legal = game.legal_moves(position)
        if draw() < stray:
            plan = [legal[int(draw() * len(legal))]]
        elif not plan or plan[0] not in legal:
            plan = list(beam.decide(position).plan)
        before, move = position, plan.pop(0)
        position = world.apply(before, move)
        if game.decision_ended(before, position):
            plan = []
        yield game.encode_move(before, move), position


def _without_perks(combat: Combat, content: Content) -> Combat:
    """The enemies' damage perk moves into their skills, as far as their tooltips can show it."""
    team = [trait for enemy in combat.enemies for trait in enemy.traits]

    def plain(monster: Monster, more: int) -> Monster:
        skills = monster.skills
        # Beside a trait's varying bonus, a reader cannot tell what else a tooltip's figure includes.
        if more and "dmg" not in bonuses({}, monster.traits, team, content).varying:
            skills = tuple(
                skill.model_copy(
                    update={"effects": with_more_damage(content.actions[skill.name].effects, more)}
                )
                for skill in skills
            )
        return monster.model_copy(update={"perks": Perks(), "skills": skills})

    allies = tuple(plain(ally, 0) for ally in combat.allies)
    enemies = tuple(plain(enemy, enemy.perks.damage) for enemy in combat.enemies)
    return combat.model_copy(update={"allies": allies, "enemies": enemies})


def _renamed(combat: Combat) -> Combat:
    """The mod's numbers follow no order, so duplicates are numbered from the last."""
    species = [enemy.form.removesuffix(names.SHIFTED_MARK) for enemy in combat.enemies]
    shown = names.numbered(species[::-1])[::-1]
    unique = names.apart(shown, [ally.name for ally in combat.allies])
    enemies = (
        enemy.model_copy(update={"name": name}) for enemy, name in zip(combat.enemies, unique, strict=True)
    )
    return combat.model_copy(update={"enemies": tuple(enemies)})
