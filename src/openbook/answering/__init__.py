"""Online: refuse, or answer from the passages with citations."""
