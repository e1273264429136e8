"""A job packed with the files that its game names by path, so that workers need no shared disk."""

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from aetherjudge.bench.cluster.agreement import checked_game, describe_setup
from aetherjudge.bench.executor import Job
from aetherjudge.core.games import GameSpec
from aetherjudge.io.files import digest, write_atomically


@dataclass(frozen=True)
class Payload:
    job: Job
    setup: dict[str, str]
    """`describe_setup` on the machine that started the bench."""
    files: dict[str, bytes]
    """Each file's content, by its relative path in the payload."""
    places: dict[str, str]
    """For each of the game's options that names a file or a folder, its relative path in the payload."""

    @classmethod
    def of(cls, job: Job) -> Self:
        options, files, places = job.plan.game.options, {}, {}
        if isinstance(rules := options.get("rules"), str | Path) and os.path.isfile(rules):
            places["rules"] = f"rules/{Path(rules).name}"
            files[places["rules"]] = Path(rules).read_bytes()
        if isinstance(content := options.get("content"), str | Path) and os.path.isdir(content):
            places["content"] = "content"
            tables = Path(content).glob("*.[cC][sS][vV]")
            files |= {f"content/{path.name}": path.read_bytes() for path in tables if path.is_file()}
        return cls(job, describe_setup(job, job.engines), files, places)

    def unpack(self, scratch: Path) -> Job:
        """Write the files under `scratch`, and give the job that plays with them."""
        folder = scratch / digest({name: data.hex() for name, data in self.files.items()})[:32]
        for name, data in self.files.items():
            if not (folder / name).exists():
                write_atomically(folder / name, data)
        game = self.job.plan.game
        moved = {option: str(folder / place) for option, place in self.places.items()}
        here = self._with(replace(game, options={**game.options, **moved}))
        factory = f"{checked_game.__module__}:{checked_game.__name__}"
        return self._with(GameSpec(factory, {"terms": pickle.dumps((here, self.setup))}))

    def _with(self, game: GameSpec) -> Job:
        return replace(self.job, plan=replace(self.job.plan, game=game))
