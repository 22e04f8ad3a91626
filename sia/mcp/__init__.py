"""The MCP server: a thin front over the commands."""
