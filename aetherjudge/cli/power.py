"""`aetherjudge power`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.options import within
from aetherjudge.cli.output import JsonOption, bullets, note, show
from aetherjudge.cli.workspace import workspace
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.io.errors import InputError
from aetherjudge.study.calibration.assumptions import CHANCE, EVERY, ROUNDS, Assumptions

if TYPE_CHECKING:
    from aetherjudge.study.calibration.sample_size import Pilot
    from aetherjudge.study.paired.plan import PairedPlan
    from aetherjudge.study.paired.record import PairedRecord

_ASSUMED = Assumptions()
_LEAST = 1e-6
_ELO = 0.5, 1000


def power(
    slice_id: Annotated[
        str | None, typer.Argument(metavar="[SLICE]", help="Plan from its latest draft or report.")
    ] = None,
    effect: Annotated[
        float | None,
        typer.Option(help="The true gain a pair, in the measure's units. By default, the one seen."),
    ] = None,
    saves: Annotated[
        float | None, typer.Option(help="Or the share of the baseline's defeats that is saved, such as 0.1.")
    ] = None,
    elo: Annotated[float | None, typer.Option(help="Or, for a match, the true Elo difference.")] = None,
    alpha: Annotated[float | None, typer.Option(help="By default the slice's, or 0.05.")] = None,
    chance: Annotated[float, typer.Option("--power", help="The chance of passing to plan for.")] = CHANCE,
    defeat_rate: Annotated[
        float | None,
        typer.Option(help=f"Without results: the baseline's. By default {_ASSUMED.defeat_rate}."),
    ] = None,
    correlation: Annotated[
        float | None,
        typer.Option(help=f"Without results: inside a combat. By default {_ASSUMED.correlation}."),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, max=256, help="Without results: pairs a snapshot. By default the slice's, or 1."),
    ] = None,
    every: Annotated[
        int, typer.Option(min=1, max=30, help="A generated corpus will keep one round in so many.")
    ] = EVERY,
    as_json: JsonOption = False,
) -> None:
    """Say how many combats, games, episodes or openings a corpus needs for a true gain to show."""
    from aetherjudge.judge.criteria import COUNTED, Criteria
    from aetherjudge.stats.sequential import replay_share
    from aetherjudge.study.calibration.sample_size import assumed, assumed_match, effect_of_elo

    within("--saves", saves, _LEAST, 1)
    within("--alpha", alpha, _LEAST, 0.5)
    within("--power", chance, 0.5, 0.999)
    within("--defeat-rate", defeat_rate, 0.001, 0.999)
    within("--correlation", correlation, 0, 0.99)
    within("--elo", elo, *_ELO)
    sizes = [name for name, each in (("--effect", effect), ("--saves", saves), ("--elo", elo)) if each]
    if len(sizes) > 1:
        raise InputError(f"{sizes[0]} and {sizes[1]} both give the size of the gain; keep one")

    results, plan = _from_slice(slice_id)
    criteria, is_match = (plan.criteria, plan.match) if plan else (Criteria(), bool(elo))
    is_default = not is_match and (plan is None or plan.game == DEFAULT_GAME)
    if elo and not is_match:
        raise InputError(f"--elo: slice {slice_id} is no match; use --effect")
    if is_match and (saves, defeat_rate, correlation, seeds) != (None,) * 4:
        raise InputError("a match has no defeats to save and no model of them; give only --elo")
    effect = effect_of_elo(elo) if elo else effect
    pilot, kept = _observed(*results, every) if results else (None, every if is_default else None)
    if is_match and effect and (pilot is None or abs(pilot.effect) == 1):
        # A sweep shows nothing of how a closer match varies.
        within("--effect", effect, _LEAST, 1)
        pilot = assumed_match(effect)
    if pilot is None and plan and not (is_default or saves or _counts_defeats(plan)):
        raise InputError(
            f"slice {slice_id}: nothing shows how much its results vary; run a draft first"
            + ", or give --elo" * is_match
        )
    alpha, as_seen = alpha or criteria.alpha, pilot is not None and not (effect or saves)
    level = replay_share(1, alpha) if criteria.rule == "standard" else alpha
    if pilot is None and effect and criteria.measure not in (None, *COUNTED):
        raise InputError(f"--effect: nothing shows how much {criteria.measure} varies; run a draft first")
    within("--effect", effect, *(pilot.effects if pilot else (_LEAST, 1)))
    if pilot is None:
        rate = defeat_rate or _ASSUMED.defeat_rate
        if effect and effect > rate:
            raise InputError(f"--effect is {effect:g}, but the baseline loses only {rate:g} a pair; lower it")
        share = effect / rate if effect else saves or _ASSUMED.saves
        tied = _ASSUMED.correlation if correlation is None else correlation
        seeds = seeds or _seeds_of(plan)
        pilot = assumed(Assumptions(share, rate, tied, seeds, ROUNDS / every if is_default else 1))
        pilot = pilot if is_default else replace(pilot, terms=replace(pilot.terms, cluster="game"))
    elif (defeat_rate, correlation, seeds) != (None, None, None):
        raise InputError(
            f"--defeat-rate, --correlation and --seeds stand in for results, and {pilot.source} has some; "
            "remove them, or name no slice"
        )
    effect = pilot.effect_of_saving(saves) if saves else effect or pilot.effect
    combats = pilot.combats(effect, level, chance, criteria)

    size, cluster = _size(pilot, effect), pilot.terms.cluster
    if combats is None:
        options = "--elo" if is_match else "--effect or --saves" if is_default else "--effect"
        lines = [
            f"The results show no gain: {size}.",
            f"Draft on more {cluster}s, or give {options} to plan for one.",
        ]
    else:
        lines = [
            f"About {combats:,} {cluster}s, for a true {size}",
            f"to pass the cluster test at p ≤ {level:.3g} with a chance of {chance * 100:g}%.",
        ]
        if level < alpha:
            lines.append(
                f"That is the level of a first replay: later ones share the rest of alpha, {alpha:g}."
            )
        if kept:
            lines.append(f"To make them, give `corpus generate` --combats {combats} --every {kept}.")
            lines += ["Put those in the command that `slice new` gave."] * bool(slice_id)
        elif not is_default:
            lines.append(f"To make them, give `corpus generate` --games {combats} or more.")
    least = pilot.least_effect if as_seen else None
    cautious = None if least is None else pilot.combats(least, level, chance, criteria)
    if combats and least is not None:
        needs = f"needs about {cautious:,}" if cautious else "is no gain, and no number would do"
        bound = _size(pilot, least) if is_match else f"{least:+.3g}"
        lines.append(f"The gain seen may flatter: its one-sided 95% bound, {bound}, {needs}.")
        lines += ["A size between the two is safer."] * bool(cautious and cautious > combats)
    title = "From assumptions, not results:" if pilot.source == "assumptions" else "From results:"
    data = {
        "combats": combats,
        "every": kept,
        "effect": effect,
        "measure": pilot.measure,
        "alpha": alpha,
        "level": level,
        "power": chance,
        "least_effect": least,
        "combats_at_least_effect": cautious,
        "source": pilot.source,
        "basis": list(pilot.basis),
        **({} if is_default else {"cluster": cluster}),
        **({"elo": _elo_of(effect)} if is_match else {}),
    }
    show(data, "\n\n".join(["\n".join(lines), *bullets(title, pilot.basis)]), as_json=as_json)


def _elo_of(effect: float) -> float | None:
    from aetherjudge.bench.match_summary import elo

    return elo((1 + effect) / 2)


def _size(pilot: "Pilot", effect: float) -> str:
    """An effect, in the measure's own words."""

    if pilot.is_match:
        elo = _elo_of(effect)
        return f"score of {effect > 0:.0%}" if elo is None else f"{elo:+.0f} Elo"
    size = f"{effect:+.3g} {pilot.terms.gain(pilot.measure)} a pair"
    if pilot.measure == "defeats_saved" and pilot.defeat_rate and effect > 0:
        size += f" ({effect / pilot.defeat_rate:.1%} of the baseline's defeats)"
    return size


