"""The server, MCP and the app, over one `Service`. All but `service` need the `serve` extra."""
