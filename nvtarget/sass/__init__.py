"""Machine code for Maxwell and Pascal."""
