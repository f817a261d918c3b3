# What a user of mclust would write: Rscript script.R JOB FILE COMPONENTS
# Prints the seconds that the job takes, without R's start-up.
suppressMessages(library(mclust))
arguments <- commandArgs(trailingOnly = TRUE)
path <- arguments[2]
components <- as.integer(arguments[3])

select_features <- function(table) table[names(table) != "class"]
fit_classifier <- function(table) {
  MclustDA(select_features(table), table$class, modelType = "EDDA", modelNames = "VVV", verbose = FALSE)
}
save_table <- function(table) write.csv(table, "out.csv", row.names = FALSE)

# This job prints each row's cluster instead.
if (arguments[1] == "classes") {
  cat(Mclust(select_features(read.csv(path)), components, verbose = FALSE)$classification, "\n")
  quit()
}

if (arguments[1] == "version") {
  blas <- basename(extSoftVersion()[["BLAS"]])
  cat(sprintf("%s, in R %s on %s", packageVersion("mclust"), getRversion(), blas))
  quit()
}

# The package starts from a data frame, as it does in Python.
if (arguments[1] == "package") {
  library(semimix)
  threads <- as.integer(Sys.getenv("OMP_NUM_THREADS", "2"))
  frame <- read.csv(path, na.strings = "", stringsAsFactors = TRUE)
}

# Two of the jobs start from a model, and `sample` from the number of rows too.
if (arguments[1] %in% c("predict", "sample")) {
  training_rows <- read.csv(path, nrows = 5000)
  classifier <- fit_classifier(training_rows)
  mixture <- mstep(select_features(training_rows), "VVV", unmap(training_rows$class))
  rows <- length(readLines(path)) - 1
}
job <- switch(arguments[1],
  package = function() semimix(class ~ ., frame, threads = threads),
  search = function() Mclust(select_features(read.csv(path)), verbose = FALSE),
  cluster = function() Mclust(select_features(read.csv(path)), components, "VVV", verbose = FALSE),
  train = function() fit_classifier(read.csv(path)),
  predict = function() {
    result <- predict(classifier, select_features(read.csv(path)))
    save_table(data.frame(class = result$classification, probability = apply(result$z, 1, max)))
  },
  sample = function() save_table(sim("VVV", mixture$parameters, rows))
)

seconds <- c()
while (length(seconds) < 15 && sum(seconds) < 1) {
  start <- Sys.time()
  job()
  seconds <- c(seconds, as.double(Sys.time() - start, units = "secs"))
}
cat(median(seconds), "\n")
