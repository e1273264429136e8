import pytest

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.mod.reader import parse_state
from aetherjudge.aethermancer.mod.turns import Known


@pytest.fixture(scope="session")
def content():
    return load_content()


@pytest.fixture
def read(content):
    return lambda data, **known: parse_state(data, content, Known(**known))
