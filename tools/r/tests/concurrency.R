library(semimix)

set.seed(1)
x <- matrix(rnorm(80000), ncol = 4)
compute_densities <- function(...) {
  fit <- semimix(x, k = 2, plain = TRUE, tol = 0, max_iter = 5, threads = 2)
  predict(fit, type = "log_density")
}
expected <- compute_densities()

# Many rows are predicted a block at a time.
fit <- semimix(x, k = 2, plain = TRUE, tol = 0, max_iter = 5)
indices <- c(1, 9999, 20000)
for (type in c("class", "prob", "log_density")) {
  all_rows <- predict(fit, x, type, threads = 2)
  stopifnot(all.equal(if (type == "prob") all_rows[indices, ] else all_rows[indices],
                      predict(fit, x[indices, ], type)))
}
message <- tryCatch(predict(fit, replace(x, 19999, Inf), threads = 2), error = conditionMessage)
stopifnot(grepl("^row 19999\\b", message))

stopifnot(identical(parallel::mclapply(1:2, compute_densities, mc.cores = 2),
                    list(expected, expected)))

# Ctrl-C ends a long fit as an interrupt, and does not affect the next fit.
outcome <- tryCatch({
  system(sprintf("(sleep 1; kill -INT %d) &", Sys.getpid()))
  semimix(x, k = 3, plain = TRUE, tol = 0, max_iter = .Machine$integer.max)
}, interrupt = function(condition) "interrupted")
stopifnot(identical(outcome, "interrupted"), identical(compute_densities(), expected))

progress <- capture.output(fit <- semimix(faithful, verbose = TRUE), type = "message")
stopifnot(startsWith(progress[1], "searching: "))

# R CMD check allows two threads. The default is looked up once a second.
Sys.setenv(OMP_NUM_THREADS = 8, `_R_CHECK_PACKAGE_NAME_` = "semimix")
Sys.sleep(1)
stopifnot(semimix(faithful, k = 1)$reply$thread_count == 2)
