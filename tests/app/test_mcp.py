"""The official MCP client, over both transports."""

import base64
import io
import json
import os

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from tests.app.files import marked_share
from tests.app.running import TAX, VERA

pytestmark = pytest.mark.model


@pytest.mark.parametrize(("transport", "mode"), [("stdio", "auto"), ("http", "auto"), ("http", "legacy")])
async def test_an_agent_searches_reads_and_sees_the_highlighted_page(server, client, transport, mode):
    arguments = [*VERA[1:], "mcp", "--index", str(server.index), "--set", "attention=false"]
    command = StdioServerParameters(command=VERA[0], args=arguments, env=dict(os.environ))
    async with Client(command if transport == "stdio" else f"{server.url}mcp", mode=mode) as agent:
        tools = (await agent.list_tools()).tools
        assert {tool.name for tool in tools} == {"search", "list_documents", "read_page", "show_page"}
        assert all(tool.annotations.read_only_hint for tool in tools)

        listed = await agent.call_tool("list_documents", {})
        assert listed.structured_content == {"total": 1, "documents": [client.report]}
        found = await agent.call_tool("search", {"question": TAX})
        assert found.structured_content["result"] == client.post("search", json={"question": TAX}).json()
        one = await agent.call_tool("search", {"question": TAX, "per_document": 1})
        assert (
            len(one.content)
            == len(client.post("search", json={"question": TAX, "per_document": 1}).json())
            == 1
        )
        best = json.loads(found.content[0].text)
        place = {"document_id": best["document_id"], "page": best["page"]}
        assert "21.5%" in (await agent.call_tool("read_page", place)).structured_content["text"]
        (picture,) = (await agent.call_tool("show_page", place | {"boxes": best["boxes"]})).content
        image = Image.open(io.BytesIO(base64.b64decode(picture.data)))
        assert picture.mime_type == "image/jpeg"
        assert marked_share(image, best["boxes"][0]) > 0.3 > marked_share(image, [0.1, 0.8, 0.9, 0.9])

        failed = await agent.call_tool("read_page", place | {"page": 9})
        assert failed.is_error and "no page 9" in failed.content[0].text
