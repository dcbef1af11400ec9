"""Team memory: Markdown files in the repository, which the store follows."""
