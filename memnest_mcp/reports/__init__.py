"""Read-only reports that draw on many services: the status, the checks and the page's data."""
