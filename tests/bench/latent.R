# Prints the seconds of a peer: poLCA on the items x1 to x12, or mclust's bootstrap test.
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[2L])
count <- as.integer(arguments[3L])
set.seed(1L)
seconds <- system.time(if (arguments[1L] == "mclust") {
  suppressPackageStartupMessages(library(mclust))
  mclustBootstrapLRT(rows, "VVV", nboot = count, maxG = 3L, verbose = FALSE)
} else {
  items <- sprintf("cbind(%s)", toString(paste0("x", 1:12)))
  formula <- as.formula(paste(items, "~", arguments[1L]))
  poLCA::poLCA(formula, rows, 3L, nrep = count, verbose = FALSE, calc.se = FALSE, na.rm = FALSE)
})
cat(seconds[["elapsed"]], "\n")
