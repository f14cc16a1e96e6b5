"""A search page over one table. It needs only psycopg, so this folder can be copied as it is."""
