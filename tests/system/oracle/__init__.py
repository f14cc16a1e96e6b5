"""Random tables, writes and queries, with a sequential scan as the judge of every other plan."""
