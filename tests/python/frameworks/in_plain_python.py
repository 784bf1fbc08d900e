import asyncio
import functools

import pathgate
from frameworks import Done


class Driver:
    """A loop of one's own, round decorated functions. It has no pause: `ask` is a callback."""

    Failure = RuntimeError

    def __init__(self, tools, ask=None):
        self.tools = {tool.__name__: pathgate.guarded(asynchronous(tool)) for tool in tools}

    async def run(self, script):
        replies = []
        for turn in script:
            replies += await asyncio.gather(*(self.call(name, args) for _, name, args in turn))
        return Done(replies)

    async def call(self, name, args):
        try:
            return str(await self.tools[name](**args))
        except (pathgate.RefusedError, self.Failure) as error:
            return str(error)


def asynchronous(tool):
    @functools.wraps(tool)
    async def call(**args):
        return await asyncio.to_thread(tool, **args)

    return call
