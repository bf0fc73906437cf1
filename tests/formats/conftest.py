import pytest

from openbook.formats import read


@pytest.fixture
def read_as(tmp_path):
    """Saves text or bytes under a name, and reads the file."""

    def save_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return save_and_read
