import pytest

import openbook


@pytest.fixture
def read_as(tmp_path):
    """Saves text or bytes under a name, and reads the file through the public function, with settings as keywords."""

    def save_and_read(name, content, **settings):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return openbook.read(path, **settings)

    return save_and_read
