"""Register allocation and renaming. Both find values, order them, and give them numbers."""
