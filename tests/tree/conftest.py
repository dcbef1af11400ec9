import os
import time
from datetime import datetime, timedelta

import pytest

from tests.support import put


@pytest.fixture
def zone():
    """Sets the local time zone, as a POSIX rule so that no zone database is needed."""
    before = os.environ.get("TZ")

    def set_zone(rule):
        os.environ.pop("TZ", None)
        os.environ.update({"TZ": rule} if rule else {})
        time.tzset()

    yield set_zone
    set_zone(before)


@pytest.fixture
def shop(nest):
    return nest.services.projects.resolve(None, create=True).project


@pytest.fixture
def owners(shop):
    return [None, shop]


@pytest.fixture
def save(nest, shop):
    """Stores a memory of the project, at a local time if one is given."""

    def save(text, at=None, **fields):
        moment = datetime.fromisoformat(at).astimezone() if isinstance(at, str) else at
        return put(nest, text, created_at=moment, **{"project": shop} | fields)

    return save


@pytest.fixture
def talk(save):
    """Stores a conversation: the user and the assistant in turn, a minute apart."""

    def talk(session, at, *texts, **fields):
        start = datetime.fromisoformat(at).astimezone() if isinstance(at, str) else at
        return [
            save(
                text,
                start + timedelta(minutes=number),
                kind="turn",
                session=session,
                speaker=("user", "assistant")[number % 2],
                **fields,
            )
            for number, text in enumerate(texts)
        ]

    return talk


@pytest.fixture
def show(nest, owners):
    return lambda node="root", **options: nest.services.tree.open(node, owners, **options)
