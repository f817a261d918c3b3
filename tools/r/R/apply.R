# Prediction, simulation and imputation.

# Under na.exclude, results for the fit's own rows get NA for each row that was omitted.
pad_omitted_rows <- function(fit, newdata, result) {
  if (is.null(newdata)) stats::napredict(fit$na.action, result) else result
}

# The priors in the order of the model's classes.
convert_priors <- function(fit, priors) {
  if (!is.numeric(priors)) return(priors)
  classes <- fit$levels[is_class_level(fit$levels)]
  if (is.null(names(priors))) {
    if (length(priors) != length(classes)) {
      fail("`priors` has %d numbers; expected %d", length(priors), length(classes))
    }
    names(priors) <- classes
  }
  indices <- match_names(fit$description$classes, names(priors))
  if (anyNA(indices)) {
    fail("`priors` lacks the class '%s'", fit$description$classes[is.na(indices)][1L])
  }
  as.double(priors)[indices]
}

# A column for each level, which is 0 if the level is not one of the model's classes.
order_probabilities <- function(fit, posteriors) {
  levels <- fit$levels
  if (identical(fit$level_indices, seq_along(levels))) {
    dimnames(posteriors) <- list(NULL, levels)
    return(posteriors)
  }
  probabilities <- matrix(0, nrow(posteriors), length(levels), dimnames = list(NULL, levels))
  probabilities[, fit$level_indices] <- posteriors
  probabilities[, is_class_level(levels), drop = FALSE]
}

predict.semimix <- function(object, newdata = NULL, type = c("class", "prob", "log_density"),
                            threads = NULL, priors = NULL, ...) {
  if (...length()) check_no_arguments(...)
  # For one row, match.arg() and each `$` on a classed list cost more than the prediction.
  types <- c("class", "prob", "log_density")
  if (missing(type)) type <- "class"
  if (!is.character(type) || length(type) != 1L || is.na(match(type, types))) {
    type <- match.arg(type, types)
  }
  model <- get_handle(object)
  fit <- unclass(object)
  x <- resolve_newdata(fit, newdata)
  output <- switch(type, class = "classes", prob = "posteriors", log_density = "log_densities")
  rows <- if (dim(x)[1L]) create_model_request(fit, x, column_major = TRUE)
  result <- if (!is.null(rows)) {
    request <- list(model = model, output = output, threads = threads,
                    priors = if (!is.null(priors)) convert_priors(fit, priors))
    run_operation("predict", c(request, rows))$result
  } else {
    switch(type, class = integer(), prob = matrix(0, length(fit$level_indices), 0L), double())
  }
  pad_omitted_rows(fit, newdata, switch(
    type,
    class = decode_classes(fit, result),
    prob = order_probabilities(fit, if (is.null(rows$column_major)) t.default(result) else result),
    log_density = result
  ))
}

fitted.semimix <- function(object, ...) predict(object, ...)

simulate.semimix <- function(object, nsim = 1, seed = NULL, class = NULL, ...) {
  check_no_arguments(...)
  description <- object$description
  only_class <- if (!is.null(class)) match_names(as.character(class), description$classes) - 1L
  if (anyNA(only_class)) fail("the model has no class '%s'", class[1L])
  if (is.null(seed)) seed <- sample.int(.Machine$integer.max, 1L)
  reply <- run_operation("sample", list(model = get_handle(object), nsim = nsim,
                                        only_class = only_class, seed = seed))
  columns <- Map(function(j, levels) {
    cells <- reply$x[j, ]
    if (length(levels)) factor(levels[cells + 1], levels) else cells
  }, seq_along(description$inputs), get_input_levels(object))
  columns <- c(columns, list(decode_classes(object, reply$classes)))
  names(columns) <- make.unique(c(description$inputs, "class"))
  structure(list2DF(columns), seed = seed)
}

# A model's `levels` as values of the type, and in the spelling, of `column`.
convert_levels <- function(levels, column) {
  candidates <- if (is.factor(column)) {
    levels(column)
  } else if (is.character(column)) {
    unique(column[!is.na(column)])
  } else if (is.logical(column)) {
    c(FALSE, TRUE)
  } else {
    0:1
  }
  indices <- match_names(levels, as.character(candidates))
  values <- ifelse(is.na(indices), levels, candidates[indices])
  if (is.numeric(column)) utils::type.convert(values, as.is = TRUE) else values
}

impute_column <- function(column, cells, levels, markers) {
  if (is.character(column) && !length(levels)) return(cells) # numbers that were written as text
  if ("" %in% levels) return(column) # a checkbox, whose empty cells are a level
  is_missing <- is.na(column)
  if (is.numeric(column) && !length(levels)) {
    is_missing <- is_missing | column != cells # a marker, or a value that the model treats as one
  } else if (length(markers)) {
    is_missing <- is_missing | format_names(as.character(column)) %in% markers
  }
  if (!any(is_missing)) return(column)
  values <- cells[is_missing]
  if (length(levels)) {
    values <- convert_levels(levels, column)[values + 1]
  } else if (inherits(column, "difftime")) {
    values <- as.double(as.difftime(values, units = "secs"), units = units(column))
  }
  if (is.factor(column)) levels(column) <- union(levels(column), values)
  column[is_missing] <- values
  column
}

semimix_impute <- function(fit, newdata = NULL, y = NULL, sd = FALSE, threads = NULL) {
  request <- c(create_labelled_request(fit, newdata, y, threads), list(sd = sd))
  reply <- run_operation("impute", request)
  x <- resolve_newdata(fit, newdata)
  columns <- find_input_columns(fit, x)
  if (!is.null(fit$variables) && !is.null(newdata)) {
    # An input such as log(income) has no column of its own to impute.
    x <- as.data.frame(newdata)
    columns <- match(names(fit$variables), names(x))
  }
  levels <- get_input_levels(fit)
  for (j in which(!is.na(columns))) {
    column <- if (is.matrix(x)) x[, columns[j]] else x[[columns[j]]]
    column <- impute_column(column, reply$x[j, ], levels[[j]], fit$markers)
    if (is.matrix(x)) x[, columns[j]] <- column else x[[columns[j]]] <- column
  }
  if (sd) attr(x, "sd") <- structure(t(reply$sd), dimnames = list(NULL, fit$description$inputs))
  x
}
