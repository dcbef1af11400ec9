"""What the hosts' transcript readers share. Nothing here writes anywhere."""
