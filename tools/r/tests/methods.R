library(semimix)

source("support/expectations.R")

# A plain classifier is one Gaussian for each class, at its maximum likelihood.
x <- as.matrix(iris[1:4])
y <- factor(iris$Species, c("virginica", "unused", "setosa", "versicolor"))
fit <- semimix(x, y, plain = TRUE)
joint <- sapply(split(iris[1:4], y, drop = TRUE), function(rows) {
  sigma <- cov(rows) * 49 / 50
  exp(-mahalanobis(x, colMeans(rows), sigma) / 2) / sqrt(det(2 * pi * sigma)) / 3
})
likelihood <- sum(log(joint[cbind(1:150, as.integer(droplevels(y)))]))
stopifnot(
  identical(colnames(predict(fit, type = "prob")), levels(y)),
  is_close(predict(fit, type = "prob")[, colnames(joint)], joint / rowSums(joint)),
  all(predict(fit, type = "prob")[, "unused"] == 0),
  sum(predict(fit) == y) == 147,
  is_close(predict(fit, iris[5:1], type = "log_density"), log(rowSums(joint))),
  identical(predict(fit), factor(colnames(joint)[max.col(joint, "first")], levels(y))),
  identical(predict(fit, x[71, ]), predict(fit, unname(x))[71]),
  identical(dim(predict(fit, x[0, ], type = "prob")), c(0L, 4L)),
  is_close(as.double(logLik(fit)), likelihood),
  is_close(AIC(fit), 2 * 44 - 2 * likelihood),
  is_close(BIC(fit, update(fit))$BIC, rep(44 * log(150) - 2 * likelihood, 2)),
  is_close(coef(fit)$covariances[, , coef(fit)$class == "setosa"], cov(x[1:50, ]) * 49 / 50),
  is_close(summary(fit)$means["setosa", ], colMeans(x[1:50, ]))
)

# Formulas drop no row, and store the parameters of their transformations.
partial <- cbind(iris, other = 1, w = 2)
partial$Species[-seq(1, 150, 10)] <- NA
partial$Sepal.Width[2:9] <- NA
fit <- semimix(Species ~ . - other - w, partial, weights = w)
stopifnot(
  nobs(fit) == 150,
  mean(predict(fit, iris[1:4]) == iris$Species) > 0.9,
  any(grepl("15 labelled, 135 unlabelled", capture.output(fit))),
  any(grepl("versicolor", capture.output(summary(fit)))),
  nobs(update(fit, labelled_only = TRUE)) == 15,
  all(is.na(partial$Species[subset(semimix_review(fit), action == "label")$row])),
  identical(semimix_impute(fit, partial)[-(2:9), ], partial[-(2:9), ]),
  !anyNA(semimix_impute(fit, partial)$Sepal.Width)
)
scaled <- semimix(~ scale(waiting) + log(eruptions), faithful, k = 2)
stopifnot(is_close(predict(scaled, faithful[1:3, ], "log_density"),
               predict(scaled, type = "log_density")[1:3]))
waiting <- 1:272
expect_error(predict(scaled, faithful[1]), "lacks the model's column 'waiting'")

# Unnormalised names, and numbers that were read as text.
strings <- setNames(faithful, c(" a", "b,c"))
strings[[1]] <- replace(as.character(strings[[1]]), 3, "?")
numbers <- replace(faithful, cbind(3, 1), NA)
stopifnot(identical(predict(semimix(~ ., strings, k = 2), strings[2:1], "prob"),
                    predict(semimix(numbers, k = 2), numbers, "prob")))

# Factors, text and logicals.
set.seed(1)
class <- sample(0:1, 300, replace = TRUE)
add_noise <- function(accuracy) ifelse(runif(300) < accuracy, class, 1 - class)
mixed <- data.frame(size = rnorm(300, class),
                    colour = factor(c("red", "blue")[add_noise(0.9) + 1]),
                    town = c("Z\u00fcrich", "Ayr")[add_noise(0.8) + 1],
                    member = add_noise(0.7) == 1)
for (j in 1:4) mixed[seq(j, 300, 17), j] <- NA
fit <- semimix(mixed, class)
imputed <- semimix_impute(fit, mixed, sd = TRUE)
samples <- simulate(fit, 500, seed = 1, class = "1")
stopifnot(
  mean(predict(fit) == class) > 0.88,
  !anyNA(imputed),
  identical(lapply(imputed, typeof), lapply(mixed, typeof)),
  all((attr(imputed, "sd") > 0) == is.na(mixed)),
  abs(mean(samples$colour == "blue") - 0.9) < 0.08,
  identical({ set.seed(2); simulate(fit, 5) }, { set.seed(2); simulate(fit, 5) }),
  !identical(simulate(fit, 5), simulate(fit, 5))
)

# A fit round-trips through saveRDS and a model file.
file <- tempfile()
saveRDS(fit, file)
stopifnot(identical(predict(readRDS(file), type = "prob"), predict(fit, type = "prob")))
write_semimix(fit, file)
stopifnot(identical(predict(read_semimix(file), mixed, "prob"), predict(fit, type = "prob")))

pdf(NULL)
plot(fit)
plot(read_semimix(file))
plot(semimix(faithful), columns = c("waiting", "eruptions"), xlab = "minutes")
stopifnot(par("usr")[1] < 43, par("usr")[2] > 96, par("usr")[4] < 7)

expect_error(semimix(x, k = 0), "`k` must be an integer from 1")
expect_error(semimix(mpg ~ ., mtcars), "looks like a quantity")
expect_error(semimix(x, k = c(2, 4, 6)), "a sequence such as")
expect_error(semimix(x, 3), "goes in `k`")
expect_error(semimix(x, G = 3), "unused argument: G")
expect_error(semimix(x, covariance = "round"), "`covariance`")
expect_error(semimix(x, plain = NA), "`plain`")
expect_error(semimix(x, weights = 1:3), "3 weights")
expect_error(semimix(x, rep(NA, 150)), "no row has a label")
expect_error(semimix(replace(x, 5, Inf)), "row 5")
expect_error(semimix(Species ~ Sepal.Width * Petal.Width, iris), "no interactions")
expect_error(predict(fit, mixed[-1]), "lacks the model's column 'size'")
expect_error(read_semimix(tempfile("absent")), "absent")

# Plain updates equal one fit, and a class may first occur in an update.
updated <- semimix_update(semimix(Species ~ ., iris[51:140, ], plain = TRUE), iris[-(51:140), ],
                          iris$Species[-(51:140)])
stopifnot(is_close(predict(updated, iris, type = "prob"),
                   predict(semimix(Species ~ ., iris, plain = TRUE), iris, type = "prob")))
