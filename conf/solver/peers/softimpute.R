# Usage: Rscript softimpute.R INPUT OUTPUT SEED
# As in the package's vignette: biScale, and then a path of penalties down from lambda0, with warm starts.
suppressPackageStartupMessages(library(softImpute))

HELD_OUT <- 0.1
# As shares of lambda0, at which the fit is zero.
PENALTIES <- 0.75^(1:20)
# biScale needs values in every line, so a line with no more than this has none held out.
FEWEST_VALUES <- 5

arguments <- commandArgs(trailingOnly = TRUE)
holes <- as.matrix(read.delim(arguments[1], row.names = 1))
set.seed(as.integer(arguments[3]))

observed <- !is.na(holes)
candidates <- which(observed & outer(rowSums(observed) > FEWEST_VALUES, colSums(observed) > FEWEST_VALUES, "&"))
held_out <- candidates[runif(length(candidates)) < HELD_OUT]
training <- replace(holes, held_out, NA)

standardised <- function(x, scales) biScale(x, row.scale = scales, col.scale = scales)

fit_at <- function(x, share, start) {
  softImpute(x, rank.max = min(dim(x)) - 1, lambda = share * lambda0(x), type = "svd", warm.start = start)
}

# The error falls and then rises along the path, which ends at the first rise.
best_on_path <- function(scales) {
  x <- standardised(training, scales)
  best <- list(error = Inf)
  for (share in PENALTIES) {
    fit <- fit_at(x, share, best$fit)
    error <- mean((complete(training, fit)[held_out] - holes[held_out])^2)
    if (error >= best$error) break
    best <- list(error = error, scales = scales, share = share, fit = fit)
  }
  best
}

# Lines are always centred. They can be scaled too only if each has a spread.
best <- best_on_path(scales = FALSE)
spreads <- c(apply(training, 1, sd, na.rm = TRUE), apply(training, 2, sd, na.rm = TRUE))
if (isTRUE(all(spreads > 0))) {
  scaled <- best_on_path(scales = TRUE)
  if (scaled$error < best$error) best <- scaled
}
cat("scaled:", best$scales, "\npenalty / lambda0:", best$share, "\n")

filled <- complete(holes, fit_at(standardised(holes, best$scales), best$share, best$fit))
write.table(filled, arguments[2], sep = "\t", col.names = NA, qmethod = "double")
