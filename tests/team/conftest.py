import pytest


@pytest.fixture
def write(project):
    """Write a team file, as a teammate or a pull would."""

    def write(name, content, top=project):
        path = top / ".memnest" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def team(nest):
    """A Nest with team memory on."""
    nest.team(on=True)
    return nest
