"""Which project a folder or a name means, and which folders a setting covers."""
