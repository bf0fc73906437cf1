import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

BONUS = {"question": "What is the director's retention bonus?"}
CALLS = [
    ("ask", BONUS),
    ("search", {"query": "retention bonus", "k": 1}),
    ("get_document", {"id": "hr/bonus", "start": 4, "end": 12}),
    ("list_documents", {"contains": "hr/b"}),
]


async def _call(transport, calls):
    async with Client(transport) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == {name for name, _ in CALLS}
        results = [await client.call_tool(name, arguments) for name, arguments in calls]
    return [result.content[0].text if result.is_error else result.structured_content for result in results]


def over_http(url, key, *calls):
    async def run():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False) as http:
            return await _call(streamable_http_client(f"{url}/mcp", http_client=http), calls)

    return asyncio.run(run())


def over_stdio(location, *arguments, **environment):
    command = ["-m", "openbook", "mcp", "--kb", str(location), *arguments]
    return asyncio.run(
        _call(StdioServerParameters(command=sys.executable, args=command, env=os.environ | environment), CALLS)
    )


def assert_found(answer, found, part, listed):
    assert (answer["short"], answer["citations"][0]["doc_id"]) == ("£90,000", "hr/bonus")
    assert (found["passages"][0]["doc_id"], part["text"], listed["total"]) == ("hr/bonus", "director", 1)


def assert_hidden(answer, found, part, listed):
    assert (answer["refused"], "no such document" in part, listed["total"]) == (True, True, 0)
    assert "90,000" not in str(found)


def test_over_http_each_key_has_its_view(company):
    assert_found(*over_http(company.url, company.hr, *CALLS))
    assert_hidden(*over_http(company.url, company.staff, *CALLS))
    assert company.client().post("/mcp", json={}).status_code == 401


def test_over_stdio_the_view_is_that_of_the_groups_or_the_key(company):
    assert_found(*over_stdio(company.location, "--as", "hr"))
    assert_hidden(*over_stdio(company.location, "--as", "hr", OPENBOOK_KEY=company.staff))


def test_a_bad_argument_is_told_to_the_agent(company):
    [told] = over_http(company.url, company.hr, ("search", {"query": "a", "where": {"a": {"$like": 1}}}))
    assert "is not an operator" in told
