"""An agent of Pydantic AI, whose model thinks, calls a tool and answers. Argument: port."""

import sys

import uvicorn
from fasta2a.pydantic_ai import agent_to_a2a
from pydantic_ai import Agent
from pydantic_ai.messages import (
    ModelResponse,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import FunctionModel


def search(market: str) -> str:
    """Finds the rivals in a market."""
    return f"Rivals in {market}: Northwind"


def scripted(messages, _info):
    last = messages[-1].parts[-1]
    if last.content == "fail":
        raise RuntimeError("No luck")
    is_found = isinstance(last, ToolReturnPart)
    step = TextPart(last.content) if is_found else ToolCallPart("search", {"market": last.content})
    return ModelResponse([ThinkingPart("Let me think."), step])


uvicorn.run(agent_to_a2a(Agent(FunctionModel(scripted), tools=[search])), port=int(sys.argv[1]))
