"""Passes put together: scheduling with renaming, and a whole compile."""
