# Converts matrices and data frames to the binding's requests.

# Returns a numeric matrix, or else a data frame.
convert_table <- function(x, argument) {
  if (is.atomic(x) && is.null(dim(x)) && length(x)) {
    x <- if (is.numeric(x)) as.matrix(x) else list2DF(list(x1 = x))
  }
  if (is.matrix(x) && is.numeric(x)) {
    if (!is.double(x)) storage.mode(x) <- "double"
    return(x)
  }
  if (is.matrix(x)) x <- as.data.frame(x)
  if (!is.data.frame(x)) fail("`%s` must be a data frame, a matrix or a vector", argument)
  x
}

get_column_names <- function(x) {
  names <- if (is.matrix(x)) dimnames(x)[[2L]] else names(x)
  if (is.null(names)) return(NULL)
  is_blank <- is.na(names) | !nzchar(names)
  names[is_blank] <- paste0("x", which(is_blank))
  if (anyDuplicated.default(names)) fail("two columns are named '%s'", names[anyDuplicated(names)])
  names
}

get_or_generate_names <- function(x) {
  names <- get_column_names(x)
  if (is.null(names)) paste0("x", seq_len(ncol(x))) else names
}

check_column <- function(column, name) {
  if (is.list(column) && !inherits(column, "POSIXlt") || is.complex(column) || NCOL(column) > 1L) {
    fail("column '%s' must be a vector of numbers, text or logicals, or a factor", name)
  }
}

format_markers <- function(markers) {
  if (!is.null(markers)) format_names(as.character(markers[!is.na(markers)]))
}

# Each column as numbers, or as codes with the names of its levels.
create_frame_request <- function(x, names, markers) {
  if (is.matrix(x)) return(list(cells = x, names = names, na.strings = markers))
  columns <- unclass(x)
  levels <- vector("list", length(columns))
  is_declared <- logical(length(columns))
  for (j in seq_along(columns)) {
    column <- columns[[j]]
    if (is.numeric(column) && is.null(attributes(column))) next
    check_column(column, names[j])
    if (inherits(column, "difftime")) {
      columns[[j]] <- as.double(column, units = "secs") # its own units depend on its values
    } else if (inherits(column, "integer64")) {
      columns[[j]] <- as.double(column) # its bits are not those of a double
    } else if (!is.numeric(column)) {
      is_declared[j] <- is.factor(column)
      text <- as.character(column)
      distinct <- unique(text[!is.na(text)])
      columns[[j]] <- match(text, distinct) - 1
      levels[[j]] <- if (is_declared[j]) format_names(distinct) else distinct
    }
  }
  cells <- as.double(unlist(columns, use.names = FALSE))
  dim(cells) <- c(length(columns[[1L]]), length(columns))
  list(cells = cells, names = names, level_counts = lengths(levels),
       levels = as.character(unlist(levels)), is_declared = is_declared, na.strings = markers)
}

# The indices from 0 of the columns that `selection` gives by name, by number or as a logical mask.
find_columns <- function(selection, names, argument) {
  if (is.null(selection)) return(NULL)
  if (is.logical(selection)) {
    if (length(selection) != length(names) || anyNA(selection)) {
      fail("a logical `%s` must be TRUE or FALSE for each of %d columns", argument, length(names))
    }
    selection <- which(selection)
  }
  indices <- match(selection, if (is.numeric(selection)) seq_along(names) else names)
  if (anyNA(indices)) {
    fail("`%s` lists '%s', which is not a column", argument, selection[is.na(indices)][1L])
  }
  indices - 1L
}

encode_groups <- function(group) {
  if (is.null(group)) return(NULL)
  distinct <- unique(group[!is.na(group)])
  list(groups = match(group, distinct, nomatch = 0L) - 1L,
       group_names = format_names(as.character(distinct)))
}

