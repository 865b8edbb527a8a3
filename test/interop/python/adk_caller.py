"""Has ADK's RemoteA2aAgent talk to a node, and prints the events of each turn. Arguments: the node's URL and a key."""

import asyncio
import json
import sys

import httpx
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import InMemoryRunner
from google.genai import types

URL, KEY = sys.argv[1:]


async def main():
    client = httpx.AsyncClient(headers={"Authorization": f"Bearer {KEY}"})
    agent = RemoteA2aAgent("bob", f"{URL}/.well-known/agent-card.json", httpx_client=client)
    runner = InMemoryRunner(agent)
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="ann")

    async def turn(*parts):
        said = types.Content(role="user", parts=list(parts))
        events = runner.run_async(user_id="ann", session_id=session.id, new_message=said)
        kept = {"content", "error_message"}
        return [event.model_dump(mode="json", include=kept, exclude_none=True) async for event in events]

    seen = {words: await turn(types.Part(text=words)) for words in ("你好", "draw", "fail", "no", "ask")}
    call = next(part["function_call"] for part in seen["ask"][-1]["content"]["parts"] if "function_call" in part)
    answer = types.FunctionResponse(id=call["id"], name=call["name"], response={"result": "上海"})
    seen["answer"] = await turn(types.Part(function_response=answer))
    seen["file"] = await turn(types.Part(text="read"), types.Part.from_bytes(data="甲".encode(), mime_type="text/plain"))
    print(json.dumps(seen))


asyncio.run(main())
