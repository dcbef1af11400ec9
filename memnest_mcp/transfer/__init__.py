"""Moving memory in and out: import, export, sync, backup and erasure."""
