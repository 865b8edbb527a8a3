"""Calls a node with the client of Pydantic AI's fasta2a, and prints what it saw. Arguments: the node's URL and a key."""

import asyncio
import json
import sys
import uuid

import httpx
from fasta2a.client import A2AClient

URL, KEY = sys.argv[1:]


def saying(text, **more):
    return {"role": "user", "message_id": str(uuid.uuid4()), "parts": [{"text": text}], **more}


async def main():
    client = A2AClient(f"{URL}/a2a", httpx.AsyncClient(headers={"Authorization": f"Bearer {KEY}"}))

    async def send(message, **more):
        return (await client.send_message(message, **more))["result"]["task"]

    asked = await send(saying("ask"))
    drawn = await send(saying("draw"), configuration={"accepted_output_modes": ["text/plain"]})
    seen = {
        "asked": asked,
        "answered": await send(saying("上海", task_id=asked["id"])),
        "drawn": drawn,
        "got": (await client.get_task(drawn["id"]))["result"],
        "streamed": [event["result"] async for event in client.stream_message(saying("slow"))],
    }
    print(json.dumps(seen))


asyncio.run(main())
