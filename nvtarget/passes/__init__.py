"""Functions of whole programs. None of them names a chip: they ask the target."""
