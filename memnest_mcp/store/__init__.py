"""All SQL. The database is the only truth; everything else is derived from it."""
