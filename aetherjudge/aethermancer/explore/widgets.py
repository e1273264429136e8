"""The explorer's controls. They hold what is chosen, and leave all the work to plain functions."""

import contextlib
import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as ui

from aetherjudge.aethermancer.explore import analysis, views
from aetherjudge.aethermancer.explore.controls import control, offer, reporting, row, visible, working
from aetherjudge.aethermancer.explore.fights import Duel, Fight
from aetherjudge.aethermancer.explore.forcing import playable, read_plan
from aetherjudge.aethermancer.explore.recorded import Recorded
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.errors import InputError
from aetherjudge.report.markup import PARTS, Html, caveat, prose, styled
from aetherjudge.study.explore.drawing import pair_view
from aetherjudge.study.explore.pairs import FILTERS, Pairs, pair_label

Source = Pairs | Recorded | Duel

_MOST_PLANS = analysis.RESCUE_PLANS
_ANY = [("any", "")]


class Explorer:
    """`sources` are opened when they are chosen. Positions are saved from `workspace`."""

    def __init__(
        self, sources: Mapping[str, Callable[[], Source]], workspace: Path, first: str | None
    ) -> None:
        self._open = functools.cache(lambda label: sources[label]())
        self._workspace, self._busy = workspace, False
        self._source: Source | None = None
        self._duel: Duel | None = None
        self._forced: tuple[str, ...] = ()

        self.source = control(ui.Dropdown, "Open", 420, options=list(sources), value=first)
        self.show = control(ui.Dropdown, "Show", 220, options=[(name, name) for name in FILTERS])
        self.decided_by = control(ui.Dropdown, "Decided by", 200)
        self.combat = control(ui.Dropdown, "Combat", 200)
        self.pair = control(ui.Dropdown, "Fight", 560)
        self.round = control(ui.IntSlider, "Round", 300, continuous_update=False)
        self.move = control(ui.IntSlider, "Before move", 260, continuous_update=False, min=1)
        self.side = control(ui.Dropdown, "Study", 250)
        self.plans = control(ui.BoundedIntText, "Plans", 110, value=3, min=1, max=_MOST_PLANS)
        self.forced = control(ui.Dropdown, "What if I force", 640)
        self.then = control(ui.Dropdown, "and then", 360)
        self.file = control(ui.Text, "File", 300)
        self.jump = control(ui.Button, "Last round where another plan wins", 260)
        self.save = control(ui.Button, "Save this position", 140)
        self.status, self.boards, self.note, self.options, self.outcome = (ui.HTML() for _ in range(5))

        self._filters = row(self.show, self.decided_by, self.combat)
        self._fight = ui.VBox(
            [
                row(self.round, self.move),
                self.boards,
                row(self.side, self.plans, self.jump, self.file, self.save),
                self.note,
                self.options,
                row(self.forced, self.then),
                self.outcome,
                ui.HTML(styled(PARTS.note(views.ASSUMED))),
            ]
        )
        style = ui.HTML(styled(views.with_style(Html())), layout={"display": "none"})
        self.widget = ui.VBox([style, row(self.source, self.pair), self._filters, self.status, self._fight])
        for handler, controls in (
            (self._load, [self.source]),
            (self._filter, [self.show, self.decided_by, self.combat]),
            (self._choose, [self.pair]),
            (self._turn, [self.round]),
            (self._draw, [self.move, self.side, self.plans]),
            (self._force, [self.forced]),
            (self._extend, [self.then]),
        ):
            for each in controls:
                each.observe(self._acting(handler), "value")
        self.jump.on_click(self._acting(self._jump))
        self.save.on_click(self._acting(self._save))
        if first is not None:
            # The controls are not on show yet, so any progress bar belongs in the cell.
            with contextlib.suppress(InputError):
                self._open(first)
        self._acting(self._load)(None)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options)

    def _acting(self, handler: Callable[[], None]) -> Callable[[object], None]:
        """A handler sets other controls, whose own handlers must not run."""

        def act(_: object) -> None:
            if self._busy:
                return
            self._busy = True
            try:
                with reporting(self.status, "That step"):
                    handler()
            finally:
                self._busy = False

        return act

    def _load(self) -> None:
        self._source = None
        visible(False, self._filters, self.pair, self._fight)
        if self.source.value is None:
            self.status.value = styled(prose("Choose a slice's bench, or a record of combats."))
            return
        with working(self.status, f"Opening “{self.source.value}”"):
            self._source = self._open(self.source.value)
        if (source := self._source) is None:
            # A choice that stayed could not be made again.
            self.source.value = None
            return
        if isinstance(source, Pairs):
            self.combat.description = source.terms.cluster.capitalize()
            if list(self.show.options) != source.filters:
                offer(self.show, source.filters)
            for dropdown, column in ((self.decided_by, "decided_by"), (self.combat, "cluster")):
                offer(dropdown, _ANY + [(x, x) for x in source.frame[column].drop_nulls().unique().sort()])
        visible(isinstance(source, Pairs), self._filters)
        visible(not isinstance(source, Duel), self.pair)
        self._filter()

    def _filter(self) -> None:
        if isinstance(source := self._source, Pairs):
            rows = source.where(self.show.value, self.decided_by.value, self.combat.value)
            self.pair.description = f"{rows.height:,} of {source.frame.height:,} pairs"
            offer(
                self.pair, [(pair_label(x), (x["snapshot"], x["repeat"])) for x in rows.iter_rows(named=True)]
            )
        elif isinstance(source, Recorded):
            self.pair.description = "Combat"
            offer(self.pair, [(combat, (combat,)) for combat in source.combats])
        self._choose()

    def _choose(self) -> None:
        source, self._duel = self._source, None
        visible(False, self._fight)
        shown = list(map(caveat, source.caveats)) if isinstance(source, Pairs) else []
        with working(self.status, "Going through the moves"):
            if isinstance(source, Duel):
                self._duel = source
            elif source is None or self.pair.value is None:
                shown.append(caveat("No pair passes these filters."))
            elif isinstance(source, Pairs) and not isinstance(source.bench.game, Aethermancer):
                shown.append(pair_view(source, source.row(*self.pair.value)))
            else:
                self._duel = source.duel(*self.pair.value)
            self.status.value = styled(*shown)
        if duel := self._duel:
            offer(self.side, [(fight.name, at) for at, fight in enumerate(duel.fights)])
            # A lost fight has most to show, and a failed one nothing.
            interest = [(not fight.failure, fight.lost) for fight in duel.fights]
            self.side.value = interest.index(max(interest))
            self.round.min = 0
            self.round.max, self.round.min = duel.rounds[-1], duel.rounds[0]
            visible(True, self._fight)
            self._turn(*(duel.parting() or (duel.rounds[0], 1)))

    def _turn(self, round: int | None = None, move: int = 1) -> None:
        assert self._duel
        self.round.value = round or self.round.value
        self.move.max = max(move, *(len(fight.in_round(self.round.value)) for fight in self._duel.fights))
        self.move.value = move
        self._draw()

    def _studied(self) -> tuple[Fight, int | None]:
        assert self._duel
        fight = self._duel.fights[self.side.value]
        return fight, fight.find(self.round.value, self.move.value)

    def _draw(self) -> None:
        assert self._duel
        fight, at = self._studied()
        self.boards.value = styled(views.duel_view(self._duel, self.round.value, self.move.value))
        self.note.value = self.options.value = self.outcome.value = ""
        self.jump.disabled = not fight.lost
        self.forced.disabled = self.save.disabled = at is None
        visible(False, self.then)
        name = re.sub(r"[^\w.-]+", "-", self._duel.title.split()[0]).strip("-.")
        self.file.value = f"positions/{name}-round-{self.round.value}.json"
        offer(self.forced, [("choose a plan or a move", ())])
        if at is None:
            self.options.value = styled(prose(f"{fight.name} has no move in this round."))
            return
        plans: tuple[analysis.Option, ...] = ()
        with working(self.options, f"Playing out the best plans of {fight.name}"):
            options = analysis.top_plans(fight, at, self.plans.value)
            self.options.value, plans = styled(views.options_view(options)), options.plans
        played = fight.moves_from(at)[:1]
        choices = [_choice(plan.moves, plan.played, f"Plan {rank}: ") for rank, plan in enumerate(plans, 1)]
        choices += [_choice((move,), (move,) == played) for move in analysis.legal_moves(fight, at)]
        offer(self.forced, [*self.forced.options, *choices])

    def _force(self) -> None:
        self._what_if(self.forced.value)

    def _extend(self) -> None:
        self._what_if(self._forced + self.then.value)

    def _what_if(self, moves: tuple[str, ...]) -> None:
        fight, at = self._studied()
        self._forced, self.outcome.value = moves, ""
        visible(False, self.then)
        if at is None or not moves:
            return
        setting, game, start = fight.setting, fight.setting.game, fight.moments[at].state
        steps, after = playable(setting, start, read_plan(setting, start, moves))
        if len(steps) == len(moves) and not game.decision_ended(start, after):
            choices = (_choice((game.encode_move(after, move),)) for move in game.legal_moves(after))
            offer(self.then, [("the engine goes on", ()), *choices])
            visible(True, self.then)
        with working(self.outcome, f"Playing the what-if with {fight.name}"):
            forced = analysis.what_if(fight, at, moves)
            self.outcome.value = styled(views.what_if_view(fight, at, forced, after.view()))

    def _jump(self) -> None:
        fight, _ = self._studied()
        with working(self.note, f"Searching the fight of {fight.name} for a winning plan"):
            if rescue := analysis.last_rescue(fight, _MOST_PLANS):
                # A reranker's order depends on how many plans it is asked for.
                self.plans.value = _MOST_PLANS
                self._turn(*fight.place(rescue.at))
                if rescue.option.moves in dict(self.forced.options).values():
                    self.forced.value = rescue.option.moves
                    self._force()
            self.note.value = styled(caveat(views.rescue_words(fight, rescue, _MOST_PLANS)))

    def _save(self) -> None:
        fight, at = self._studied()
        if at is not None:
            with reporting(self.note, "Saving"):
                path = analysis.save_position(fight, at, self._workspace / self.file.value)
                self.note.value = styled(views.saved_view(fight.setting, path))


def _choice(moves: tuple[str, ...], played: bool = False, prefix: str = "") -> tuple[str, tuple[str, ...]]:
    return prefix + " · ".join(map(views.spoken, moves)) + " (played)" * played, moves
