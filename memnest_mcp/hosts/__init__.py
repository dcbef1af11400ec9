"""All that is particular to one agent host, behind the interface in host.py."""
