"""Reads the words in a picture, whichever way up it lies. `choice` finds the engine, and `words` runs it."""
