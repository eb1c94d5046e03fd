"""Control codes for Maxwell and Pascal: writing them, checking them, and counting what they cost."""
