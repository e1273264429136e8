import striker_moves

from aetherjudge import Decision


class Striker:
    def decide(self, state):
        return Decision([striker_moves.MOVE], 1)
