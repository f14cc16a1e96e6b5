"""Loads a user's own CSV, TSV or JSON Lines file, and chooses its column types and its index."""
