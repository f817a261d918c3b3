# Standard errors, and comparisons of numbers of clusters.

# The estimates as a data frame, and their covariance. A fit without rows uses its model alone.
infer_parameters <- function(fit, has_rows = !is.null(fit$x)) {
  rows <- if (has_rows) create_training_request(fit$x, fit$columns, fit$categories, fit$markers)
  request <- c(list(model = get_handle(fit), has_rows = has_rows), rows, if (has_rows) fit$settings)
  reply <- run_operation("infer", request)
  estimates <- extract_table(reply, "estimates")
  estimates$cluster <- decode_classes(fit, estimates$cluster)
  term <- ifelse(is.na(estimates$level), estimates$kind, estimates$level)
  estimates$term <- ifelse(is.na(estimates$column), term, paste0(estimates$column, ": ", term))
  names <- make.unique(sprintf("%s [%s]", estimates$term, estimates$cluster))
  rownames(estimates) <- names
  list(estimates = estimates,
       covariance = matrix(reply$covariance, length(names), dimnames = list(names, names)))
}

vcov.semimix <- function(object, ...) infer_parameters(object)$covariance

confint.semimix <- function(object, parm, level = 0.95, ...) {
  if (!identical(level, 0.95)) fail("`level` must be 0.95; for another, use vcov()")
  intervals <- as.matrix(infer_parameters(object)$estimates[c("lower", "upper")])
  colnames(intervals) <- c("2.5 %", "97.5 %")
  if (missing(parm)) intervals else intervals[parm, , drop = FALSE]
}

# There is no chi-squared p-value, as that distribution does not hold between numbers of clusters.
anova.semimix <- function(object, ...) {
  if (...length()) fail("anova() takes one fit, with several numbers of clusters such as `k = 1:4`")
  candidates <- summary(object)$candidates
  if (!NROW(candidates)) fail("this fit did not compare candidates by a criterion")
  best <- candidates[!duplicated(candidates$components), ]
  best <- best[order(best$components), ]
  table <- data.frame(Df = best$parameters, logLik = best$log_likelihood, AIC = best$aic,
                      BIC = best$bic, Entropy = best$entropy, LRT = best$lrt,
                      "Pr(>LRT)" = best$lrt_p, check.names = FALSE,
                      row.names = paste(best$components, best$family))
  structure(table, class = c("anova", "data.frame"),
            heading = "The best model for each number of components\n")
}

plot_profile <- function(fit, ...) {
  estimates <- infer_parameters(fit, has_rows = FALSE)$estimates
  kind <- if ("mean" %in% estimates$kind) "mean" else "probability"
  estimates <- droplevels(estimates[estimates$kind == kind, ])
  terms <- if (kind == "mean") estimates$column else estimates$term
  cluster <- as.integer(estimates$cluster)
  x <- match(terms, unique(terms)) + 0.25 * ((cluster - 0.5) / max(cluster) - 0.5)
  margins <- graphics::par(mai = compute_margins(terms)[c(2L, 1L, 3L, 4L)])
  on.exit(graphics::par(margins))
  start_plot(list(x = c(0.5, max(x) + 1), type = "n", xaxt = "n", xlab = "", ylab = kind,
                  y = range(estimates[c("value", "lower", "upper")], na.rm = TRUE)), ...)
  graphics::axis(1L, seq_along(unique(terms)), unique(terms), las = 2L)
  graphics::segments(x, estimates$lower, x, estimates$upper,
                     col = create_palette(max(cluster))[cluster])
  draw_lines(split(data.frame(x, estimates$value), estimates$cluster))
}
