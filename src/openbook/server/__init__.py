"""`openbook serve` and `openbook mcp`: parse, call, show."""
