"""./dev bench: measures pg_winnow against its peers. docs/benchmarks.md gives the method."""
