"""Answering queries and taking pushes, whichever way they come. The ways in are `service` and `pushing`.

the tools   tools/, memory/, asking/, write_tools
one call    call, access, cursors, fitting, freshness, waiting, involved, known_past, side_views, over readers
secrets     screening, table_screening
HTTP        server, http, guard, *_routes, bodies, http_errors, openapi, metrics, console/
MCP         mcp_*. Like HTTP, it reaches the tools through answering
reports     status, config_warnings, listings
"""
