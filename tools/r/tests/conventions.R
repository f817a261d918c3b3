library(semimix)
source("support/expectations.R")

set.seed(1)
y <- rep(0:1, 100)
size <- rnorm(200)

# Durations are converted to seconds, whatever their units.
stays <- data.frame(stay = as.difftime(rnorm(200, 2 + 8 * y, 0.3), units = "days"))
fit <- semimix(stays, y)
in_hours <- data.frame(stay = as.difftime(c(48, 240, NA), units = "hours"))
imputed <- semimix_impute(fit, in_hours, y = c(0, 1, 1))$stay
stopifnot(
  identical(as.character(predict(fit, in_hours)[1:2]), c("0", "1")),
  abs(as.double(imputed[3], units = "days") - 10) < 0.2
)

# TRUE and FALSE match 1 and 0, in columns and in labels.
flag <- xor(y == 1, runif(200) < 0.05)
forms <- lapply(list(flag, as.integer(flag), factor(flag), factor(+flag)), data.frame, size)
forms <- lapply(forms, setNames, c("flag", "size"))
for (x in forms) {
  fit <- semimix(x, y == 1)
  expected <- predict(fit, x, "prob")
  for (newdata in forms) stopifnot(identical(predict(fit, newdata, "prob"), expected))
  stopifnot(identical(semimix_review(fit, x, y), semimix_review(fit)))
}

# A factor's levels are taken as they are, and text asks about an ambiguous "NA".
for (levels in list(c("AA", "Aa", "aa"), c("EU", "NA", "AS"))) {
  x <- data.frame(a = factor(rep(levels, 30)))
  target <- c(rep(1:3, 27), rep(c(2, 3, 1), 3))
  stopifnot(all(predict(semimix(x, target)) == 1:3))
}
x$a <- as.character(x$a)
expect_error(semimix(x, target), '`na.strings = ""`')
stopifnot(all(predict(semimix(x, target, na.strings = "")) == 1:3))

# A marker of missing cells acts as NA does.
with_na <- as.matrix(airquality[1:4])
with_marker <- replace(with_na, is.na(with_na), -99)
stopifnot(identical(semimix_impute(semimix(with_marker, k = 2, na.strings = -99)),
                    semimix_impute(semimix(with_na, k = 2))))

# The double 100000 is the class, or the level, of the integer.
fit <- semimix(iris[1:100, 1:4], rep(c(1e5, 2), each = 50))
file <- tempfile()
write_semimix(fit, file)
stopifnot(
  all(predict(fit) == rep(c(1e5, 2), each = 50)),
  identical(levels(predict(read_semimix(file), iris)), c("2", "100000")),
  nrow(semimix_review(fit, y = rep(c(100000L, 2L), each = 50))) == 0,
  nrow(semimix_review(read_semimix(file), iris[1:50, ], rep(1e5, 50))) == 0,
  all(simulate(fit, 3, class = 1e5)$class == 1e5)
)

# Predictions can be compared with an ordered factor.
ordered_y <- factor(iris$Species, rev(levels(iris$Species)), ordered = TRUE)
stopifnot(sum(predict(semimix(iris[1:4], ordered_y, plain = TRUE)) == ordered_y) == 147)

# AIC and BIC do not depend on the scale of the weights, and differ only in their penalties.
w <- runif(272, 0.5, 2) / 272
fits <- lapply(c(1, 0.01), function(scale) semimix(faithful, k = 1, weights = scale * w))
stopifnot(
  is_close(AIC(fits[[1]]), AIC(fits[[2]])),
  is_close(BIC(fits[[1]]), fits[[1]]$description$bic),
  is_close(BIC(fits[[1]]) - AIC(fits[[1]]), 5 * (log(nobs(logLik(fits[[1]]))) - 2))
)

# Priors reweight a plain model's probabilities by Bayes' rule, and a class of weight 0 gets none.
fit <- semimix(iris[1:4], iris$Species, plain = TRUE)
joint <- sweep(predict(fit, type = "prob"), 2, c(1, 2, 7), "*")
stopifnot(
  is_close(predict(fit, type = "prob", priors = c(1, 2, 7)), joint / rowSums(joint)),
  identical(predict(fit, priors = c(virginica = 7, setosa = 1, versicolor = 2)),
            predict(fit, priors = c(1, 2, 7))),
  grepl("Petal", semimix_importance(fit)$column[1]),
  identical(semimix_outliers(fit, rbind(iris[1, 1:4], 10)), c(FALSE, TRUE)),
  all(predict(update(fit, weights = rep(c(1, 0, 1), each = 50)), type = "prob")[, 2] == 0)
)
expect_error(predict(fit, priors = 1:2), "`priors` has 2 numbers; expected 3")
expect_error(semimix_bootstrap(fit), "needs a model of clusters")
stopifnot(semimix_bootstrap(semimix(faithful, k = 2), 5)$clusters$stability > 0.9)

# A summary says when it omits columns, and categories can be plotted.
stopifnot(any(grepl("summary(fit)$means", capture.output(summary(semimix(mtcars, k = 2))),
                    fixed = TRUE)))
pdf(NULL)
passengers <- as.data.frame(Titanic)
plot(semimix(Survived ~ ., passengers, weights = Freq))
stopifnot(par("usr")[4] > 8, par("usr")[4] < 9) # a row for each of the 8 levels
plot(semimix(forms[[3]], y), columns = "flag")

# In the C locale, unmarked strings are taken as UTF-8.
invisible(Sys.setlocale("LC_CTYPE", "C"))
name <- rawToChar(as.raw(c(0x5a, 0xc3, 0xbc)))
labels <- rep(c(name, "other"), each = 50)
x <- data.frame(iris$Petal.Length[1:100], rep(c(name, name, "b", NA), 25))
names(x) <- c(name, "town")
fit <- semimix(x, labels)
write_semimix(fit, file)
stopifnot(
  all(predict(fit, x) == labels),
  all(predict(read_semimix(file), x) == labels),
  setequal(semimix_impute(fit)$town, c(name, "b")),
  !any(grepl("<c3>", readLines(file), fixed = TRUE, useBytes = TRUE))
)
