"""Hosted models, each through its own SDK, which is an extra and is imported on use."""
