"""The structure of text, which chunking, search and answering must all see the same way."""
