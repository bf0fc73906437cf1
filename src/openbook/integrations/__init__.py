"""Openbook in other programs: retrievers for LangChain, LlamaIndex and Haystack, and a Slack bot. Each is an extra."""
