"""The explorer's controls. They hold what is chosen, and leave all the work to plain functions."""

import functools
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets as ui

from aetherjudge.aethermancer.explore import analysis, views
from aetherjudge.aethermancer.explore.fights import Duel, Fight
from aetherjudge.aethermancer.explore.recorded import Recorded
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.errors import InputError
from aetherjudge.report.markup import PARTS, caveat, prose, styled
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

        self.source = _control(ui.Dropdown, "Open", 420, options=list(sources), value=first)
        self.show = _control(ui.Dropdown, "Show", 220, options=list(FILTERS))
        self.decided_by = _control(ui.Dropdown, "Decided by", 200)
        self.combat = _control(ui.Dropdown, "Combat", 200)
        self.pair = _control(ui.Dropdown, "Fight", 560)
        self.round = _control(ui.IntSlider, "Round", 300, continuous_update=False)
        self.move = _control(ui.IntSlider, "Before move", 260, continuous_update=False, min=1)
        self.side = _control(ui.Dropdown, "Study", 250)
        self.plans = _control(ui.BoundedIntText, "Plans", 110, value=3, min=1, max=_MOST_PLANS)
        self.forced = _control(ui.Dropdown, "What if I force", 420)
        self.file = _control(ui.Text, "File", 300)
        self.jump = _control(ui.Button, "Last round where another plan wins", 260)
        self.save = _control(ui.Button, "Save this position", 140)
        self.status, self.boards, self.note, self.options, self.outcome = (ui.HTML() for _ in range(5))

        self._filters = _row(self.show, self.decided_by, self.combat)
        self._fight = ui.VBox(
            [
                _row(self.round, self.move),
                self.boards,
                _row(self.side, self.plans, self.jump, self.file, self.save),
                self.note,
                self.options,
                self.forced,
                self.outcome,
                ui.HTML(styled(views.with_style(PARTS.note(views.ASSUMED)))),
            ]
        )
        self.widget = ui.VBox([_row(self.source, self.pair), self._filters, self.status, self._fight])
        for handler, controls in (
            (self._load, [self.source]),
            (self._filter, [self.show, self.decided_by, self.combat]),
            (self._choose, [self.pair]),
            (self._turn, [self.round]),
            (self._draw, [self.move, self.side, self.plans]),
            (self._force, [self.forced]),
        ):
            for control in controls:
                control.observe(self._acting(handler), "value")
        self.jump.on_click(self._acting(self._jump))
        self.save.on_click(self._acting(self._save))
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
                with _reporting(self.note):
                    handler()
            finally:
                self._busy = False

        return act

    def _load(self) -> None:
        self._source = None
        _visible(False, self._filters, self.pair, self._fight)
        if self.source.value is None:
            self.status.value = styled(prose("Choose a slice's bench, or a record of combats."))
            return
        self.status.value = styled(prose("Opening. Trials that are not stored are played again…"))
        with _reporting(self.status):
            self._source = source = self._open(self.source.value)
            if isinstance(source, Pairs):
                for control, column in ((self.decided_by, "decided_by"), (self.combat, "cluster")):
                    _offer(
                        control, _ANY + [(x, x) for x in source.frame[column].drop_nulls().unique().sort()]
                    )
            _visible(isinstance(source, Pairs), self._filters)
            _visible(not isinstance(source, Duel), self.pair)
            self._filter()

    def _filter(self) -> None:
        if isinstance(source := self._source, Pairs):
            rows = source.where(self.show.value, self.decided_by.value, self.combat.value)
            self.pair.description = f"{rows.height:,} of {source.frame.height:,} pairs"
            _offer(
                self.pair, [(pair_label(x), (x["snapshot"], x["repeat"])) for x in rows.iter_rows(named=True)]
            )
        elif isinstance(source, Recorded):
            self.pair.description = "Combat"
            _offer(self.pair, [(combat, (combat,)) for combat in source.combats])
        self._choose()

    def _choose(self) -> None:
        source, self._duel = self._source, None
        _visible(False, self._fight)
        self.status.value = (
            styled(caveat(source.caveat)) if isinstance(source, Pairs) and source.caveat else ""
        )
        with _reporting(self.status):
            if isinstance(source, Duel):
                self._duel = source
            elif source is None or self.pair.value is None:
                raise InputError("No pair passes these filters.")
            else:
                self._duel = source.duel(*self.pair.value)
        if duel := self._duel:
            _offer(self.side, [(fight.name, at) for at, fight in enumerate(duel.fights)])
            self.side.value = int(duel.fights[1].lost and not duel.fights[0].lost)
            self.round.min = 0
            self.round.max, self.round.min = duel.rounds[-1], duel.rounds[0]
            _visible(True, self._fight)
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
        moves = [] if at is None else analysis.legal_moves(fight, at)
        _offer(self.forced, [("choose a move", ""), *((move, move) for move in moves)])
        name = re.sub(r"[^\w.-]+", "-", self._duel.title.split()[0]).strip("-.")
        self.file.value = f"positions/{name}-round-{self.round.value}.json"
        if at is None:
            self.options.value = styled(prose(f"{fight.name} has no move in this round."))
        else:
            self.options.value = styled(views.options_view(analysis.top_plans(fight, at, self.plans.value)))

    def _force(self) -> None:
        fight, at = self._studied()
        self.outcome.value = ""
        if at is not None and self.forced.value:
            self.outcome.value = styled(
                views.what_if_view(fight, analysis.what_if(fight, at, self.forced.value))
            )

    def _jump(self) -> None:
        fight, _ = self._studied()
        self.note.value = styled(prose("Searching back from the last decision…"))
        if rescue := analysis.last_rescue(fight, _MOST_PLANS):
            self.plans.value = max(self.plans.value, rescue.rank)
            self._turn(*fight.place(rescue.at))
        self.note.value = styled(caveat(views.rescue_words(fight, rescue, _MOST_PLANS)))

    def _save(self) -> None:
        fight, at = self._studied()
        if at is not None:
            analysis.save_position(fight, at, self._workspace / self.file.value)
            usual = fight.setting.game.fingerprints() == Aethermancer().fingerprints()
            flags = "" if usual else ", with this fight's --rules and --content"
            self.note.value = styled(
                caveat(f"Saved. Run aetherjudge advise {shlex.quote(self.file.value)}{flags}")
            )


@contextmanager
def _reporting(place: Any) -> Iterator[None]:
    # JupyterLab sends a handler's errors to a log that is closed by default.
    try:
        yield
    except InputError as error:
        place.value = styled(caveat(str(error)))
    except Exception as error:
        place.value = styled(caveat(f"{type(error).__name__}: {error}"))
        raise


def _control(kind: Any, description: str, width: int, **settings: Any) -> Any:
    style = {} if kind is ui.Button else {"description_width": "initial"}
    layout = {"width": f"{width}px", "margin": "2px 12px 2px 2px"}
    return kind(description=description, layout=layout, style=style, **settings)


def _row(*controls: Any) -> Any:
    return ui.HBox(controls, layout={"flex_flow": "row wrap"})


def _offer(control: Any, options: list[tuple[str, Any]]) -> None:
    control.index = None
    control.options = options
    control.index = 0 if options else None


def _visible(shown: bool, *controls: Any) -> None:
    for control in controls:
        control.layout.display = "flex" if shown else "none"
