library(semimix)
source("support/expectations.R")

# The levels are not in the model's order.
y <- factor(iris$Species, rev(levels(iris$Species)))
fit <- semimix(iris[1:4], y)
probabilities <- predict(fit, type = "prob")
costs <- rbind(c(0, 50, 50), c(1, 0, 1), c(1, 1, 0))
stopifnot(identical(as.integer(semimix_decide(fit, costs = costs)$class),
                    apply(probabilities %*% costs, 1L, which.min)))

decisions <- semimix_decide(fit, coverage = 0.99, max_error = 0.01, explain = 2)
is_empty <- is.na(decisions$class)
stopifnot(
  max(decisions$probability[is_empty]) < min(decisions$probability[!is_empty]),
  mean(mapply(`%in%`, as.character(y), decisions$set)) >= 0.99,
  any(lengths(decisions$set) == 1L),
  identical(range(lengths(decisions$explanation))[2L], 2L),
  all(unlist(decisions$explanation) %in% names(iris))
)
expect_error(semimix_decide(fit, coverage = 0.9, priors = "equal"), "fitted `priors`")

stopifnot(abs(semimix_priors(fit, iris[1:60, ])[["setosa"]] - 51 / 63) < 0.01)
stopifnot(setequal(y[semimix_select(iris[1:4], 6)], y))
