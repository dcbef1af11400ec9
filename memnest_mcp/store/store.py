"""The store of one home folder."""

from pathlib import Path

from .changes import Changes
from .database import Database
from .embeddings import Embeddings
from .meta import Meta
from .passages import Passages
from .projects import ProjectTable
from .records import Records
from .secrets import Secrets


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.db = Database(home / "memory.db")
        self.meta = Meta(self.db)
        self.changes = Changes(self.db)
        self.passages = Passages(self.db)
        self.embeddings = Embeddings(self.db, self.changes, self.meta)
        self.records = Records(self.db, self.changes, self.passages, self.embeddings)
        self.projects = ProjectTable(self.db)
        self.secrets = Secrets(self.db)
