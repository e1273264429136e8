"""How a notebook's kernel learns which run of which slice it is part of."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_VARIABLE = "AETHERJUDGE_RUNNING"


@dataclass(frozen=True)
class Running:
    workspace: Path
    slice_id: str
    folder: Path
    """Where the report is being built. The last one is still in its usual place."""

    def environment(self) -> dict[str, str]:
        """The kernel's environment. It has our import path, where the user's kind or audit was found."""
        path = [os.path.abspath(each) for each in sys.path]
        payload = [str(self.workspace.resolve()), self.slice_id, str(self.folder.resolve()), path]
        return {_VARIABLE: json.dumps(payload)}

    @classmethod
    def joined(cls) -> Self | None:
        """The run that started this process, if any. Its import path is added to `sys.path`."""
        if _VARIABLE not in os.environ:
            return None
        workspace, slice_id, folder, path = json.loads(os.environ[_VARIABLE])
        sys.path += [each for each in path if each not in sys.path]
        return cls(Path(workspace), slice_id, Path(folder))
