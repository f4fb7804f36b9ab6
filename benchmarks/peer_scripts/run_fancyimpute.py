"""Arguments: an .npy file and the penalty. Prints the seconds taken."""

import sys
import time

import numpy as np
from fancyimpute import SoftImpute

x = np.load(sys.argv[1])
start = time.perf_counter()
SoftImpute(shrinkage_value=float(sys.argv[2]), verbose=False).fit_transform(x)
print([time.perf_counter() - start])