def _observed(folder: Path, record: "PairedRecord", every: int) -> tuple["Pilot", int | None]:
    """A pilot as near to `every` as the results allow, and the `--every` that it stands for, if any."""
    from aetherjudge.core.corpus.storage import corpus_ids, find_folder, read_manifest
    from aetherjudge.study.calibration.sample_size import deciding_bench, observed, thinned
    from aetherjudge.study.paired.record import TRIALS_FILE

    pilot, bench = observed(folder, record), deciding_bench(record)
    if bench.corpus not in corpus_ids(workspace()):
        return pilot, None
    manifest = read_manifest(find_folder(bench.corpus, workspace()))
    if manifest.game != DEFAULT_GAME or manifest.recipe is None:
        return pilot, None
    kept = manifest.recipe.get("every", 1)
    if (stride := every // kept) > 1 and (folder / TRIALS_FILE).is_file():
        return thinned(pilot, folder, bench, stride), kept * stride
    return pilot, kept


def _counts_defeats(plan: "PairedPlan") -> bool:
    """Whether the model of defeats can stand in for a draft of another game."""
    from aetherjudge.judge.criteria import COUNTED

    is_scored = plan.match or plan.game_spec(workspace()).profile.episodic
    return not is_scored and plan.criteria.measure in (None, *COUNTED)


def _seeds_of(plan: "PairedPlan | None") -> int:
    from aetherjudge.core.games import DEFAULT_SAMPLED_SEEDS

    if plan is None:
        return _ASSUMED.seeds
    return (plan.seeds or DEFAULT_SAMPLED_SEEDS) if plan.judged_world == "sampled" else 1


def _from_slice(slice_id: str | None) -> tuple["tuple[Path, PairedRecord] | None", "PairedPlan | None"]:
    """The slice's results if it has any, and its plan."""
    from aetherjudge.study.calibration.sample_size import latest_results
    from aetherjudge.study.paired.plan import PairedPlan
    from aetherjudge.study.slices import read_slice

    if slice_id is None:
        return None, None
    slice_ = read_slice(workspace(), slice_id)
    plan = slice_.plan
    if not isinstance(plan, PairedPlan):
        raise InputError(f"{slice_.path}: is a {plan.kind} slice; name a paired one, or no slice")
    if plan.criteria.goal == "cheaper":
        raise InputError(f"{slice_.path}: its goal is a cheaper engine, not a gain; name another slice")
    if not (found := latest_results(workspace(), slice_id)):
        note(f"Slice {slice_id} has no results, so only its rule, alpha and seeds are used. To get some:")
        note(f"  aetherjudge slice run {slice_id} --draft")
    return found, plan
