"""The Aethermancer simulator behind the `Game` protocol."""

import functools
import json
import math
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aetherjudge.aethermancer.combat import state as layout
from aetherjudge.aethermancer.combat.content import Content, fingerprints, load_content
from aetherjudge.aethermancer.combat.narration import describe, narrate
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.rows import species_name
from aetherjudge.aethermancer.combat.rules import Ruleset, load_rules
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import CAPTURE, Combat
from aetherjudge.aethermancer.move_text import move_text, parse_move
from aetherjudge.core.measures import Measures
from aetherjudge.core.protocol import Outcome, WorldName
from aetherjudge.io.errors import InputError, invalid, unknown
from aetherjudge.io.files import digest

_OUTCOMES: tuple[Outcome | None, ...] = (None, "victory", "timeout", "defeat")
_OUTCOME_RANK = {"victory": 2, "timeout": 1, None: 1, "defeat": 0}
_CHARGE_WORTH, _CAPTURE_WORTH = 5, 10
_RECENT = 32


def _to_text(state: Position, linked: int) -> str:
    """`linked` only keys the cache: equal positions may have been linked with different minions."""
    return state.view().model_dump_json(exclude_defaults=True)


def _from_pickle(data: bytes, simulator: Simulator, rules: Ruleset, content: Content) -> Position:
    return simulator.resume(Combat.model_validate(pickle.loads(data)), rules, content)


def _corruption_gained(first: Position, last: Position) -> int:
    """The fallen count too, or losing a monster would look like a cure."""
    before, after = (each.record["units"]["corruption"][: layout.AETHERMANCER_SLOT] for each in (first, last))
    return int(after.sum() - before.sum())


def _deaths(first: Position, last: Position) -> int:
    return int(first.header.alive & ~last.header.alive & layout.PARTY).bit_count()


