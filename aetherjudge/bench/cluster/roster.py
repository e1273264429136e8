"""Which Dask workers run our version of Python. Dask sends bytecode, which crashes any other.

So the scheduler and each worker are first asked for their version, by a request that carries no code.
"""

import asyncio
import concurrent.futures
import sys
from typing import Any

from aetherjudge.io.errors import InputError

_ANSWER_SECONDS = 5.0
_OURS = "{}.{}".format(*sys.version_info)


class Roster:
    """Refuses a scheduler on another Python at once, and a worker as soon as it is seen."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._asked: dict[str, concurrent.futures.Future[dict[str, Any]]] = {}
        self.threads: dict[str, int] = {}
        """The thread count of each worker that is known to run our Python, by address."""
        versions = client.sync(client.scheduler.versions, callback_timeout=_ANSWER_SECONDS)
        if (python := _python(versions)) != _OURS:
            raise InputError(f"scheduler {address}: runs Python {python}; start it with Python {_OURS}")

    def refresh(self, advice: str = "") -> None:
        """Update the list of workers, and raise if one runs another Python, with `advice` ending the message.

        A silent worker is waited for once, and then left out until it answers.
        """
        present = self._client.nthreads()
        new = {address: self._ask(address) for address in present if address not in self._asked}
        concurrent.futures.wait(new.values(), _ANSWER_SECONDS)
        self._asked = {address: asked for address, asked in (self._asked | new).items() if address in present}
        pythons = {}
        for address, asked in sorted(self._asked.items()):
            if asked.done():
                if address in (answers := asked.result()):
                    pythons[address] = _python(answers[address])
                else:
                    del self._asked[address]
        self.threads = {address: present[address] for address in pythons if pythons[address] == _OURS}
        if refusals := [
            refusal(address, f"runs Python {python}; give it Python {_OURS}")
            for address, python in pythons.items()
            if python != _OURS
        ]:
            raise InputError("\n".join(refusals) + advice)

    def _ask(self, address: str) -> concurrent.futures.Future[dict[str, Any]]:
        request = self._client.scheduler.broadcast(
            msg={"op": "versions"}, workers=[address], on_error="ignore"
        )
        return asyncio.run_coroutine_threadsafe(request, self._client.loop.asyncio_loop)


def refusal(who: str, why: str) -> str:
    return f"worker {who} is refused: it {why}, or stop that worker"


def _python(versions: dict[str, Any]) -> str:
    return ".".join(versions["host"]["python"].split(".")[:2])
