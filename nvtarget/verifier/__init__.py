"""Whether a chip can run a program. The rules are in tables/verifier.yaml."""
