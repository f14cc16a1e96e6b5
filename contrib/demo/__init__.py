"""./dev demo: loads real text into a throw-away server and searches it."""
