"""The process that saves Lucene's classes as Java has parsed them (class data sharing).

A JVM that maps this archive opens an index in half the time. One that finds it missing, outdated
or damaged reads the jar instead.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ..store.store import Store
from ..system.files import move, private_folder
from . import java


def main(home: Path, archive: Path) -> None:
    shutil.rmtree(archive.parent, ignore_errors=True)  # An older version's, or a killed attempt.
    folder = private_folder(archive.parent)
    archive.touch()  # Stays empty if this runtime cannot make one, so that it is asked only once.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        used, draft = Path(scratch, "classes"), Path(scratch, "archive")
        java.start(home, options=[f"-XX:DumpLoadedClassList={used}"])
        from .lucene import LuceneIndex

        LuceneIndex(Store(Path(scratch))).rehearse()
        dump = ["-Xshare:dump", f"-XX:SharedClassListFile={used}", f"-XX:SharedArchiveFile={draft}"]
        subprocess.run([*java.command(home), "-cp", java.jar(), *dump], check=True)
        move(draft, archive)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
