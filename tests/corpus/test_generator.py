from pathlib import Path

import pytest

from aetherjudge.aethermancer.combat.formulas import enemy_hp
from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, generate
from aetherjudge.aethermancer.corpora.parties import Dealer, Strength
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import read_corpus
from aetherjudge.io.errors import InputError

CORPORA = Path(__file__).parents[2] / "corpora"


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.mark.parametrize("name", ["design", "independent", "seen-design"])
def test_a_shipped_corpus_is_what_its_recipe_gives(game, name):
    corpus = read_corpus(CORPORA / name)
    again = generate(CorpusRecipe.model_validate(corpus.manifest.recipe | {"combats": 4}), game)
    assert again == list(corpus.snapshots[: len(again)])
    assert corpus.manifest.fingerprints == game.fingerprints()


def test_the_shipped_corpora_are_distinct_but_two_rounds_of_one_combat_are_not(game):
    design, independent = (read_corpus(CORPORA / name) for name in ("design", "independent"))
    assert overlap(design, independent, game).distinct
    first, second = (Corpus.of(s.id, [s], provenance="synthetic") for s in design.snapshots[:2])
    assert not overlap(first, second, game).distinct


def test_the_seen_strength_adds_nothing_to_the_formulas_and_says_that_it_is_assumed(game):
    corpus = read_corpus(CORPORA / "seen-design")
    assert "assumed" in corpus.manifest.description
    for snapshot in (each for each in corpus.snapshots if each.tags["round"] == 1):
        for enemy in game.decode(snapshot.state).view().enemies:
            assert (enemy.perks.damage, enemy.perks.aether) == (0, 0)
            if enemy.level == 1:
                assert enemy.max_hp == enemy_hp(game.content.monsters[enemy.form], 1)


def test_parties_keep_the_learning_rules(game):
    content, learnt_traits = game.content, 0
    for seed in range(150):
        dealer = Dealer(content, str(seed), [form.species for form in content.monsters.values()], Strength())
        party = dealer.combat(1 + seed % 3, False).allies
        assert len({content.monsters[each.form].species for each in party}) == len(party)
        auras = [name for each in party for name in each.traits[1:] if content.traits[name].aura]
        assert len(auras) == len(set(auras))
        party_types = {name for each in party for name in each.types}
        for each in party:
            starting = content.monsters[each.form].starting_actions
            actions = [content.actions[skill.name] for skill in each.skills if skill.name not in starting]
            traits = [content.traits[name] for name in each.traits[1:]]
            assert len(each.skills) == 1 + min(4, 2 + (each.level - 1) // 2)
            assert len(traits) == min(4, each.level // 2)
            assert all(set(row.types) & set(each.types) and set(row.types) <= party_types for row in traits)
            assert all(set(row.types) & set(each.types) for row in actions)
            assert all(
                set(row.elements) & set(each.elements) or each.elements == ("wild",) for row in actions
            )
            learnt_traits += len(traits)
    assert learnt_traits > 500


def test_a_misspelt_species_is_refused(game):
    with pytest.raises(InputError, match="the nearest are: Ooze"):
        generate(CorpusRecipe(seed="x", combats=1, without_species=("Oose",)), game)
