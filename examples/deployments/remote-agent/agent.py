"""A Pydantic AI agent behind AG-UI. Nothing in it is particular to Slack."""

import os

from pydantic_ai import Agent, DeferredToolRequests, RunContext
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.routing import Route

agent = Agent(
    # "test" needs no key: it calls every tool once and repeats the results.
    os.environ.get("MODEL", "test"),
    instructions="You help with orders.",
    deps_type=str,
    output_type=[str, DeferredToolRequests],
)


@agent.tool_plain
def find_order(number: int) -> str:
    """Says where an order is."""
    return f"Order {number} has shipped."


@agent.tool(requires_approval=True)
def refund(ctx: RunContext[str], number: int) -> str:
    """Refunds an order."""
    return f"Order {number} was refunded for {ctx.deps}."


async def run(request):
    adapter = await AGUIAdapter.from_request(request, agent=agent)
    sender = adapter.run_input.forwarded_props["channels"]["sender"]["id"]
    about_the_chat = [entry.value for entry in adapter.run_input.context]
    return adapter.streaming_response(adapter.run_stream(deps=sender, instructions=about_the_chat))


app = Starlette(routes=[Route("/", run, methods=["POST"])])
