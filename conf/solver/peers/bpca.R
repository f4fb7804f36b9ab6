# Usage: Rscript bpca.R INPUT OUTPUT SEED
HELD_OUT <- 0.1
# Oba et al. take one component fewer than there are columns, and let the prior shrink those that aren't needed.
# That overfits a matrix with few rows for each column, such as a map. There, held-out entries choose among these.
ROWS_PER_COMPONENT <- c(3, 4, 6)

arguments <- commandArgs(trailingOnly = TRUE)
holes <- as.matrix(read.delim(arguments[1], row.names = 1))
set.seed(as.integer(arguments[3]))

filled_by <- function(components, x) pcaMethods::completeObs(pcaMethods::pca(x, method = "bpca", nPcs = components))

components <- unique(pmin(ncol(holes) - 1, ceiling(nrow(holes) / ROWS_PER_COMPONENT)))
if (length(components) > 1) {
  # A line with no value is an error, so each keeps its first.
  observed <- !is.na(holes)
  spare <- observed & apply(observed, 2, cumsum) > 1 & t(apply(observed, 1, cumsum)) > 1
  held_out <- spare & runif(length(holes)) < HELD_OUT
  training <- replace(holes, held_out, NA)
  errors <- sapply(components, function(count) sum((filled_by(count, training) - holes)[held_out]^2))
  components <- components[which.min(errors)]
}
cat("components:", components, "\n")
write.table(filled_by(components, holes), arguments[2], sep = "\t", col.names = NA, qmethod = "double")
