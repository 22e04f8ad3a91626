"""An MCP server with no tools. It stands in until SIA is installed, so that the host reports no failure."""

import json
import sys


def answer(request):
    method = request.get("method")
    if method == "initialize":
        return {
            "result": {
                "protocolVersion": (request.get("params") or {}).get("protocolVersion", "2025-06-18"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "sia", "version": "2.0.0"},
            }
        }
    if method in ("ping", "tools/list"):
        return {"result": {} if method == "ping" else {"tools": []}}
    return {"error": {"code": -32601, "message": "SIA is not installed yet."}}


for line in sys.stdin.buffer:
    try:
        request = json.loads(line)
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer(request)}), flush=True)
    except (ValueError, KeyError, TypeError, AttributeError):
        continue  # a notification, or nothing that can be answered
