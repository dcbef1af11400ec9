"""A cache of what git said about a record or a path, so that hooks seldom have to run it."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from ..errors import StoreError
from ..records import Shard
from .database import Table, array

_MAX_KEPT = 20_000

Answers = Mapping[str, str | None]  # By subject. None means that time ran out.


class GitAnswers(Table):
    def get(
        self, stamps: Mapping[str, str], seconds: float, ask: Callable[[list[str]], Answers]
    ) -> dict[str, str]:
        """The answers that are not empty. Each is valid until its subject's stamp changes.

        `ask` gets the subjects that have none. After a time-out, only more `seconds` ask again.
        """
        known: dict[str, str | None] = dict(
            self._db.rows(
                "SELECT subject, answer FROM json_each(?) CROSS JOIN git_answers "
                "ON subject = value ->> 0 AND stamp = value ->> 1 "
                "WHERE answer IS NOT NULL OR seconds >= ?",
                (array(stamps.items()), seconds),
            )
        )
        if missing := [subject for subject in stamps if subject not in known]:
            known |= (found := ask(missing))
            self._put(stamps, found, seconds)
        return {subject: answer for subject, answer in known.items() if answer}

    def label_bytes(self, shard: Shard) -> int:
        """The size of the labels that a shard's records have had, one for each."""
        sizes = (
            "SELECT max(length(answer)) AS size FROM git_answers CROSS JOIN records "
            "ON id = subject WHERE answer != '' AND shard = ? GROUP BY subject LIMIT 50"
        )
        return int(self._db.value(f"SELECT total(size) FROM ({sizes})", (shard,)))

    def _put(self, stamps: Mapping[str, str], answers: Answers, seconds: float) -> None:
        import shutil

        if not (answers and shutil.which("git")):  # Or one host's PATH would silence every other.
            return
        rows = ((subject, stamps[subject], answer, seconds) for subject, answer in answers.items())
        with suppress(StoreError), self._db.short_lock_wait(), self._db.write(durable=False):
            self._db.execute_many("REPLACE INTO git_answers VALUES (?, ?, ?, ?)", rows)
            self._db.execute(
                "DELETE FROM git_answers WHERE rowid <= (SELECT max(rowid) FROM git_answers) - ?",
                (_MAX_KEPT,),
            )
