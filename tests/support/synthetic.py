import zlib

import numpy as np


class Synthetic:
    """An embedder of any dimension, with no model. Texts that share their first word lie near each other."""

    window = 500

    def __init__(self, dimension):
        self._dimension = dimension

    def count_tokens(self, texts):
        return [len(text.split()) for text in texts]

    def embed_passages(self, texts):
        return np.stack([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        vector = self._random(text.partition(" ")[0]) + self._random(text)
        return vector / np.linalg.norm(vector)

    def _random(self, seed):
        return np.random.default_rng(zlib.crc32(seed.encode())).standard_normal(self._dimension, np.float32)
