import pytest
from toy_slices import CHECKOUT

from aetherjudge.errors import InputError
from aetherjudge.study.spending import find_bench_corpus


def test_a_bench_table_may_name_any_corpus_but_a_held_out_one():
    assert find_bench_corpus("design", CHECKOUT).id == "design"
    with pytest.raises(InputError, match=r"bench\.corpus: independent is held out"):
        find_bench_corpus("independent", CHECKOUT)
