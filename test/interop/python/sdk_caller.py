"""Calls a node with the official SDK's client, and prints what it saw.

Arguments: the node's URL, a key, a binding, and a URL for push notifications.
"""

import asyncio
import json
import sys
import uuid

from a2a import types
from a2a.client import AuthInterceptor, ClientConfig, CredentialService, create_client
from a2a.utils.errors import A2AError
from a2a.utils.signing import create_signature_verifier
from google.protobuf.json_format import MessageToDict, ParseDict
from jwt import PyJWKClient

URL, KEY, BINDING, HOOK = sys.argv[1:]


class Key(CredentialService):
    async def get_credentials(self, security_scheme_name, context):
        return KEY


def connect(**config):
    keys = PyJWKClient(f"{URL}/.well-known/jwks.json")
    return create_client(
        URL,
        ClientConfig(supported_protocol_bindings=[BINDING], **config),
        interceptors=[AuthInterceptor(Key())],
        signature_verifier=create_signature_verifier(lambda kid, _jku: keys.get_signing_key(kid), ["EdDSA"]),
    )


async def send(client, *parts, **more):
    message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": list(parts), **more}
    request = ParseDict({"message": message}, types.SendMessageRequest())
    return [MessageToDict(event) async for event in client.send_message(request)]


async def error_of(call):
    try:
        await call
    except A2AError as error:
        return type(error).__name__
    return None


async def main():
    async with await connect() as streaming, await connect(streaming=False) as plain:

        async def task_of(*parts, **more):
            return (await send(plain, *parts, **more))[0]["task"]

        slow = asyncio.create_task(send(streaming, {"text": "slow"}))
        seen = {
            "sent": await task_of({"data": {"n": 1}}, {"raw": "55Sy", "filename": "a.txt"}),
            "drawn": await task_of({"text": "draw"}),
            "streamed": await send(streaming, {"text": "你好"}),
        }

        asked = (await task_of({"text": "ask"}))["id"]
        push = types.TaskPushNotificationConfig(task_id=asked, id="p", url=HOOK)
        await plain.create_task_push_notification_config(push)
        await plain.get_task_push_notification_config(types.GetTaskPushNotificationConfigRequest(task_id=asked, id="p"))
        pushes = types.ListTaskPushNotificationConfigsRequest(task_id=asked)
        seen["pushes"] = len((await plain.list_task_push_notification_configs(pushes)).configs)
        events = streaming.subscribe(types.SubscribeToTaskRequest(id=asked))
        seen["followed"] = [MessageToDict(await anext(events))]
        await task_of({"text": "上海"}, taskId=asked)
        seen["followed"] += [MessageToDict(event) async for event in events]
        seen["got"] = MessageToDict(await plain.get_task(types.GetTaskRequest(id=asked, history_length=1)))

        left = (await task_of({"text": "ask"}, contextId="left"))["id"]
        await plain.delete_task_push_notification_config(
            types.DeleteTaskPushNotificationConfigRequest(task_id=left, id="p")
        )
        await plain.cancel_task(types.CancelTaskRequest(id=left))
        wanted = types.ListTasksRequest(context_id="left", status="TASK_STATE_CANCELED", include_artifacts=True)
        seen["listed"] = MessageToDict(await plain.list_tasks(wanted))
        seen["errors"] = [
            await error_of(plain.get_task(types.GetTaskRequest(id="none"))),
            await error_of(plain.cancel_task(types.CancelTaskRequest(id=left))),
            await error_of(send(streaming, {"text": "more"}, taskId=left)),
            await error_of(send(plain, {"raw": "AA==", "mediaType": "application/x-unheard-of"})),
        ]
        seen["slow"] = await slow
    print(json.dumps(seen))


asyncio.run(main())