class Aethermancer:
    """The Aethermancer simulator, as a `Game`. Its states are `Position`s, and its moves `Move`s.

    The attributes `rules` and `content` hold the loaded switches and tables. One thread may use it at a time.

    Args:
        rules: A preset (`game` or `paper`), the path of a rules file, or the switches themselves.
        content: A folder of CSV tables to lay over the shipped ones.
    """

    chain_steps: tuple[str, ...] = (
        "outcome", "allies_alive", "enemies_alive", "enemy_hp", "rounds", "final_score",
    )  # fmt: skip
    # Its score is only a heuristic, so that does not guard.
    measures = Measures(
        lower={"corruption": _corruption_gained, "deaths": _deaths},
        default="defeats_saved",
        guards=("defeats_saved", "deaths"),
    )
    mcts_driver = "aetherjudge.aethermancer.engines.mcts:ScoreDriver"

    def __init__(
        self, rules: str | Path | Ruleset | dict[str, object] = "game", content: str | Path | None = None
    ) -> None:
        self.rules = load_rules(rules)
        self.content = load_content(content)
        self.steps = 0
        self._forecast = Simulator()
        # A bench meets the same few states in trial after trial, and each takes a millisecond to convert.
        self._to_text = functools.lru_cache(_RECENT)(_to_text)
        self._from_pickle = functools.lru_cache(_RECENT)(_from_pickle)

    def position(self, combat: Combat) -> Position:
        return self._forecast.resume(combat, self.rules, self.content)

    def legal_moves(self, state: Position) -> list[Move]:
        """The moves that the player may make; none once the combat has ended.

        Args:
            state: Any position.
        """
        return self._forecast.legal_moves(state)

    def apply(self, state: Position, move: Move) -> Position:
        """The position after a move, in the exact world. After the last ally's turn the enemies reply.

        Args:
            state: The position before the move. It is not changed.
            move: One of its legal moves.
        """
        self.steps += 1
        return self._forecast.apply(state, move)

    def decision_ended(self, before: Position, after: Position) -> bool:
        """Whether the enemies have had a turn, or the round or combat has ended, between two positions.

        Args:
            before: The position at which the decision began.
            after: A position reached from it.
        """
        was, now = before.header, after.header
        return bool(now.outcome or was.round != now.round or (was.opened ^ now.opened) & layout.ENEMY_SIDE)

    def outcome(self, state: Position) -> Outcome | None:
        """`victory`, `defeat` or `timeout`; None while the combat goes on.

        Args:
            state: Any position.
        """
        return _OUTCOMES[state.header.outcome]

    def key(self, state: Position) -> Position:
        """A hashable value that is equal for equal positions: the position itself.

        Args:
            state: Any position.
        """
        return state

    def evaluate(self, state: Position) -> int:
        """Our HP less theirs, less Corruption, with a little for each charge kept and enemy captured.

        Args:
            state: Any position.
        """
        facts = self.facts(state)
        kept = _CHARGE_WORTH * facts["artifact_charges"] + _CAPTURE_WORTH * facts["captures"]
        return facts["ally_hp"] - facts["enemy_hp"] - facts["ally_corruption"] + kept

    def chain(self, state: Position) -> tuple[int, ...]:
        """The values by which two endings are compared, in the order of `chain_steps`. Higher is better.

        Args:
            state: Usually the last position of a combat.
        """
        header, outcome = state.header, self.outcome(state)
        return (
            _OUTCOME_RANK[outcome],
            (header.alive & layout.PARTY).bit_count(),
            -(header.alive & layout.ENEMY_SIDE).bit_count(),
            -self.facts(state)["enemy_hp"],
            -header.round if outcome == "victory" else header.round,
            self.evaluate(state),
        )

    def best_chain(self, state: Position) -> tuple[float, ...]:
        """A victory in this very round with no further loss: the fallen never return."""
        header = state.header
        return (
            _OUTCOME_RANK["victory"],
            (header.alive & layout.PARTY).bit_count(),
            0,
            0,
            -header.round,
            math.inf,
        )

    def facts(self, state: Position) -> dict[str, int]:
        """The round, and the totals of HP, Shield, Corruption, artifact charges and captures.

        Args:
            state: Any position, finished or not.
        """
        record, header = state.record, state.header
        units = record["units"]

        def total(field: str, side: int) -> int:
            living = header.alive & side
            return sum(value for slot, value in enumerate(units[field].tolist()) if living >> slot & 1)

        return {
            "round": header.round,
            "ally_hp": total("hp", layout.PLAYER_SIDE),
            "ally_shield": total("shield", layout.PLAYER_SIDE),
            "ally_corruption": total("corruption", layout.PLAYER_SIDE),
            "enemy_hp": total("hp", layout.ENEMY_SIDE),
            "artifact_charges": sum(record["charges"].tolist()),
            "captures": sum(units["captured"].tolist()),
        }

    def encode(self, state: Position) -> dict[str, Any]:
        """A position as JSON data, as a corpus stores it.

        Args:
            state: Any position.
        """
        data: dict[str, Any] = json.loads(self._to_text(state, id(state.linked)))
        return data

    def decode(self, data: Mapping[str, Any]) -> Position:
        """The position that `encode` gave, under this game's rules and content.

        Args:
            data: A combat as JSON data.
        """
        try:
            return self._from_pickle(pickle.dumps(data), self._forecast, self.rules, self.content)
        except ValidationError as error:
            raise invalid("state", error) from error

    def encode_move(self, state: Position, move: Move) -> str:
        """A move as `ACTOR:ACTION[:TARGET]`.

        Args:
            state: The position that the move is made in.
            move: One of its legal moves.
        """
        return move_text(state, move)

    def decode_move(self, state: Position, text: str) -> Move:
        """The legal move that a text names. Any other text raises `InputError`.

        Args:
            state: The position that the move is made in.
            text: `ACTOR:ACTION[:TARGET]`.
        """
        return parse_move(state, text, self.legal_moves(state))

    def usable_actions(self, state: Position) -> set[tuple[str, str]]:
        """The actor and the action of each legal move, by name."""
        moves = (self.encode_move(state, move).split(":") for move in self.legal_moves(state))
        return {(actor, action) for actor, action, *_ in moves}

    def world(self, name: WorldName, seed: int) -> Simulator:
        """The simulator in which chosen moves are really played.

        Args:
            name: In `exact`, enemies and chance follow the engines' forecast. In `sampled`, enemies follow
                their scripts and chance is drawn.
            seed: Decides the luck of the sampled world.
        """
        if name not in ("exact", "sampled"):
            raise InputError(unknown("world", name, ("exact", "sampled")))
        return Simulator("sampled", "scripted", seed) if name == "sampled" else self._forecast

    def species(self, state: Position) -> set[str]:
        """Those on either side."""
        combat, table = state.view(), self.content.monsters
        forms = (monster.form for monster in combat.allies + combat.enemies)
        return {species_name(table[form]) if form in table else form for form in forms}

    def fingerprints(self) -> dict[str, str]:
        """The digests of the rules and of the content."""
        return fingerprints(self.rules, self.content)

    def guard_shared(self, state: Position) -> tuple[str, object]:
        """What all states of a combat have in common, in every trial, with its name."""
        return "linked", state.linked

    def guard_marks(self, state: Position) -> dict[str, object]:
        """The raw memory that an engine must leave as it is. Comparing it is quicker than encoding."""
        self._forecast.load(state)
        sims = self._forecast.sims
        offset = sims.dtype.fields["setup"][1]
        setup = sims.view("u1")[offset : offset + len(state.linked.setup)].tobytes()
        settings = [sims[name].item() for name in ("seed", "mode", "policy", "taping")]
        return {
            "the state that it was given": bytearray(state.data),
            "the game's simulator": (settings, setup),
        }

    def combat_identity(self, state: Position) -> str:
        """The same in every round of one combat, whatever its monsters' names and order."""
        combat = state.view()
        return digest(
            [
                sorted((each.form, each.level, sorted(each.traits)) for each in combat.enemies),
                sorted(
                    (each.form, each.level, sorted(each.traits), sorted(skill.name for skill in each.skills))
                    for each in combat.allies
                ),
            ]
        )

    def narrate(self, world: object, state: Position, move: Move) -> list[str]:
        """The events that a move sets off, one sentence each.

        Args:
            world: The result of `world()`, whose luck and enemies to use. Anything else means the forecast.
            state: The position before the move.
            move: One of its legal moves.
        """
        simulator = world if isinstance(world, Simulator) else self._forecast
        return narrate(simulator.trace(state, move)[1], state.linked)

    def describe(self, state: Position) -> str:
        """The board as text.

        Args:
            state: The position to describe.
        """
        return describe(state.view())

    def unmodelled(self, state: Position) -> list[str]:
        """Each action, trait and artifact here that the simulator plays only in part, or not at all."""
        gaps = []
        combat = state.view()
        for monster in combat.allies + combat.enemies:
            gap = functools.partial(_gap, monster.name)
            gaps += [gap("action", s.name, self.content.actions, s.effects) for s in monster.skills]
            gaps += [gap("trait", name, self.content.traits, None) for name in monster.traits]
        for item in combat.artifacts:
            if item.name != CAPTURE:
                gaps.append(_gap("Aethermancer", "artifact", item.name, self.content.artifacts, item.effects))
        if combat.round > self.rules.round_cap:
            gaps.append(f"round {combat.round} is past the simulator's cap, so the forecast ends with it")
        return [gap for gap in gaps if gap]


def _gap(owner: str, kind: str, name: str, table: Mapping[str, Any], effects: str | None) -> str:
    if name not in table:
        extent = "not in the tables; played from its stated effects alone" if effects else "not in the tables"
    else:
        extent = {"full": "", "partial": "modelled in part", "none": "not modelled"}[table[name].captured]
    return f"{owner}: {kind} {name} ({extent})" if extent else ""
