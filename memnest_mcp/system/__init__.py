"""The machine: files, locks, git and the clock."""
