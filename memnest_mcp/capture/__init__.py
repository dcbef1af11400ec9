"""From hosts' transcripts to records."""
