"""Compares the two simulators over many random combats: python -m tests.reference.soak --moves N"""

import argparse
import sys
import time
from collections import Counter

from . import census, compare, deal, invariants

MOST_FAILURES = 50


def play_checked(case):
    for pair in compare.pairs(case):
        invariants.check(pair)
    return pair


def soak(moves, first_seed):
    """Says whether the simulators agreed throughout."""
    fired, played, failures, started = Counter(), 0, 0, time.monotonic()
    combats = 0
    while played < moves and failures < MOST_FAILURES:
        seed = first_seed + combats
        combats += 1
        try:
            pair = play_checked(deal.case(seed))
            played += len(pair.played)
            fired += pair.fight.fired
        except Exception as error:
            failures += 1
            print(f"deal.case({seed}): {type(error).__name__}: {error}\n", flush=True)
    print(f"{played:,} moves in {combats:,} combats, {time.monotonic() - started:.0f} s")
    print(f"combats that failed: {failures}")
    print(f"never fired, of {len(census.everything())}: {census.never_fired(fired)}")
    return not failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moves", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    sys.exit(0 if soak(arguments.moves, arguments.first_seed) else 1)
