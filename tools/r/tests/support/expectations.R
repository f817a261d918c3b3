expect_error <- function(expression, expected) {
  actual <- tryCatch({ expression; "no error" }, error = conditionMessage)
  if (!grepl(expected, actual, fixed = TRUE)) stop("expected '", expected, "', but got: ", actual)
}

is_close <- function(actual, expected) isTRUE(all.equal(actual, expected, check.attributes = FALSE))
