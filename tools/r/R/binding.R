# Calls the binding, which counts indices from 0 and sees each matrix transposed.

run_operation <- function(operation, request) {
  reply <- .Call(C_call_operation, operation, request)
  if (is.character(reply)) stop(reply, call. = FALSE)
  for (note in reply[["notes"]]) warning(note, call. = FALSE)
  reply
}

fail <- function(format, ...) stop(sprintf(format, ...), call. = FALSE)

check_no_arguments <- function(...) {
  if (...length()) fail("unused argument: %s", c(...names(), "(unnamed)")[1L])
}

# The values of `reply` that are named `table_name.column`, as a data frame.
extract_table <- function(reply, table_name) {
  columns <- reply[startsWith(names(reply), paste0(table_name, "."))]
  names(columns) <- substring(names(columns), nchar(table_name) + 2L)
  list2DF(columns)
}

# A fit holds the bytes of its model's file, which survive saveRDS. The cached handle does not, and
# is restored from them. `levels` are those of its predictions, and `level_indices` has the index
# among them of each of the model's classes.
create_fit <- function(handle, levels, level_indices, ...) {
  request <- list(model = handle)
  cache <- new.env(parent = emptyenv())
  cache$handle <- handle
  fit <- list(levels = levels, level_indices = level_indices, ...,
              description = run_operation("describe", request),
              bytes = run_operation("serialise", request)$bytes, cache = cache)
  class(fit) <- "semimix"
  fit
}

get_handle <- function(fit) {
  if (!inherits(fit, "semimix")) fail("`fit` must be a result of semimix() or read_semimix()")
  cache <- fit$cache
  if (!.Call(C_is_valid_handle, cache$handle)) {
    cache$handle <- run_operation("deserialise", list(bytes = fit$bytes))$model
  }
  cache$handle
}

encode_path <- function(file) {
  if (!is.character(file) || length(file) != 1L || is.na(file)) {
    fail("`file` must be the path of one file")
  }
  charToRaw(enc2native(if (file == "-") "./-" else path.expand(file)))
}

write_semimix <- function(fit, file) {
  run_operation("save", list(model = get_handle(fit), path = encode_path(file)))
  invisible(fit)
}

read_semimix <- function(file) {
  handle <- run_operation("load", list(path = encode_path(file)))$model
  reply <- run_operation("summarise", list(model = handle))
  create_fit(handle, reply$class_labels, seq_along(reply$class_labels), reply = reply)
}
