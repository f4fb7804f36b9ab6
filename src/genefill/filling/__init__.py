"""The one function that fills a matrix, and what judges and uses a fill.

Read the files in this order:

- core.py has `fill`, which calls the next three.
- checks.py refuses a solver and a matrix that don't go together.
- reach.py finds the holes that nothing informs.
- assessment.py holds entries out, to say how far to trust the fill.
- normalised.py lets it thin normalised counts, and count_notes.py says when counts have few genes or look like bulk.
- shortlist.py ranks the filled pairs of an interaction map by their chance of a strong score.

A *prior* is outside knowledge of genes, either a gene network or annotations. An *unmeasured* gene has no value at all.
"""
