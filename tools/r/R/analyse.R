# Analyses of a fit, and experiments on the value of labels.

# A request to apply `fit` to `newdata` and `y`, which default to those of the fit.
create_labelled_request <- function(fit, newdata, y, threads) {
  request <- list(model = get_handle(fit), threads = threads)
  if (is.null(newdata) && is.null(y)) y <- fit$y
  c(request, create_model_request(fit, resolve_newdata(fit, newdata)), encode_known_labels(fit, y))
}

semimix_review <- function(fit, newdata = NULL, y = NULL, limit = 10, threads = NULL) {
  request <- c(create_labelled_request(fit, newdata, y, threads), list(limit = limit))
  findings <- extract_table(run_operation("review", request), "review")
  findings$row <- findings$row + 1
  findings$predicted <- decode_classes(fit, findings$predicted, request$class_names)
  findings$other <- decode_classes(fit, findings$other, request$class_names)
  findings
}

semimix_outliers <- function(fit, newdata = NULL, fraction = 0.01, seed = NULL, threads = NULL) {
  request <- list(model = get_handle(fit), fraction = fraction, seed = seed, threads = threads)
  rows <- create_model_request(fit, resolve_newdata(fit, newdata))
  pad_omitted_rows(fit, newdata, run_operation("outliers", c(request, rows))$is_outlier > 0L)
}

semimix_importance <- function(fit, newdata = NULL, y = NULL, threads = NULL) {
  request <- create_labelled_request(fit, newdata, y, threads)
  if (is.null(request[["labels"]])) fail("`y` must give the true labels of the rows")
  changes <- extract_table(run_operation("importance", request), "importance")
  keys <- if (is.null(changes$brier)) changes$adjusted_rand_index else -changes$brier
  `row.names<-`(changes[order(keys), ], NULL)
}

semimix_bootstrap <- function(fit, resamples = 100, threads = NULL, verbose = FALSE) {
  request <- list(model = get_handle(fit), resamples = resamples, threads = threads,
                  verbose = verbose, initial_model = if (!is.null(fit$init)) get_handle(fit$init))
  if (is.null(fit$x)) fail("the bootstrap needs the rows, which a fit from read_semimix() lacks")
  rows <- create_training_request(fit$x, fit$columns, fit$categories, fit$markers)
  reply <- run_operation("bootstrap", c(request, rows, fit$settings))
  tables <- lapply(c(clusters = "clusters", means = "means"), function(name) {
    table <- extract_table(reply, name)
    table$cluster <- decode_classes(fit, table$cluster)
    table
  })
  c(tables, refits = reply$refit_count)
}

semimix_experiment <- function(x, y, labels = c(2, 5, 20), percentages = FALSE,
                               at_random = FALSE, methods = NULL, repeats = NULL,
                               test_share = NULL, covariance = NULL, columns = NULL,
                               categories = NULL, seed = NULL, threads = NULL, verbose = FALSE,
                               group = NULL, na.strings = NULL) {
  reply <- run_operation("experiment", c(
    create_training_request(convert_table(x, "x"), columns, categories, format_markers(na.strings)),
    encode_training_labels(y), encode_groups(group),
    list(budgets = as.double(labels), percentages = percentages, at_random = at_random,
         methods = methods, repeats = repeats, test_share = test_share, covariance = covariance,
         seed = seed, threads = threads, verbose = verbose)
  ))
  trials <- extract_table(reply, "trials")
  trials$split <- trials$split + 1L
  structure(list(methods = extract_table(reply, "methods"), trials = trials),
            class = "semimix_experiment")
}

print.semimix_experiment <- function(x, digits = 3, ...) {
  print(x$methods, digits = digits, row.names = FALSE, ...)
  invisible(x)
}
