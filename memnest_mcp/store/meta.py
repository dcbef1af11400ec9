"""Single facts about the store, such as its model."""

from .database import Table


class Meta(Table):
    def get(self, key: str) -> str | None:
        value: str | None = self._db.value("SELECT value FROM meta WHERE key = ?", (key,))
        return value

    def set(self, key: str, value: str) -> None:
        with self._db.write():
            self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
