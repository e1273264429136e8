"""The frames that polling the stand-in must give, worked out without a socket."""

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.script import moments


def harness_frames(game, script):
    """What a poller would get. It sees no move that changes nothing, and no ending with both sides alive."""
    levels = {}
    last = None
    for moment in moments(game, script):
        if moment.position is None:
            levels = {member["Name"]: member["Level"] for member in moment.state["Party"]}
            yield Frame(provenance="stand-in", levels=levels, after_gap=last is None)
        elif moment.decided:
            if not (last and last.decided):
                yield Frame(provenance="stand-in", state=moment.state, levels=levels)
        elif not (moment.final or (last and _shown(last) == _shown(moment))):
            yield Frame(
                provenance="stand-in", state=moment.state, enemy_actions=moment.enemy_actions, levels=levels
            )
        last = moment


def _shown(moment):
    return moment.state, moment.enemy_actions
