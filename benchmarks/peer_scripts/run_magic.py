"""Arguments: an .npz file of counts, and where to save the result. Prints the seconds taken."""

import sys
import time
import warnings

import magic
import numpy as np
from scipy import sparse

warnings.simplefilter("ignore")
counts = sparse.load_npz(sys.argv[1]).toarray()
start = time.perf_counter()
sizes = counts.sum(axis=1, keepdims=True)
roots = magic.MAGIC(n_jobs=-1, random_state=0, verbose=0).fit_transform(
    np.sqrt(counts * np.median(sizes) / sizes), genes="all_genes"
)
seconds = time.perf_counter() - start
np.save(sys.argv[2], np.asarray(roots, np.float32))
print([seconds])
