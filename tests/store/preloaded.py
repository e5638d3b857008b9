"""An application for `gunicorn --preload`, whose memory and embedder are used before the workers are forked."""

import asyncio
import json
import os

from kgmem import AsyncMemory

memory = AsyncMemory()


async def note_and_find(text):
    await memory.add(text, user_id="ada", extract=False)
    return [hit.text for hit in await memory.search(text, user_id="ada", k=50)]


def application(request, respond):
    found = asyncio.run(note_and_find(request["QUERY_STRING"]))
    respond("200 OK", [])
    return [json.dumps({"worker": os.getpid(), "found": found}).encode()]


asyncio.run(note_and_find("preloaded"))
