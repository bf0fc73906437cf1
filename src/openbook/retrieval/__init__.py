"""Online: keyword and dense search, fuse, rerank, assemble passages."""
