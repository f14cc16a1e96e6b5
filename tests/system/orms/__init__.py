"""The pages of a help desk, a shop and a document store, written through two ORMs."""
