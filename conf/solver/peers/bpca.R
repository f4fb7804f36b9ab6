# Usage: Rscript bpca.R INPUT OUTPUT ROWS_PER_COMPONENT
arguments <- commandArgs(trailingOnly = TRUE)
holes <- as.matrix(read.delim(arguments[1], row.names = 1))

# Oba et al. take one component fewer than there are columns, and let the prior shrink those that aren't needed.
# That overfits a matrix that has few rows for each column, such as a map, which therefore gets fewer.
components <- min(ncol(holes) - 1, ceiling(nrow(holes) / as.numeric(arguments[3])))
cat("components:", components, "\n")

filled <- pcaMethods::completeObs(pcaMethods::pca(holes, method = "bpca", nPcs = components))
write.table(filled, arguments[2], sep = "\t", col.names = NA, qmethod = "double")
