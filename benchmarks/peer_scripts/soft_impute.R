# Arguments: a file of doubles, its side, the mode, the threshold, and the penalties, which warm-start one another.
# Prints the seconds taken and the last objective.
suppressMessages(library(softImpute))
arguments <- commandArgs(trailingOnly = TRUE)
side <- as.integer(arguments[2])
mode <- arguments[3]
threshold <- as.numeric(arguments[4])
penalties <- as.numeric(arguments[-(1:4)])
x <- matrix(readBin(arguments[1], "double", side^2), side)
x[is.nan(x)] <- NA
set.seed(0)
fit <- NULL
seconds <- system.time(for (penalty in penalties) {
  fit <- softImpute(x, side %/% 2, penalty, mode, threshold, maxit = 500, warm.start = fit)
})[["elapsed"]]
estimate <- fit$u %*% (fit$d * t(fit$v))
objective <- sum((x - estimate)^2, na.rm = TRUE) / 2 + penalty * sum(fit$d)
cat(sprintf("[%f, %f]\n", seconds, objective))
