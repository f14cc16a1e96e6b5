"""What a statement means, worked out from the manual's rules and not by the extension.

Each object writes its own SQL and computes its own answer. Only `winnow.tokenize` is trusted.
"""
