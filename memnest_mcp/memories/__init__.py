"""A record's way in and out: saving, correcting, forgetting and erasing."""
