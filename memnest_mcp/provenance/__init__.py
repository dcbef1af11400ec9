"""What ties records to the code: why a file, line or commit is so, and what has changed since."""
