# Converts labels and levels among R's values, the library's codes and a model's names.

# as.character() and factor() write the double 100000 as "1e+05". The names in a model are in
# positional notation, as for an integer.
format_names <- function(names) {
  candidates <- grep("^-?[1-9](\\.[0-9]+)?e\\+[0-9]+$", names, useBytes = TRUE)
  if (!length(candidates)) return(names)
  numbers <- as.double(names[candidates])
  positional <- sprintf("%.0f", numbers)
  is_converted <- as.character(numbers) == names[candidates] & numbers == trunc(numbers) &
    !positional %in% names
  replace(names, candidates[is_converted], positional[is_converted])
}

# As match(), but TRUE also matches 1, FALSE matches 0, and the locale has no effect.
match_names <- function(names, candidates) {
  request <- list(names = format_names(names), candidates = format_names(candidates))
  indices <- run_operation("match_names", request)$indices + 1L
  replace(indices, indices == 0L, NA)
}

# The levels NA and "" mark unlabelled rows.
is_class_level <- function(levels) !is.na(levels) & nzchar(levels)

convert_labels <- function(y) {
  if (!is.atomic(y) || NCOL(y) > 1L) fail("`y` must be a factor or a vector")
  if (is.factor(y)) y else factor(y, exclude = c(NA, if (is.numeric(y)) NaN))
}

# Each row's index from 0 in `level_indices`, or -1 if its level is not among them.
encode_factor <- function(y, level_indices) {
  codes <- match(seq_along(attr(y, "levels")), level_indices, nomatch = 0L)[as.integer(y)] - 1L
  if (anyNA(codes)) codes[is.na(codes)] <- -1L
  codes
}

# The classes are the levels that occur, in the command's order.
encode_training_labels <- function(y) {
  if (is.double(y) && any(y != trunc(y), na.rm = TRUE)) {
    fail("`y` has fractions, so it looks like a quantity; if it holds classes, make it a factor")
  }
  y <- convert_labels(y)
  levels <- attr(y, "levels")
  indices <- which(tabulate(y, length(levels)) > 0L & is_class_level(levels))
  if (!length(indices)) fail("no row has a label; to cluster, omit `y`")
  names <- format_names(levels[indices])
  order <- .Call(C_order_classes, names)
  list(labels = encode_factor(y, indices[order]), class_names = names[order], y_levels = levels,
       level_indices = indices[order])
}

# Encodes `y` as the model's classes, followed by any that the model lacks.
encode_known_labels <- function(fit, y) {
  classes <- fit$description$classes
  if (is.null(y)) return(list(class_names = classes))
  y <- droplevels(convert_labels(y))
  is_class <- is_class_level(levels(y))
  names <- levels(y)[is_class]
  indices <- match_names(names, classes)
  unknown <- names[is.na(indices)]
  indices[is.na(indices)] <- length(classes) + seq_along(unknown)
  list(labels = c(-1L, indices - 1L)[encode_factor(y, which(is_class)) + 2L],
       class_names = c(classes, unknown))
}

# The library's codes as a factor. `class_names` are those of encode_known_labels.
decode_classes <- function(fit, codes, class_names = NULL) {
  levels <- fit$levels
  indices <- fit$level_indices
  if (length(class_names) > length(indices)) {
    unknown <- class_names[-seq_along(indices)]
    levels <- union(levels, unknown)
    indices <- c(indices, match(unknown, levels))
  }
  classes <- indices[codes + 1L]
  class <- c(if (is.ordered(fit$y)) "ordered", "factor")
  attributes(classes) <- list(levels = levels, class = class)
  classes
}
