"""An agent of Google's ADK, whose model thinks, calls a tool and answers. Argument: port."""

import sys

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.genai.types import Content, Part


def search(market: str) -> dict:
    """Finds the rivals in a market."""
    return {"found": f"Rivals in {market}: Northwind"}


class Scripted(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        last = llm_request.contents[-1].parts[0]
        if last.text == "fail":
            raise RuntimeError("No luck")
        if last.function_response:
            step = Part(text=last.function_response.response["found"])
        else:
            step = Part.from_function_call(name="search", args={"market": last.text})
        yield LlmResponse(content=Content(role="model", parts=[Part(text="Let me think.", thought=True), step]))


uvicorn.run(to_a2a(Agent(name="scout", model=Scripted(model="scripted"), tools=[search])), port=int(sys.argv[1]))
