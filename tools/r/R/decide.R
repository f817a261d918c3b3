# Chooses the first rows to label, and acts on a fit's probabilities.

semimix_select <- function(x, n = 20, columns = NULL, categories = NULL, threads = NULL,
                           na.strings = NULL) {
  markers <- format_markers(na.strings)
  rows <- create_training_request(convert_table(x, "x"), columns, categories, markers)
  as.integer(run_operation("select", c(rows, list(n = n, threads = threads)))$rows) + 1L
}

# The costs in the order of the model's classes, row by row.
convert_costs <- function(fit, costs) {
  costs <- as.matrix(costs)
  levels <- fit$levels[is_class_level(fit$levels)]
  if (!is.numeric(costs) || any(dim(costs) != length(levels))) {
    fail("`costs` must have a row and a column of numbers for each of %d classes", length(levels))
  }
  indices <- lapply(list(rownames(costs), colnames(costs)), function(names) {
    match_names(fit$description$classes, if (is.null(names)) levels else names)
  })
  if (anyNA(unlist(indices))) fail("the names of `costs` must be the classes")
  as.double(t(costs[indices[[1L]], indices[[2L]]]))
}

semimix_decide <- function(fit, newdata = NULL, coverage = NULL, max_error = NULL, costs = NULL,
                           explain = NULL, priors = NULL, threads = NULL) {
  request <- list(model = get_handle(fit), coverage = coverage, max_error = max_error,
                  costs = if (!is.null(costs)) convert_costs(fit, costs), explain = explain,
                  priors = convert_priors(fit, priors), threads = threads)
  rows <- create_model_request(fit, resolve_newdata(fit, newdata))
  reply <- run_operation("decide", c(request, rows))
  classes <- decode_classes(fit, replace(reply$classes, reply$classes < 0L, NA))
  decisions <- data.frame(class = classes, probability = reply$probabilities)
  map_rows <- function(cells, convert) {
    apply(matrix(cells, ncol = length(classes)), 2L, convert, simplify = FALSE)
  }
  if (!is.null(coverage)) {
    decisions$set <- map_rows(reply$sets, function(flags) fit$levels[fit$level_indices[flags > 0L]])
  }
  if (!is.null(explain)) {
    decisions$explanation <- map_rows(reply$explanations, function(indices) {
      fit$description$inputs[indices + 1L]
    })
  }
  indices <- pad_omitted_rows(fit, newdata, seq_along(classes))
  `row.names<-`(decisions[indices, ], NULL)
}

semimix_priors <- function(fit, newdata = NULL, threads = NULL) {
  request <- list(model = get_handle(fit), threads = threads)
  rows <- create_model_request(fit, resolve_newdata(fit, newdata))
  order_probabilities(fit, t(run_operation("estimate_priors", c(request, rows))$priors))[1L, ]
}
