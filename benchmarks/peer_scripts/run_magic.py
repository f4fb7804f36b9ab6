"""Arguments: an .npz file of counts, and where to save the result. Prints the seconds taken."""

import sys
import time
import warnings

import magic
import numpy as np
from scipy import sparse

warnings.simplefilter("ignore")
counts_file, result_file = sys.argv[1:]
counts = sparse.load_npz(counts_file).toarray()

start = time.perf_counter()
library_sizes = counts.sum(axis=1, keepdims=True)
roots = np.sqrt(counts * np.median(library_sizes) / library_sizes)
smoothed = magic.MAGIC(n_jobs=-1, random_state=0, verbose=0).fit_transform(roots, genes="all_genes")
seconds = time.perf_counter() - start

np.save(result_file, np.asarray(smoothed, np.float32))
print([seconds])
