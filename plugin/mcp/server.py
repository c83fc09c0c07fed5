"""The MCP server, on the official SDK's low-level API: our schemas and checks are already written."""

import asyncio
import threading
import zlib
from itertools import count
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from plugin import VERSION, operations, skills
from plugin.mcp.runs import Runs
from plugin.service import tools
from plugin.service.jobs import Job
from resolver.cargo.confinement import Confinement

_NAME = "cargo-by-harness"
_LONGEST_TOOL_NAME = 64 - len(f"mcp__{_NAME}__")  # hosts add that, and models take 64 characters
_RESCAN_SECONDS = 2.0
_PROGRESS_SECONDS = 0.1  # at least, between two reports

_Call = ServerRequestContext[Any]


def run(root: str, scouting: dict[str, Any], confinement: Confinement, patience: float | None) -> None:
    asyncio.run(_Service(root, scouting, confinement, Runs(patience)).serve())


class _Service:
    def __init__(self, root: str, scouting: dict[str, Any], confinement: Confinement, runs: Runs) -> None:
        self._root = root
        self._confinement = confinement
        self._scouting = scouting
        self._runs = runs
        self._events = InMemorySubscriptionBus()
        self._listed: tuple[ServerSession, list[tools.Tool]] | None = None

    async def serve(self) -> None:
        server: Server[Any] = Server(
            _NAME,
            title="Cargo by Harness",
            version=VERSION,
            instructions=skills.prompt(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
            on_subscriptions_listen=ListenHandler(self._events),
        )
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        watcher = asyncio.create_task(self._follow_edits())
        try:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, options)
        finally:
            watcher.cancel()
            self._runs.close()

    async def _list_tools(self, call: _Call, _: object) -> types.ListToolsResult:
        project = self._project_tools()
        self._listed = call.session, project
        return types.ListToolsResult(tools=[_described(tool) for tool in [*tools.builtin(), *project]])

    def _project_tools(self) -> list[tools.Tool]:
        return tools.of_project(self._root, self._scouting, self._confinement)[0]

    async def _follow_edits(self) -> None:
        """Tells a host that has listed the tools when a Makefile, say, has changed them."""
        while True:
            await asyncio.sleep(_RESCAN_SECONDS)
            if self._listed and (project := self._project_tools()) != self._listed[1]:
                session = self._listed[0]
                self._listed = session, project
                if session.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    await self._events.publish(ToolsListChanged())
                else:
                    await session.send_tool_list_changed()

    async def _call_tool(self, call: _Call, asked: types.CallToolRequestParams) -> types.CallToolResult:
        name = asked.name
        if name not in operations.TOOLS:
            project = {_shortened(tool.name): tool.name for tool in self._project_tools()}
            name = project.get(name, name)
            if name not in project.values():  # an error of the protocol, unlike a wrong argument
                known = ", ".join([*operations.TOOLS, *project])
                raise MCPError(types.INVALID_PARAMS, f"there is no tool {name}; there are {known}")
        loop, is_over, steps = asyncio.get_running_loop(), threading.Event(), count(1)
        quiet_until = 0.0

        async def report(message: str) -> None:
            nonlocal quiet_until
            if not is_over.is_set() and loop.time() >= quiet_until:
                quiet_until = loop.time() + _PROGRESS_SECONDS
                await call.session.report_progress(next(steps), None, message)

        def progress(message: str) -> None:
            if not is_over.is_set():
                asyncio.run_coroutine_threadsafe(report(message), loop)

        job = Job(
            name,
            asked.arguments or {},
            self._root,
            scouting=self._scouting,
            confinement=self._confinement,
        )
        try:
            answer = await self._runs.reply(job, progress)
        finally:
            is_over.set()  # reached early when the host cancels or hangs up
        return types.CallToolResult(content=[types.TextContent(text=answer.text)], is_error=not answer.ok)


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_TOOL_NAME:
        return name
    return f"{name[: _LONGEST_TOOL_NAME - 9]}_{zlib.crc32(name.encode()):08x}"


def _described(tool: tools.Tool) -> types.Tool:
    return types.Tool(
        name=_shortened(tool.name),
        description=tool.description,
        input_schema=tool.parameters,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
    )


async def _list_prompts(call: _Call, _: object) -> types.ListPromptsResult:
    prompts = [types.Prompt(name=skill.name, description=skill.description) for skill in skills.load()]
    return types.ListPromptsResult(prompts=prompts)


async def _get_prompt(call: _Call, asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    known = {skill.name: skill for skill in skills.load()}
    if (skill := known.get(asked.name)) is None:
        raise MCPError(types.INVALID_PARAMS, f"there is no prompt {asked.name}; there are {', '.join(known)}")
    message = types.PromptMessage(role="user", content=types.TextContent(text=skill.body))
    return types.GetPromptResult(description=skill.description, messages=[message])
