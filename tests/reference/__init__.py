"""Independent answers, written plainly from the papers. Tests check against them and benchmarks time them."""
