# A fit's parameters, likelihood and summary.

coef.semimix <- function(object, ...) {
  description <- object$description
  names <- description$coordinates
  count <- length(description$weights)
  axes <- rep(list(names), if (description$is_diagonal) 1L else 2L)
  list(
    class = decode_classes(object, description$component_classes),
    weights = description$weights,
    means = matrix(description$means, length(names), count, dimnames = list(names, NULL)),
    covariances = array(description$covariances, c(lengths(axes), count), c(axes, list(NULL))),
    covariance = description$family,
    probabilities = get_level_probabilities(description)
  )
}

# A row for each level of each category, and a column for each component.
get_level_probabilities <- function(description) {
  names <- sprintf("%s: %s", rep(description$inputs, description$level_counts), description$levels)
  matrix(description$level_probabilities, length(names), length(description$weights),
         dimnames = list(names, NULL))
}

formula.semimix <- function(x, ...) stats::formula(stats::terms(x))

nobs.semimix <- function(object, ...) object$description$row_count

# At the effective sample size, so that the default AIC() and BIC() agree with the library's.
logLik.semimix <- function(object, ...) {
  description <- object$description
  structure(description$effective_log_likelihood, df = description$parameter_count,
            nobs = description$effective_size, class = "logLik")
}

# The text is the command's. Its tables follow the first blank line.
print.semimix <- function(x, ...) {
  lines <- strsplit(x$reply$summary, "\n", fixed = TRUE)[[1L]]
  writeLines(lines[cumsum(!nzchar(lines)) == 0L])
  invisible(x)
}

summary.semimix <- function(object, ...) {
  description <- object$description
  classes <- object$levels[object$level_indices]
  order <- order(object$level_indices)
  means <- matrix(description$class_means, length(classes), byrow = TRUE,
                  dimnames = list(classes, description$inputs))
  sizes <- data.frame(share = description$class_priors,
                      components = description$class_component_counts, row.names = classes)
  structure(class = "summary.semimix", list(
    text = object$reply$summary,
    classes = sizes[order, ],
    means = means[order, description$level_counts == 0L, drop = FALSE],
    probabilities = get_level_probabilities(description),
    candidates = extract_table(object$reply, "candidates")
  ))
}

print.summary.semimix <- function(x, ...) {
  cat(x$text)
  invisible(x)
}
