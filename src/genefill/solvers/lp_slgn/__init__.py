"""LP-SLGN: sparse linear gene networks from linear programs."""
