"""Arguments: an .npy file and the penalty. Prints the seconds taken."""

import sys
import time

import numpy as np
from fancyimpute import SoftImpute

values = np.load(sys.argv[1])
penalty = float(sys.argv[2])
start = time.perf_counter()
SoftImpute(shrinkage_value=penalty, verbose=False).fit_transform(values)
print([time.perf_counter() - start])
