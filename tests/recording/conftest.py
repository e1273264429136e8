import pytest


@pytest.fixture(scope="session")
def fights():
    """The frames of two short stand-in combats, each from the exploration screen before it."""
    from polled_frames import harness_frames

    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live.standin.script import Script

    found = []
    for frame in harness_frames(Aethermancer(), Script(seed="recorded", combats=2, stray=0)):
        if frame.state is None:
            found.append([])
        found[-1].append(frame.model_copy(update={"after_gap": False}))
    return found[:2]


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "slices").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def record(home):
    """Add a sitting to a recording in `corpora/`. What is said goes to `record.said`."""
    from aetherjudge.aethermancer.live.recording.recorder import Recorder

    def sitting(frames, name="mine", **settings):
        with Recorder(home / "corpora", name, say=sitting.said.append, **settings) as recorder:
            for frame in frames:
                recorder.append(frame)
        return recorder.summary

    sitting.said = []
    return sitting
