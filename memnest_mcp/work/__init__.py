"""Commands, their errors, and the texts of `work` and `failure` records. Pure."""
