"""Vector databases as derived indexes. They hold vectors and three numbers for each chunk, and no text."""
