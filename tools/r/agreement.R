# The package gives the command's models. Run this from the top of the source, with the command
# `semimix` on PATH. It is not among the package's own tests, as those must run without either.
library(semimix)

expect_same_model <- function(table, arguments, ...) {
  files <- tempfile(c("table", "expected", "actual"))
  write.csv(table, files[1], row.names = FALSE, na = "")
  stopifnot(system2("semimix", c(arguments, files[1], "--label class -q -o", files[2])) == 0)
  table <- read.csv(files[1], check.names = FALSE, stringsAsFactors = TRUE, na.strings = "")
  y <- if (!startsWith(arguments, "cluster")) factor(table$class, rev(sort(unique(table$class))))
  write_semimix(semimix(table[names(table) != "class"], y, ...), files[3])
  if (!identical(readLines(files[2]), readLines(files[3]))) stop("the models differ: ", arguments)
}
load_dataset <- function(name) read.csv(sprintf("datasets/%s.csv", name), check.names = FALSE)

stopifnot(grepl(packageVersion("semimix"), system2("semimix", "--version", stdout = TRUE)[1]))
expect_same_model(load_dataset("penguins"), "train --seed 7 --per-class 2",
                  seed = 7, per_class = 2)
expect_same_model(load_dataset("wine-partial"), "semi")
expect_same_model(load_dataset("crabs"), "cluster")
expect_same_model(load_dataset("iris"), "cluster -k 2:4 --covariance VEV,diag --noise",
                  k = 2:4, covariance = c("VEV", "diag"), noise = TRUE)

cars <- data.frame(name = rownames(mtcars), mtcars[c("mpg", "cyl", "wt")], manual = mtcars$am == 1,
                   gears = c("three", "four", "five")[mtcars$gear - 2], class = mtcars$vs)
cars$gears[3] <- cars$wt[5] <- NA
expect_same_model(cars, "train")
expect_same_model(cars, "cluster -k 2 --categories cyl,gears", k = 2,
                  categories = c("cyl", "gears"))

set.seed(1)
replicates <- load_dataset("iris")[rep(seq(1, 150, 3), 4), ]
replicates[1:4] <- round(replicates[1:4] + rnorm(800, sd = 0.01), 4)
replicates[seq(1, 200, 9), 2] <- -99
replicates$plant <- rep(1:50, 4)
expect_same_model(replicates, "train --group plant --missing=-99", group = replicates$plant,
                  columns = 1:4, na.strings = -99)

# The summaries, outliers and the bootstrap.
run_command <- function(...) system2("semimix", c(...), stdout = TRUE)
file <- tempfile()
expected <- run_command("semi datasets/wine-partial.csv --label class -o", file)
fit <- semimix(class ~ ., load_dataset("wine-partial"))
output <- run_command("predict", file, "datasets/wine-partial.csv --outliers 0.1")
stopifnot(
  identical(capture.output(summary(fit)), expected),
  identical(capture.output(summary(read_semimix(file))), run_command("show", file)),
  identical(semimix_outliers(fit, fraction = 0.1), read.csv(text = output)$outlier == 1)
)
output <- run_command("cluster datasets/iris.csv --ignore class -k 3 --bootstrap 5 --json")
expected <- as.double(gsub(".*: |,", "", grep('"stability"', output, value = TRUE)))
actual <- semimix_bootstrap(semimix(load_dataset("iris")[1:4], k = 3), 5)
stopifnot(all.equal(actual$clusters$stability, expected))
