"""Small hand-made combats for tests."""

from aetherjudge.aethermancer.combat.view import Artifact, Combat, Intent, Monster, PoiseBar, Skill
from aetherjudge.aethermancer.corpora.parties import Dealer, Strength
from aetherjudge.aethermancer.game import Aethermancer

PLENTY = {"fire": 9, "earth": 9, "water": 9, "wind": 9}


def monster(name, *actions, hp=100, **fields):
    skills = [Skill(name=each) if isinstance(each, str) else each for each in ("Basic Attack", *actions)]
    return Monster(
        **{
            "name": name,
            "form": name,
            "elements": ("fire", "earth"),
            "skills": skills,
            "hp": hp,
            "max_hp": 100,
        }
        | fields
    )


def enemy(name="Foe", *actions, intends="Basic Attack", at="Ann", poise=("wind", 4), **fields):
    bar = PoiseBar(element=poise[0], current=poise[1], max=poise[1])
    return monster(
        name, *actions, **{"intents": [Intent(action=intends, target=at)], "poise": [bar]} | fields
    )


class Fight:
    """Ann, with Bob beside her so that her move does not end the turn, unless other allies are given."""

    def __init__(
        self, ann=None, foe=None, *, bob=None, others=(), rules="game", content=None, items=(), **fields
    ):
        self.game = Aethermancer(rules, content)
        combat = {
            "allies": [ann or monster("Ann"), bob or monster("Bob")],
            "enemies": [foe or enemy(), *others],
            "ally_aether": PLENTY,
            "artifacts": [Artifact(name=name, charges=2) for name in items],
        }
        self.position = self.game.position(Combat(**combat | fields))

    def play(self, *moves):
        for text in moves:
            before = self.position
            self.position = self.game.apply(before, self.game.decode_move(before, text))
        return self

    def end_round(self):
        """Everyone who has yet to act makes a basic attack on the last enemy."""
        start = self.position
        while not self.game.decision_ended(start, self.position):
            basics = [
                move for move in self.game.legal_moves(self.position) if move.skill == 0 and move.actor < 3
            ]
            self.position = self.game.apply(self.position, basics[-1])
        return self

    @property
    def view(self):
        return self.position.view()

    @property
    def moves(self):
        return [self.game.encode_move(self.position, move) for move in self.game.legal_moves(self.position)]

    def __getitem__(self, name):
        return next(each for each in self.view.allies + self.view.enemies if each.name == name)


def dealt(game, seed, tier=1, champion=False):
    """The opening of a generated combat."""
    species = [form.species for form in game.content.monsters.values()]
    combat = Dealer(game.content, f"test-{seed}", species, Strength()).combat(tier, champion)
    return game.world("sampled", seed).begin(combat, game.rules, game.content)
