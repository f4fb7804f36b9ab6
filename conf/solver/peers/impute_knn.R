# Usage: Rscript impute_knn.R INPUT OUTPUT SEED NEIGHBOURS
arguments <- commandArgs(trailingOnly = TRUE)
holes <- as.matrix(read.delim(arguments[1], row.names = 1))

# By default a gene that lacks half of its values gets the samples' means, and a sample that lacks 80% is an error.
filled <- impute::impute.knn(
  holes, k = as.integer(arguments[4]), rowmax = 1, colmax = 1, rng.seed = as.integer(arguments[3])
)$data
write.table(filled, arguments[2], sep = "\t", col.names = NA, qmethod = "double")
