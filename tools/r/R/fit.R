semimix <- function(x, ...) UseMethod("semimix")

# Converts a sequence such as 2:6 to its minimum and maximum.
convert_range <- function(numbers, argument) {
  if (!is.numeric(numbers) || length(numbers) <= 2L) return(numbers)
  if (!isTRUE(all(diff(numbers) == 1))) {
    fail("`%s` must be one number or a sequence such as 2:6", argument)
  }
  range(numbers)
}

semimix.default <- function(x, y = NULL, k = NULL, covariance = NULL, weights = NULL,
                            per_class = NULL, unlabelled_weight = NULL, new_classes = NULL,
                            labelled_only = FALSE, components = NULL, noise = FALSE,
                            criterion = "bic", plain = FALSE, columns = NULL, categories = NULL,
                            transform = "auto", dimensions = "auto", init = NULL, max_iter = NULL,
                            tol = NULL, starts = NULL, seed = NULL, threads = NULL,
                            uncalibrated = FALSE, verbose = FALSE, precision = "auto",
                            group = NULL, na.strings = NULL, graph = "auto", lrt = NULL, ...) {
  check_no_arguments(...)
  x <- convert_table(x, "x")
  if (!is.null(y) && length(y) != nrow(x)) {
    fail("`y` has %d labels, and `x` has %d rows; a number of clusters goes in `k`", length(y),
         nrow(x))
  }
  if (!is.null(y) && !is.null(k)) {
    fail("`k` is for clustering; with labels, see `per_class` and `new_classes`")
  }
  if (!is.null(weights) && !is.numeric(weights)) fail("`weights` must be numbers")
  labels <- if (!is.null(y)) encode_training_labels(y)
  markers <- format_markers(na.strings)
  settings <- c(encode_groups(group), list(
    k = convert_range(k, "k"), components = convert_range(components, "components"),
    covariance = covariance, weights = if (!is.null(weights)) as.double(weights),
    per_class = per_class, unlabelled_weight = unlabelled_weight,
    new_classes = convert_range(new_classes, "new_classes"), labelled_only = labelled_only,
    noise = noise, criterion = criterion, plain = plain, transform = transform,
    dimensions = dimensions, max_iter = max_iter, tol = tol, starts = starts, seed = seed,
    uncalibrated = uncalibrated, precision = precision, graph = graph, lrt = lrt
  ))
  reply <- run_operation("fit", c(
    create_training_request(x, columns, categories, markers), labels, settings,
    list(initial_model = if (!is.null(init)) get_handle(init), threads = threads, verbose = verbose)
  ))
  if (reply$reached_max_iterations) {
    warning("the fit reached `max_iter` before it converged", call. = FALSE)
  }
  handle <- reply$model
  reply$model <- NULL

  # Clusters, new classes and those of `init` follow the classes of `y`, and may be unused levels.
  levels <- as.character(labels$y_levels)
  level_indices <- as.integer(labels$level_indices)[reply$class_indices + 1L]
  added <- reply$class_labels[seq_along(reply$class_labels) > length(level_indices)]
  if (length(added)) {
    levels <- c(levels, added[is.na(match_names(added, levels))])
    level_indices <- c(level_indices, match_names(added, levels))
  }
  create_fit(handle, levels, level_indices, call = convert_to_generic_call(match.call()), x = x,
             y = y, reply = reply, markers = markers, settings = settings, columns = columns,
             categories = categories, init = if (!is.null(init)) strip_fit(init))
}

semimix_update <- function(fit, newdata, y = NULL, weights = NULL, decay = 0,
                           unlabelled_weight = NULL, threads = NULL) {
  if (is.null(newdata)) fail("`newdata` must hold the rows to add")
  request <- create_labelled_request(fit, newdata, y, threads)
  handle <- run_operation("update", c(request, list(
    weights = if (!is.null(weights)) as.double(weights), decay = decay,
    unlabelled_weight = unlabelled_weight
  )))$model
  reply <- run_operation("summarise", list(model = handle))

  # New classes precede the noise, and may be unused levels.
  indices <- fit$level_indices[match(reply$class_labels, fit$description$classes)]
  added <- reply$class_labels[is.na(indices)]
  levels <- c(fit$levels, added[is.na(match_names(added, fit$levels))])
  indices[is.na(indices)] <- match_names(added, levels)
  updated <- create_fit(handle, levels, indices, reply = reply)
  kept <- intersect(c("markers", "terms", "variables", "data_names"), names(fit))
  updated[kept] <- unclass(fit)[kept]
  updated
}

# The model alone, so that a chain of warm starts does not retain every table.
strip_fit <- function(fit) structure(unclass(fit)[c("bytes", "cache")], class = "semimix")

semimix.formula <- function(formula, data = NULL, weights, subset, na.action = stats::na.pass,
                            group, columns = NULL, categories = NULL, ...) {
  call <- match.call()
  if (is.matrix(data)) data <- as.data.frame(data)
  frame <- eval(as.call(c(
    quote(stats::model.frame), alist(formula, data, na.action = na.action),
    as.list(call)[intersect(c("subset", "weights", "group"), names(call))]
  )))
  terms <- attr(frame, "terms")
  labels <- attr(terms, "term.labels")
  if (!length(labels) || any(attr(terms, "order") > 1L)) {
    fail("the formula must be a sum of columns, with no interactions")
  }

  # A term that the formula names is always fitted. The reader chooses among those that come from
  # `.`, except the columns of weights and groups.
  is_named <- labels %in% attr(stats::terms(formula, allowDotAsName = TRUE), "term.labels")
  roles <- vapply(list(call$weights, call$group), deparse1, "", backtick = TRUE)
  term_indices <- which(is_named | !labels %in% roles)
  is_named <- is_named[term_indices]
  x <- frame[find_term_variables(terms)[term_indices]]
  attr(x, "terms") <- NULL
  if (is.null(columns) && all(is_named)) {
    columns <- is_named
  } else if (is.null(columns)) {
    is_category <- is_named & vapply(x, inherits, NA, c("factor", "character", "logical"))
    listed <- find_columns(categories, names(x), "categories") + 1L
    if (any(is_category)) categories <- union(listed, which(is_category))
  }
  y <- if (attr(terms, "response")) frame[[1L]]
  fit <- semimix.default(x, y, weights = frame[["(weights)"]], group = frame[["(group)"]],
                         columns = columns, categories = categories, ...)

  inputs <- find_input_columns(fit, x)
  fit$call <- convert_to_generic_call(call)
  fit$terms <- select_terms(terms, term_indices[inputs])
  fit$variables <- as.list(attr(stats::delete.response(fit$terms), "predvars"))[-1L]
  names(fit$variables) <- names(x)[inputs]
  fit$data_names <- names(data)
  fit$na.action <- attr(frame, "na.action")
  fit
}

# The index of each term's one variable in the model frame.
find_term_variables <- function(terms) max.col(t(attr(terms, "factors")), "first")

# Keeps only the fitted terms, so that update() does not name, and so force in, an excluded column.
select_terms <- function(terms, indices) {
  has_response <- attr(terms, "response") > 0L
  selected <- stats::terms(stats::reformulate(attr(terms, "term.labels")[indices],
                                              if (has_response) terms[[2L]],
                                              env = environment(terms)))
  variable_indices <- c(if (has_response) 1L, find_term_variables(terms)[indices])
  attr(selected, "predvars") <- attr(terms, "predvars")[c(1L, variable_indices + 1L)]
  selected
}

# update() evaluates the call, and the methods are not exported.
convert_to_generic_call <- function(call) {
  call[[1L]] <- quote(semimix)
  call
}
