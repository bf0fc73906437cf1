"""Reads JSON, YAML and XML. Each is parsed into the same tree, which `records` writes as readable text."""
