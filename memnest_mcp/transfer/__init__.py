"""Moving memory in and out: import, export, sync and backup."""
