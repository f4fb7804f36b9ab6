# Usage: Rscript missforest.R INPUT OUTPUT SEED TREES
arguments <- commandArgs(trailingOnly = TRUE)
holes <- as.matrix(read.delim(arguments[1], row.names = 1))
set.seed(as.integer(arguments[3]))

# Loading these takes a second or so, which is no part of the fit.
library(missForest)
invisible(requireNamespace("ranger", quietly = TRUE))

seconds <- system.time(filled <- missForest(holes, ntree = as.integer(arguments[4]))$ximp)
cat("seconds in the fit:", seconds[["elapsed"]], "\n")
write.table(filled, arguments[2], sep = "\t", col.names = NA, qmethod = "double")
