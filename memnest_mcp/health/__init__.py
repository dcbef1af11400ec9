"""What `memory_status` and `doctor` report."""