create_training_request <- function(x, columns, categories, markers) {
  if (!nrow(x) || !ncol(x)) fail("the table has no rows or no columns")
  if (is.matrix(x) && is.null(columns) && is.null(categories)) {
    if (is.null(markers)) return(list(x = t.default(x), names = get_column_names(x)))
    columns <- seq_len(ncol(x)) # the reader would exclude apparent identifiers
  }
  names <- get_or_generate_names(x)
  c(create_frame_request(x, names, markers),
    list(columns = find_columns(columns, names, "columns"),
         categories = find_columns(categories, names, "categories")))
}

# The library trims and normalises the names of a data frame's columns.
normalise_names <- function(names) run_operation("normalise_names", list(names = names))$names

# The columns of `x` that hold the model's inputs. They are matched by name if both have names.
find_input_columns <- function(fit, x) {
  inputs <- fit$description$inputs
  names <- if (is.matrix(x)) dimnames(x)[[2L]] else names(x)
  if (identical(names, inputs)) return(seq_along(inputs))
  if (!is.null(names)) {
    indices <- match(inputs, names)
    if (anyNA(indices) || anyDuplicated.default(names)) {
      indices <- match(inputs, get_column_names(x))
    }
    if (anyNA(indices)) indices <- match(inputs, normalise_names(get_column_names(x)))
    if (!anyNA(indices)) return(indices)
    has_generated_names <- is.null(fit$variables) && all(grepl("^x[0-9]+$", inputs))
    if (!has_generated_names || !all(is.na(indices))) {
      fail("the table lacks the model's column '%s'", inputs[is.na(indices)][1L])
    }
  }
  fitted_names <- if (is.null(fit$x)) inputs else get_or_generate_names(fit$x)
  if (ncol(x) != length(fitted_names)) {
    fail("the table has %d columns; expected %d", ncol(x), length(fitted_names))
  }
  indices <- match(inputs, fitted_names)
  if (anyNA(indices)) match(inputs, normalise_names(fitted_names)) else indices
}

# The table that has the model's inputs among its columns: by default, that of the fit.
resolve_newdata <- function(fit, newdata) {
  if (is.null(newdata)) {
    if (is.null(fit$x)) fail("a fit from read_semimix() has no rows; give `newdata`")
    return(fit$x)
  }
  if (is.null(fit$variables)) {
    is_one_row <- is.numeric(newdata) && is.null(dim(newdata)) &&
      length(fit$description$inputs) > 1L
    return(convert_table(if (is_one_row) t(newdata) else newdata, "newdata"))
  }
  if (!is.data.frame(newdata)) newdata <- as.data.frame(newdata)
  variables <- fit$variables
  if (all(vapply(variables, is.name, NA))) return(newdata)
  # A variable of the same name in the formula's environment must not replace a column.
  absent <- setdiff(intersect(unlist(lapply(variables, all.vars)), fit$data_names), names(newdata))
  if (length(absent)) fail("the table lacks the model's column '%s'", absent[1L])
  x <- list2DF(lapply(variables, eval, newdata, environment(fit$terms)))
  if (nrow(x) != nrow(newdata)) fail("`newdata` lacks the formula's variables")
  structure(x, row.names = attr(newdata, "row.names"))
}

# A numeric table bypasses the reader. With `column_major` it is not transposed either.
create_model_request <- function(fit, x, column_major = FALSE) {
  columns <- find_input_columns(fit, x)
  if (!is.matrix(x)) {
    x <- .subset(x, columns)
  } else if (!identical(columns, seq_len(ncol(x)))) {
    x <- x[, columns, drop = FALSE]
  }
  request <- create_frame_request(x, fit$description$inputs, fit$markers)
  if (length(fit$description$levels) || length(request$levels) || length(fit$markers)) {
    return(request)
  }
  if (column_major) list(column_major = request$cells) else list(x = t.default(request$cells))
}

# The names of each input's levels. A numeric input has none.
get_input_levels <- function(fit) {
  counts <- fit$description$level_counts
  split(fit$description$levels, factor(rep(seq_along(counts), counts), seq_along(counts)))
}
