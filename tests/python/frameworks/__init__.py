"""One agent in each real framework, behind one interface, so that one suite holds all adapters.

Each has `Driver(tools, **adapter_options)`, with `await run(script)` and `await resume(paused, approve)`.
The script is the prompt: a list of turns, each a list of `[call_id, tool, args]`. The model plays its turns
and then answers with the tool replies that it was shown. With `bare=True` the agent has no adapter, for the
benchmark to compare with.
"""

from dataclasses import dataclass
from typing import Any


@dataclass
class Done:
    replies: list[str]


@dataclass
class Paused:
    call_ids: list[str]
    state: Any
