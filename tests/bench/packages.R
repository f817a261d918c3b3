# The R half of packages.py: Rscript packages.R ROWS FEATURES STEPS
# Prints mclust's seconds and ours for each job.
suppressMessages(library(mclust))
library(semimix)
sizes <- as.integer(commandArgs(trailingOnly = TRUE))
features <- sizes[2]
steps <- sizes[3]
table <- matrix(readBin("table", "double", sizes[1] * (features + 1)), sizes[1], byrow = TRUE)
x <- table[, seq_len(features)]
y <- factor(table[, features + 1])
row <- x[1, , drop = FALSE]

time_call <- function(job) {
  time_batch <- function(batch) {
    start <- Sys.time()
    for (i in seq_len(batch)) job()
    as.double(Sys.time() - start, units = "secs")
  }
  seconds <- time_batch(1)
  if (seconds > 1) return(seconds)
  batch <- ceiling(0.02 / time_batch(1))
  seconds <- c()
  while (length(seconds) < 15 && sum(seconds) < 1) seconds <- c(seconds, time_batch(batch))
  median(seconds) / batch
}
compare_times <- function(peer_job, semimix_job) cat(time_call(peer_job), time_call(semimix_job), "\n")

start <- read_semimix("start.json")
initial <- coef(start)
parameters <- list(pro = initial$weights, mean = initial$means, variance = list(
  modelName = "VVV", d = features, G = length(initial$weights), cholsigma = initial$covariances
))
control <- emControl(tol = 0, itmax = steps)
compare_times(function() peer <<- meVVV(x, estepVVV(x, parameters)$z, control = control, warn = FALSE),
        function() fit <<- semimix(x, plain = TRUE, init = start, tol = 0, max_iter = steps))
compare_times(function() MclustDA(x, y, modelType = "EDDA", modelNames = "VVV", verbose = FALSE),
        function() semimix(x, y, plain = TRUE))
compare_times(function() estepVVV(x, peer$parameters), function() predict(fit, x, type = "prob"))
compare_times(function() estepVVV(row, peer$parameters), function() predict(fit, row, type = "prob"))
stopifnot(all.equal(peer$loglik, as.double(logLik(fit)), tolerance = 1e-9))
