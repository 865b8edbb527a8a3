"""An agent of the official SDK, with a signed card. Arguments: binding, version, port."""

import asyncio
import sys

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import (
    create_agent_card_routes,
    create_jsonrpc_routes,
    create_rest_routes,
)
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part
from a2a.utils.signing import create_agent_card_signer
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.json_format import ParseDict
from jwt.algorithms import ECAlgorithm
from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route

binding, version, port = sys.argv[1:]
origin = f"http://127.0.0.1:{port}"


class Scout(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "reply":
            return await event_queue.enqueue_event(new_text_message("Hello"))
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        await asyncio.sleep(3600 if text == "slow" else 0.3)
        if text == "ask":
            return await task.requires_input(task.new_agent_message([Part(text="Which city?")]))
        if text == "fail":
            return await task.failed(task.new_agent_message([Part(text="No luck")]))
        if text == "link":
            await task.add_artifact([Part(url=f"{origin}/report.txt"), Part(raw=b"\xff\x00")])
        else:
            await task.add_artifact([Part(text="echo: ")], artifact_id="a")
            await task.add_artifact([Part(text=text), *context.message.parts[1:]], artifact_id="a", append=True)
        return await task.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


card = ParseDict(
    {
        "name": "Scout",
        "description": "查找竞争对手",
        "version": "1.0",
        "supportedInterfaces": [{"url": f"{origin}/a2a", "protocolBinding": binding, "protocolVersion": version}],
        "capabilities": {"streaming": True, "pushNotifications": False},
        "securitySchemes": {"key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}}},
        "securityRequirements": [{"schemes": {"key": {}}}],
        "defaultInputModes": ["text/plain", "application/json", "text/csv"],
        "defaultOutputModes": ["text/plain"],
        "skills": [{"id": "rivals", "name": "Rivals", "description": "Finds rivals", "tags": ["research"]}],
    },
    AgentCard(),
)
key = ec.generate_private_key(ec.SECP256R1())
create_agent_card_signer(key, {"alg": "ES256", "kid": "k1", "typ": "JOSE", "jku": f"{origin}/keys"})(card)
keys = {"keys": [{**ECAlgorithm.to_jwk(key.public_key(), as_dict=True), "kid": "k1"}]}

handler = DefaultRequestHandler(agent_executor=Scout(), task_store=InMemoryTaskStore(), agent_card=card)
is_old = version == "0.3"
routes = [
    *create_agent_card_routes(card),
    Route("/keys", JSONResponse(keys)),
    Route("/report.txt", PlainTextResponse("报告")),
    *(
        create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=is_old)
        if binding == "JSONRPC"
        else create_rest_routes(handler, path_prefix="/a2a", enable_v0_3_compat=is_old)
    ),
]
uvicorn.run(Starlette(routes=routes), port=int(port))
