"""The simulation's assumptions in words, by topic."""

from aetherjudge.study.calibration.model import Model
from aetherjudge.study.calibration.simulate import CANDIDATES, COLLAPSE, REPLAYS


def of_corpora(model: Model) -> dict[str, str]:
    return {
        "Corpora": f"{model.design_combats} design combats and {model.independent_combats} independent "
        "ones, drawn anew for each study. The exact world has one pair a snapshot, and the same combats "
        "as the sampled world.",
        "Chain": f"Where play parts but the outcomes agree, a later step decides {model.later_steps:.0%} of "
        f"pairs, and final score none. {model.trigger:.0%} of decided pairs are in the trigger subset.",
    }


def of_pairs(model: Model) -> dict[str, str]:
    low, high = model.defeat_rate
    rate = f"{low:.0%}" if low == high else f"{low:.0%} to {high:.0%}"
    return {
        "Combats": f"{model.snapshots[0]} to {model.snapshots[1]} snapshots each, {model.mean_snapshots:.1f} "
        f"on average, with {model.seeds} seeds a snapshot in the sampled world.",
        "Defeats": f"The baseline loses {rate} of a corpus's trials. Combats differ widely around that "
        f"rate (beta, concentration {model.risk_concentration:g}).",
        "Play": f"It parts in {model.divergence:.0%} of pairs, and each engine then meets a fate of its own.",
        "Correlation": "A combat suits one engine or the other, with even odds: the winners of two of its "
        f"decided pairs correlate at {model.correlation:g}.",
        "True gain": "The candidate escapes that share of its defeats, and is no better in any other way.",
    }


def of_cases() -> dict[str, str]:
    return {
        f"Best of {CANDIDATES}": f"{CANDIDATES} candidates, all equal to the baseline, play one design "
        "corpus. The one with the highest total in the rule's measure is replayed once.",
        "Replays": f"That winner is replayed on new corpora until it gets OK or REJECT, at most {REPLAYS} "
        "times. The standard rule pools the replays, and the paper rule halves alpha at each, unless the "
        "earlier ones are hidden from the ladder.",
        "Skewed null": f"In {COLLAPSE:.0%} of combats the candidate loses every trial. In the others it "
        "saves just enough defeats to break even. With “no other difference”, play never parts by luck.",
        "Left out": "Cost, guards, failed trials, drift, and any shift from one corpus to the other beyond "
        "its rate of defeat.",
    }
