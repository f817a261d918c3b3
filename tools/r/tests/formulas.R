library(semimix)
source("support/expectations.R")

get_inputs <- function(fit) attr(terms(fit), "term.labels")

# A factor that the formula names is fitted, with or without `.`.
cars <- with(mtcars, data.frame(mpg, wt, hp, qsec, gears = factor(gear, labels = c("x", "y", "z"))))
stopifnot(
  "gears" %in% names(simulate(semimix(~ gears + mpg, cars, k = 2))),
  "gears" %in% names(simulate(semimix(~ . + gears, cars, k = 2)))
)
stopifnot("gears" %in% names(simulate(semimix(~ gears + mpg, cars, k = 2, plain = TRUE))))

# update() edits the fitted terms, and does not add a column that was excluded.
plants <- cbind(iris, id = 1:150)
fit <- semimix(Species ~ ., plants, plain = TRUE)
smaller <- update(fit, . ~ . - Sepal.Width)
stopifnot(
  identical(get_inputs(fit), names(iris)[1:4]),
  identical(formula(smaller), Species ~ Sepal.Length + Petal.Length + Petal.Width),
  identical(rownames(coef(smaller)$means), names(iris)[c(1, 3, 4)]),
  identical(get_inputs(update(semimix(~ waiting, faithful, k = 2), ~ . + log(eruptions))),
            c("waiting", "log(eruptions)"))
)

# `subset` and `na.action` behave as in lm().
fit <- semimix(Species ~ ., iris, subset = Species != "setosa", plain = TRUE)
stopifnot(nobs(fit) == 100, sum(predict(fit, iris) == iris$Species) == 97)
is_complete <- complete.cases(airquality[1:4])
fit <- semimix(~ ., airquality[1:4], k = 2, na.action = na.exclude)
stopifnot(
  nobs(fit) == sum(is_complete),
  identical(!is.na(fitted(fit)), is_complete),
  identical(unname(!is.na(predict(fit, type = "prob")[, 1])), is_complete),
  identical(unname(!is.na(semimix_outliers(fit))), is_complete),
  length(fitted(update(fit, na.action = na.omit))) == sum(is_complete)
)
expect_error(update(fit, na.action = na.fail), "missing values")

# `weights` and `group` are looked up in the data, and then in the formula's environment.
create_formula <- function(w) ~ waiting
w <- rep(1, 272)
formula <- create_formula(faithful$eruptions)
expected <- weighted.mean(faithful$waiting, faithful$eruptions)
stopifnot(
  is_close(coef(semimix(formula, faithful, weights = w, k = 1, plain = TRUE))$means[1], expected),
  is_close(c(coef(semimix(~ ., faithful, weights = eruptions, k = 1, plain = TRUE))$means),
           expected)
)
set.seed(1)
replicates <- data.frame(size = rep(rnorm(30), 5) + rnorm(150, sd = 0.1), plant = rep(1:30, 5))
fit <- semimix(~ ., replicates, group = plant, k = 1)
stopifnot(
  identical(get_inputs(fit), "size"),
  identical(fit$bytes, semimix(replicates[1], group = replicates$plant, k = 1)$bytes)
)
expect_error(semimix(replicates, group = 1:3), "3 groups")
