"""What DSH and MCP share: the operations as tools, answered by resident helper processes."""
