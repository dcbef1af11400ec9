"""Java starts from an archive of Lucene's classes, and does without a bad one."""

import shutil
import subprocess
import sys

import pytest

from memnest_mcp.index import java

SCRIPT = """if True:
    import sys
    from pathlib import Path
    from memnest_mcp.index import java
    home, cache = map(Path, sys.argv[1:])
    java.start(home, [*java.archive_options(home, cache), "-Xlog:class+load:file=loaded.log"])
    from memnest_mcp.index.lucene import LuceneIndex
    from memnest_mcp.store.store import Store
    LuceneIndex(Store(Path("scratch"))).rehearse()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux uses an archive")
def test_classes_come_from_the_archive_unless_it_is_damaged(warm_nest, settings, project, tmp_path):
    def source_of_classes():
        done = subprocess.run([sys.executable, "-c", SCRIPT, home, tmp_path], capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        log = (project / "loaded.log").read_text()
        return log.partition("lucene.search.IndexSearcher source: ")[2].splitlines()[0]

    home = java.find(settings)
    made, archive = java._archive(home, settings.cache), java._archive(home, tmp_path)
    archive.parent.mkdir(parents=True)
    shutil.copyfile(made, archive)
    assert source_of_classes() == "shared objects file"
    with archive.open("r+b") as file:
        file.seek(archive.stat().st_size // 2)
        file.write(b"\xff" * 65536)
    assert source_of_classes().endswith("fatjar.jar")
