"""Finding the records that bear on a query, and knowing when none does."""
